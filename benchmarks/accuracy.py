"""Out-of-sample accuracy of the recipes over three seeds, and what the same methods score on shuffled outcomes."""

import sys
from collections.abc import Iterator
from dataclasses import replace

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

SHUFFLES = int(sys.argv[1]) if len(sys.argv) > 1 else 200
SHOWN = {"breast-grade": "auc_3_vs_1-2", "breast-cell-type": "accuracy"}


def cohort_of(recipe: Recipe) -> Cohort:
    listed = listed_genes(recipe, Store.from_environment())
    return assemble(recipe, method_for(recipe), listed.genes if listed else None)


def evidence_of(recipe: Recipe, cohort: Cohort, seed: int) -> Evidence:
    method, seeded = method_for(recipe), recipe.model_copy(update={"seed": seed})
    return evaluate(method.pipeline(cohort, seeded), cohort, method, seed, Progress(), lambda fitted: None).evidence


def accuracy() -> Iterator[list[str]]:
    for path in sorted((ROOT / "recipes").glob("*.yaml")):
        for recipe in read_recipes(path, DATA):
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


def shuffled() -> Iterator[list[str]]:
    risk, grade, _, cell_type = read_recipes(ROOT / "prognosig/demo/data/recipe.yaml")
    # With one repeat for the cells, whose fits are the slowest.
    quick = cell_type.model_copy(update={"set": {"repeats": 1, "max_genes": 100}})
    for recipe in (risk.model_copy(update={"method": "cox"}), risk, grade, quick):
        cohort, runs = cohort_of(recipe), []
        for seed in range(SHUFFLES):
            outcome = cohort.outcome[np.random.default_rng(seed).permutation(len(cohort.features))]
            runs.append(evidence_of(recipe, replace(cohort, outcome=outcome), seed))
        metric, chance = runs[0].primary_metric or "", runs[0].chance or 0
        estimates = [run.metrics[metric] for run in runs]
        yield [
            recipe.method,
            f"{metric} {np.mean([one.value for one in estimates]):.3f}",
            f"{chance:.3f}",
            f"{np.mean([run.beats_chance for run in runs]):.1%}",
            f"{np.mean([one.lower <= chance <= one.upper for one in estimates]):.1%}",
        ]


if __name__ == "__main__":
    print_table(["Model", "Method", "Metric", "Seed 0 (95% interval)", "Mean of 3 seeds"], accuracy())
    print_table(
        ["Method", f"Mean of {SHUFFLES} shuffles", "Chance", "Said to beat chance", "Interval covers chance"],
        shuffled(),
    )
