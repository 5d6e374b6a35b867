"""Out-of-sample accuracy of the recipes over three seeds."""

from collections.abc import Iterator

import numpy as np

from common import DATA, ROOT, print_table
from prognosig_contracts.evidence import Evidence
from prognosig_contracts.recipe import Recipe, read_recipes
from prognosig_registry.store.location import Store
from prognosig_training.assembly.cohort import assemble
from prognosig_training.assembly.gene_list import listed_genes
from prognosig_training.cohort import Cohort
from prognosig_training.evaluation.nested import evaluate
from prognosig_training.methods import method_for
from prognosig_training.progress import Progress

SHOWN = {"breast-grade": "auc_3_vs_1-2", "breast-cell-type": "accuracy"}


def cohort_of(recipe: Recipe) -> Cohort:
    listed = listed_genes(recipe, Store.from_environment())
    return assemble(recipe, method_for(recipe), listed.genes if listed else None)


def evidence_of(recipe: Recipe, cohort: Cohort, seed: int) -> Evidence:
    method, seeded = method_for(recipe), recipe.model_copy(update={"seed": seed})
    return evaluate(method.pipeline(cohort, seeded), cohort, method, seed, Progress(), lambda fitted: None).evidence


def accuracy() -> Iterator[list[str]]:
    for name in ("chung2017", "metabric", "tcga-blca", "tcga-brca"):
        for recipe in read_recipes(ROOT / f"recipes/{name}.yaml", DATA):
            cohort = cohort_of(recipe)
            runs = [evidence_of(recipe, cohort, seed) for seed in range(3)]
            metric = SHOWN.get(recipe.name) or runs[0].primary_metric or ""
            first, mean = runs[0].metrics[metric], np.mean([run.metrics[metric].value for run in runs])
            yield [
                recipe.name,
                recipe.method,
                metric,
                f"{first.value:.3f} ({first.lower:.3f} to {first.upper:.3f})",
                f"{mean:.3f}",
            ]


if __name__ == "__main__":
    print_table(["Model", "Method", "Metric", "Seed 0 (95% interval)", "Mean of 3 seeds"], accuracy())
