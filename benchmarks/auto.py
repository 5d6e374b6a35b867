"""`auto` beside the usual models on the same folds, over three seeds. Arguments pick tasks by part of their name."""

import sys
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

from common import DATA, print_table
from peers.baselines import PANEL_SIZES, coxnet, filtered_logistic
from prognosig_contracts.recipe import make_recipe
from prognosig_registry.store.location import Store
from prognosig_training.assembly.cohort import assemble
from prognosig_training.assembly.gene_list import listed_genes
from prognosig_training.cohort import Cohort
from prognosig_training.evaluation.metrics import measure
from prognosig_training.evaluation.nested import Evaluation, evaluate, gathered
from prognosig_training.methods import method_for
from prognosig_training.progress import Progress

SEEDS = range(3)


def files(folder: str) -> dict[str, Any]:
    return {"expression": DATA / folder / "expression.parquet", "clinical": DATA / folder / "clinical.csv"}


def tasks() -> Iterator[tuple[str, dict[str, Any]]]:
    breast = "age,grade,log(tumor_size_mm),log1p(nodes_positive)"
    for name, folder, time, event, covariates in (
        ("METABRIC overall survival", "breast/metabric", "os_months", "os_event", breast),
        ("METABRIC relapse", "breast/metabric", "rfs_months", "rfs_event", breast),
        ("TCGA-BLCA overall survival", "bladder/tcga-blca", "os_days", "os_event", "age,stage"),
        ("TCGA-LGG overall survival", "pancancer/tcga-lgg", "os_days", "os_event", "age,grade"),
    ):
        options = files(folder) | {"time": time, "event": event}
        yield f"{name}, genes", options
        yield f"{name}, with clinical", options | {"covariates": covariates}
    # Some of this file's genes were chosen by subtype, so they are left out.
    tcga = files("breast/tcga-brca") | {"genes": DATA / "breast/tcga-brca/genes.csv", "genes_where": "top_variance=1"}
    high_grade = {"label": "grade", "levels": ["1-2", "3"], "set": {"max_genes": 30}}
    yield "TCGA-BRCA grade 3 against 1-2, 30 genes", tcga | high_grade
    yield "SCAN-B grade 3 against 1-2, 30 genes", files("breast/scanb-gse96058") | high_grade
    yield "TCGA-BRCA grade 2 against 1", tcga | {"label": "grade", "levels": ["1", "2"]}
    yield "TCGA-BRCA stage III-IV against I-II", tcga | {"label": "stage", "levels": ["I-II", "III-IV"]}
    yield "TCGA-BRCA stage II against I", tcga | {"label": "stage", "levels": ["I", "II"]}


def on_same_folds(peer: Callable[..., Any], cohort: Cohort, evaluation: Evaluation) -> float:
    values = []
    for splits in evaluation.splits:
        output = gathered((peer(cohort.features, cohort.outcome, *split) for split in splits), splits)
        measured = measure(cohort.outcome, output, [test for _, test in splits])
        values.append(measured[evaluation.evidence.primary_metric or ""].value)
    return float(np.mean(values))


def row(name: str, options: dict[str, Any]) -> list[str]:
    recipe = make_recipe({"name": "benchmark", "method": "auto"} | options)
    method, listed = method_for(recipe), listed_genes(recipe, Store.from_environment())
    cohort = assemble(recipe, method, listed.genes if listed else None)
    peers = [partial(filtered_logistic, size) for size in PANEL_SIZES] if recipe.label else [coxnet]
    ours, theirs = [], []
    for seed in SEEDS:
        pipeline = method.pipeline(cohort, recipe.model_copy(update={"seed": seed}))
        evaluation = evaluate(pipeline, cohort, method, seed, Progress(), lambda fitted: None)
        ours.append(evaluation.evidence.metrics[method.primary_metric].value)
        theirs.append([on_same_folds(peer, cohort, evaluation) for peer in peers])
    # The filter gets its best size in hindsight.
    baseline = np.mean(theirs, axis=0).max()
    return [name, f"{np.mean(ours):.4f}", ", ".join(f"{value:.3f}" for value in ours), f"{baseline:.4f}"]


if __name__ == "__main__":
    chosen = [task for task in tasks() if any(word in task[0] for word in sys.argv[1:] or [""])]
    print_table(["Task", "`auto`", "By seed", "Baseline"], (row(*task) for task in chosen))
