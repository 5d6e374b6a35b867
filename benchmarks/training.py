"""Whole jobs beside the same work scripted with the usual libraries."""

from collections.abc import Iterator
from functools import partial
from itertools import chain
from pathlib import Path

import anndata
import numpy as np
from scipy import sparse

import prognosig
from common import DATA, ROOT, SCRATCH, cohort, median_seconds, print_table, timed

SCRIPTS = Path(__file__).parent / "peers/nested_scripts.py"
CELLS = 100_000


def with_evidence() -> Iterator[list[str]]:
    folder = DATA / "breast/metabric"
    options = {"expression": folder / "expression.parquet", "clinical": folder / "clinical.csv"}
    options |= {"time": "rfs_months", "event": "rfs_event"}
    flags = [part for key, value in options.items() for part in (f"--{key}", value)]
    running, model = median_seconds(partial(prognosig.train, "coxnet", name="evidence", **options), 3)
    command = min(timed("-m", "prognosig", "train", "coxnet", "--name", "evidence", *flags)[0] for _ in range(2))
    theirs, _, printed = timed(SCRIPTS.with_name("evidence_script.py"), folder, len(model.card.genes))
    accuracy, random, theirs_running = map(float, printed.split())
    evidence = model.card.evidence
    [panels] = [one.estimate for one in evidence.yardsticks if one.kind == "random"]
    yield [
        "`coxnet`, METABRIC, and 99 random panels",
        f"{accuracy:.3f} / {evidence.metrics['c_index'].value:.3f}; panels {random:.3f} / {panels.value:.3f}",
        f"{theirs:.1f} / {command:.1f} s, {theirs / command:.1f}x",
        f"{theirs_running:.1f} / {running:.1f} s, {theirs_running / running:.1f}x",
    ]


def training() -> Iterator[list[str]]:
    jobs = [
        ("coxnet", "breast/metabric", ["--time", "rfs_months", "--event", "rfs_event"]),
        ("coxnet", "bladder/tcga-blca", ["--time", "os_days", "--event", "os_event"]),
        ("svm-rfe", "breast/scanb-gse96058", ["--label", "grade", "--levels", "1-2,3"]),
    ]
    # The first job of an installation also compiles the kernels and creates the store.
    timed("-m", "prognosig", "train", "--recipe", ROOT / "prognosig/demo/data/recipe.yaml")
    for method, name, outcome in jobs:
        files = ["--expression", DATA / name / "expression.parquet", "--clinical", DATA / name / "clinical.csv"]
        ours, *_ = timed("-m", "prognosig", "train", method, "--name", Path(name).name, *files, *outcome)
        evidence = prognosig.load(f"{Path(name).name}@latest").card.evidence
        theirs, _, printed = timed(SCRIPTS, method, DATA / name, *outcome[1::2])
        accuracy, theirs_running = map(float, printed.split())
        options = {
            key.lstrip("-"): value for key, value in zip((files + outcome)[::2], (files + outcome)[1::2], strict=True)
        }
        ours_running, _ = median_seconds(partial(prognosig.train, method, name="again", **options), 1)
        yield [
            f"`{method}`, {Path(name).name}",
            f"{accuracy:.3f} / {evidence.metrics[evidence.primary_metric or ''].value:.3f}",
            f"{theirs:.1f} / {ours:.1f} s, {theirs / ours:.1f}x",
            f"{theirs_running:.1f} / {ours_running:.1f} s, {theirs_running / ours_running:.1f}x",
        ]


def scoring() -> Iterator[list[str]]:
    cohort("breast/metabric")[0][:1].to_csv(SCRATCH / "one.csv")
    pyfunc = (
        f"import mlflow, pandas; mlflow.set_tracking_uri('{prognosig.tracking_uri()}');"
        f"mlflow.pyfunc.load_model('models:/metabric@champion').predict(pandas.read_csv('{SCRATCH / 'one.csv'}'))"
    )
    source = DATA / "singlecell/gambardella2022-breast-lines/cells.h5ad"
    cells = anndata.read_h5ad(source)
    label = next(column for column in cells.obs if "line" in column)
    prognosig.train("celltype", name="lines", expression=source, label=label, set={"repeats": 1, "cost": 1})
    # Thinned to a droplet run's depth, and repeated.
    counts = sparse.csr_matrix(cells.X)
    counts.data = (
        np.random.default_rng(0).binomial(counts.data.astype(int), 3000 * len(cells) / counts.sum()).astype("f4")
    )
    counts.eliminate_zeros()
    many = anndata.AnnData(counts[np.arange(CELLS) % len(cells)], var=cells.var[[]])
    many.obs_names = [f"cell-{number}" for number in range(CELLS)]
    many.write_h5ad(SCRATCH / "many.h5ad")
    for title, arguments in {
        "`prognosig --help`": ["-m", "prognosig", "--help"],
        "`prognosig predict`, one sample": ["-m", "prognosig", "predict", "metabric", SCRATCH / "one.csv"],
        "The same through `mlflow.pyfunc.load_model`": ["-c", pyfunc],
        f"`prognosig predict`, {CELLS:,} cells, {many.X.nnz / 1e6:.0f} million stored counts, 31 classes": [
            "-m",
            "prognosig",
            "predict",
            "lines",
            SCRATCH / "many.h5ad",
            "-o",
            SCRATCH / "out.csv",
        ],
    }.items():
        seconds, peak, _ = min(timed(*arguments) for _ in range(2))
        yield [title, f"{seconds:.2f} s", f"{peak:.2f} GB"]
    assert ",refused," not in (SCRATCH / "out.csv").read_text()


if __name__ == "__main__":
    print_table(
        ["Job (script / Prognosig)", "Accuracy", "As a command", "In a running Python"],
        chain(training(), with_evidence()),
    )
    print_table(["Command", "Time", "Peak memory"], scoring())
