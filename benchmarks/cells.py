"""`celltype` beside CellTypist on the same folds, and its lasso beside glmnet.

CELLTYPIST_PYTHON names a Python that has `celltypist` (see docs/benchmarks.md). Arguments choose among the tables.
"""

import json
import os
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import anndata
import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import log_softmax
from sklearn.base import clone
from sklearn.metrics import accuracy_score, balanced_accuracy_score
from sklearn.pipeline import Pipeline
from threadpoolctl import threadpool_limits

import prognosig
from common import DATA, SCRATCH, median_seconds, print_table, timed
from prognosig_contracts.recipe import make_recipe
from prognosig_contracts.tables import Flags
from prognosig_training.assembly.cohort import assemble
from prognosig_training.cells.unknown import fit_novelty
from prognosig_training.cohort import Cohort
from prognosig_training.methods import method_for
from prognosig_training.splits import Split, fold_count, patient_folds
from prognosig_training.stats.lasso import lasso_path, penalty_grid
from prognosig_training.steps import Standardise, VariableGenes

PEERS = Path(__file__).parent / "peers"
CELLS = 100_000
TUMOUR, ALL_CELLS, BLOOD, LINES, LUNG = (
    DATA / "singlecell" / name / "cells.h5ad"
    for name in (
        "chung2017-breast-tumour",
        "chung2017-breast-all-cells",
        "zheng2017-pbmc",
        "gambardella2022-breast-lines",
        "tian2019-lung-lines",
    )
)
os.environ["CELLTYPIST_FOLDER"] = str(SCRATCH)


def prepared(source: Path, label: str, group: str = "none") -> tuple[Cohort, Pipeline]:
    recipe = make_recipe({"method": "celltype", "name": "m", "expression": source, "label": label, "group": group})
    method = method_for(recipe)
    cohort = assemble(recipe, method)
    return cohort, method.pipeline(cohort, recipe)


def peer() -> list[str]:
    return [os.environ["CELLTYPIST_PYTHON"], "-W", "ignore", str(PEERS / "annotator.py")]


def celltypist(source: Path, label: str, ids: Sequence[str], splits: Sequence[Split]) -> list[dict[str, Any]]:
    (SCRATCH / "splits.json").write_text(json.dumps([[[ids[row] for row in rows] for rows in one] for one in splits]))
    return json.loads(subprocess.check_output([*peer(), "folds", source, label, SCRATCH / "splits.json"]))


def accuracy() -> Iterator[list[str]]:
    """Random folds are drawn with three seeds. Leaving a patient out has nothing random."""
    for title, source, label, group in [
        ("Six tumour-cell groups, random folds", TUMOUR, "group6", "none"),
        ("Tumour-cell subtype, random folds", TUMOUR, "subtype", "none"),
        ("Tumour-cell subtype, one patient left out", TUMOUR, "subtype", "patient"),
        ("Tumour, immune and stromal cells, one patient left out", ALL_CELLS, "cell_type", "patient"),
        ("Blood cell types, random folds", BLOOD, "cell_type", "none"),
    ]:
        cohort, pipeline = prepared(source, label, group)
        features, labels = cohort.features, cohort.outcome
        seeds, names = range(3 if group == "none" else 1), np.array(labels.names)
        repeats = [patient_folds(labels, fold_count(None, labels), [seed, 0]) for seed in seeds]
        splits = [split for repeat in repeats for split in repeat]
        fits = (clone(pipeline).fit(features[train], labels[train]).predict(features[test]) for train, test in splits)
        ours = names[np.vstack(list(fits)).argmax(axis=1)]
        theirs = np.concatenate([one["labels"] for one in celltypist(source, label, cohort.raw.samples, splits)])
        truth = names[np.concatenate([labels.codes[test] for _, test in splits])]
        strange = np.concatenate(
            [
                fit_novelty(cohort, labels, one, 0.5).unknown[np.concatenate([test for _, test in one])]
                for one in repeats
            ]
        )
        scores = (accuracy_score, balanced_accuracy_score)
        figures = [f"{score(truth, theirs):.3f} / {score(truth, ours):.3f}" for score in scores]
        yield [title, *figures, f"{np.mean((ours == truth) & ~strange):.3f}"]


def unknown() -> Iterator[list[str]]:
    lung, breast = anndata.read_h5ad(LUNG), anndata.read_h5ad(LINES)
    drop_seq = (lung.obs["platform"] == "dropseq").to_numpy()
    split = np.flatnonzero(drop_seq), np.flatnonzero(~drop_seq)
    [theirs] = celltypist(LUNG, "cell_line", lung.obs_names, [split])
    yield _recognised("Lung, Drop-seq to CEL-seq2: CellTypist", lung, drop_seq, np.array(theirs["labels"]))
    withheld = (breast.obs["cell_line"].cat.codes % 5 == 0).to_numpy() | (np.arange(len(breast)) % 5 == 0)
    runs = [(f"The same: Prognosig, seed {seed}", lung, drop_seq, seed) for seed in range(3)]
    for title, cells, training, seed in [*runs, ("Breast, 7 of 31 lines withheld: Prognosig", breast, ~withheld, 0)]:
        options = {"label": "cell_line", "seed": seed, "set": {"repeats": 1}}
        model = prognosig.train("celltype", name="m", expression=cells[training], **options)
        yield _recognised(title, cells, training, model.predict(cells[~training])["label"].to_numpy())


def _recognised(title: str, cells: anndata.AnnData, training: Flags, labels: np.ndarray) -> list[str]:
    truth = cells.obs["cell_line"].to_numpy(str)
    known = np.isin(truth[~training], truth[training])
    return [title, f"{np.mean((labels == truth[~training])[known]):.1%}", f"{np.mean(labels[~known] == 'unknown'):.1%}"]


def lasso() -> Iterator[list[str]]:
    """CPU time on one thread, for the same 100 penalties. Genes are compared with glmnet run to convergence."""
    for source, label, step in [(TUMOUR, "group6", 1), (LUNG, "cell_line", 2)]:
        cohort, _ = prepared(source, label)
        rows = np.arange(0, len(cohort.features), step)
        x = Standardise().fit_transform(VariableGenes(5000).fit_transform(cohort.features[rows])).expression
        codes = cohort.outcome.codes[rows]
        penalties = penalty_grid(x, codes)
        x.tofile(SCRATCH / "x.bin")
        np.savetxt(SCRATCH / "y.txt", codes)
        np.savetxt(SCRATCH / "penalties.txt", penalties)
        with threadpool_limits(1):
            list(lasso_path(x, codes, penalties[:2]))
            start = time.process_time()
            fits = list(lasso_path(x, codes, penalties))
            seconds = time.process_time() - start
        theirs, _ = (
            float(subprocess.check_output(["Rscript", PEERS / "lasso.R", SCRATCH, one])) for one in ("1e-7", "1e-11")
        )
        converged = pd.read_csv(SCRATCH / "glmnet.csv", keep_default_na=False)
        losses = [-log_softmax(fit.scores(x), axis=1)[np.arange(len(x)), codes].mean() for fit in fits]
        objective = losses + penalties * [np.linalg.norm(fit.weights, axis=1).sum() for fit in fits]
        chosen = [set(map(int, genes.split())) for genes in converged["genes"]]
        differing = sum(len(own ^ set(fit.genes)) for own, fit in zip(chosen, fits, strict=True))
        gap = np.abs(objective / converged["objective"] - 1).max()
        assert gap < 1e-4
        yield [
            f"{len(x)} x {x.shape[1]:,}, {codes.max() + 1} classes",
            f"{theirs:.2f} / {seconds:.2f} s, {theirs / seconds:.1f}x",
            f"{gap:.0e}",
            f"{1 - differing / sum(map(len, chosen)):.1%}",
        ]


def speed() -> Iterator[list[str]]:
    cohort, pipeline = prepared(LINES, "cell_line")
    features, labels = cohort.features, cohort.outcome
    train, test = patient_folds(labels, 5, 0)[0]
    [theirs] = celltypist(LINES, "cell_line", cohort.raw.samples, [(train, test)])
    seconds, fitted = median_seconds(lambda: clone(pipeline).fit(features[train], labels[train]), 3)
    truth = np.array(labels.names)[labels.codes]
    right = (
        np.mean(theirs["labels"] == truth[test]),
        np.mean(fitted.predict(features[test]).argmax(1) == labels.codes[test]),
    )
    yield ["One fit, with tuning", _times(theirs["seconds"], seconds, "s"), f"{right[0]:.3f} / {right[1]:.3f}"]

    cells = anndata.read_h5ad(LINES)[list(cohort.raw.samples)]
    seconds, _ = median_seconds(
        lambda: prognosig.train("celltype", name="lines", expression=cells[train], label="cell_line"), 1
    )
    yield ["CellTypist's one fit / all of `train`", _times(theirs["seconds"], seconds, "s"), ""]

    # The held-out cells, each many times over and thinned to a droplet run's depth.
    rows = test[np.arange(CELLS) % len(test)]
    counts = sparse.csr_matrix(cells.X[test])
    counts.data = (
        np.random.default_rng(0).binomial(counts.data.astype(int), 3000 * len(test) / counts.sum()).astype("f4")
    )
    counts.eliminate_zeros()
    many = anndata.AnnData(counts[np.arange(CELLS) % len(test)], var=cells.var[[]])
    many.write_h5ad(source := SCRATCH / "many.h5ad")
    del many
    ours = timed("-m", "prognosig", "predict", "lines", source, "-o", SCRATCH / "ours.csv")
    command = [*peer(), "predict", str(source), str(SCRATCH / "theirs.csv")]
    other = timed("-c", f"import os; os.execv({command[0]!r}, {command!r})")
    called = pd.read_csv(SCRATCH / "theirs.csv")["predicted_labels"], pd.read_csv(SCRATCH / "ours.csv")["label"]
    shares = " / ".join(f"{np.mean(one == truth[rows]):.3f}" for one in called)
    yield [f"Scoring {CELLS:,} cells, h5ad to CSV", _times(other[0], ours[0], "s"), shares]
    yield ["Its peak memory", _times(other[1], ours[1], "GB"), ""]


def _times(theirs: float, ours: float, unit: str) -> str:
    return f"{theirs:.1f} / {ours:.1f} {unit}, {theirs / ours:.1f}x"


TABLES = {
    accuracy: ["Task (CellTypist / Prognosig)", "Accuracy", "Balanced accuracy", "Accuracy, `unknown` as wrong"],
    unknown: ["Cell lines", "Known lines right", "Unseen lines unknown"],
    lasso: ["Lasso path", "glmnet / Prognosig", "Largest gap in objective", "Same genes"],
    speed: ["31 breast lines", "CellTypist / Prognosig", "Accuracy"],
}

if __name__ == "__main__":
    for table, header in TABLES.items():
        if table.__name__ in (sys.argv[1:] or [table.__name__]):
            print_table(header, table())
