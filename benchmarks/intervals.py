"""Whether the evidence can be believed: on shuffled outcomes, and where a simulation knows the truth."""

import sys
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import expit

from common import ROOT, print_table
from prognosig_contracts.recipe import Recipe, make_recipe, read_recipes
from prognosig_registry.scoring.probabilities import EventFree
from prognosig_training.assembly.cohort import assemble
from prognosig_training.cohort import Cohort, Context, Features, Labels, Survival
from prognosig_training.evaluation.assess import assess
from prognosig_training.evaluation.held_out import HeldOut
from prognosig_training.evaluation.nested import Evaluation, evaluate
from prognosig_training.export.hazards import fit_hazards
from prognosig_training.export.heads import label_head
from prognosig_training.methods import method_for
from prognosig_training.progress import Progress

SHUFFLES, SIMULATIONS = map(int, sys.argv[1:3]) if len(sys.argv) > 2 else (1000, 200)
PATIENTS, NEW_PATIENTS, GENES = 150, 5000, 60


def evaluation_of(recipe: Recipe, cohort: Cohort, seed: int) -> Evaluation:
    method, seeded = method_for(recipe), recipe.model_copy(update={"seed": seed})
    return evaluate(method.pipeline(cohort, seeded), cohort, method, seed, Progress(), lambda fitted: None)


def shuffled() -> Iterator[list[str]]:
    """The demo's 141 patients and 70 genes; fewer shuffles for the methods after the first."""
    risk, grade, *_ = read_recipes(ROOT / "prognosig/demo/data/recipe.yaml")
    for recipe, count in (
        (risk, SHUFFLES),
        (risk.model_copy(update={"method": "cox"}), SHUFFLES // 5),
        (grade, SHUFFLES // 5),
    ):
        cohort, runs = assemble(recipe, method_for(recipe)), []
        for seed in range(count):
            outcome = cohort.outcome[np.random.default_rng(seed).permutation(len(cohort.features))]
            runs.append(evaluation_of(recipe, replace(cohort, outcome=outcome), seed).evidence)
        metric = runs[0].primary_metric or ""
        log_rank = [run.tests["log_rank"].p_value < 0.05 for run in runs if "log_rank" in run.tests]
        yield [
            f"`{recipe.method}`",
            f"{count:,}",
            f"{np.mean([run.metrics[metric].value for run in runs]):.3f}",
            f"{np.mean([run.beats_chance for run in runs]):.1%}",
            f"{np.mean([run.metrics[metric].lower <= 0.5 <= run.metrics[metric].upper for run in runs]):.1%}",
            f"{np.mean(log_rank):.1%}" if log_rank else "",
        ]


def population(count: int, seed: list[int]) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Ten of the genes follow a programme that drives both outcomes."""
    random = np.random.default_rng(seed)
    programme = random.normal(size=count)
    values = 8 + random.normal(size=(count, GENES)) + np.outer(programme, np.arange(GENES) < 10) * 0.6
    to_event, to_censoring = random.exponential(8 * np.exp(-0.8 * programme)), random.uniform(2, 14, count)
    clinical = {"years": np.minimum(to_event, to_censoring), "event": to_event <= to_censoring}
    clinical["kind"] = np.where(random.random(count) < expit(1.5 * programme), "b", "a")
    ids = [f"p{number}" for number in range(count)]
    return pd.DataFrame(values, ids, [f"gene_{gene:02}" for gene in range(GENES)]), pd.DataFrame(clinical, ids)


def truth(evaluation: Evaluation, cohort: Cohort, seed: int) -> dict[str, float]:
    """The figures that the final model, as it would be served, reaches on thousands of new patients."""
    expression, clinical = population(NEW_PATIENTS, [seed, 1])
    everyone, no_terms = np.arange(NEW_PATIENTS), np.zeros((NEW_PATIENTS, 0))
    output = evaluation.fitted.predict(
        Features(expression[list(cohort.raw.features)].to_numpy(), cohort.features.genes, no_terms)
    )
    outcome: Survival | Labels
    if isinstance(cohort.outcome, Survival):
        outcome, at = Survival(clinical["years"].to_numpy(), clinical["event"].to_numpy(), everyone), np.array([5.0])
        hazards = fit_hazards(evaluation.outputs[:, :, 0], no_terms[:PATIENTS], cohort.outcome, at)
        high = output[:, 0] > np.median(evaluation.fitted.predict(cohort.features))
        held_out = HeldOut(
            output, [everyone], high * 1, {5: 1 - EventFree(hazards)(output[:, 0], no_terms, None)[0, 0]}
        )
    else:
        outcome = replace(cohort.outcome, codes=(clinical["kind"] == "b").to_numpy() * 1, patients=everyone)
        plausible = output >= min(0.5, label_head(evaluation.outputs, cohort.outcome).plausible_from)
        held_out = HeldOut(output, [everyone], plausible=plausible)
    trial = replace(evaluation.trial, repeats=[held_out], outcome=outcome, context=Context([], no_terms), folds=None)
    metrics = assess(trial, evaluation.evidence.primary_metric or "", "", patients_known=True).metrics
    return {name: one.value for name, one in metrics.items()}


def coverage() -> Iterator[list[str]]:
    for method, options in {
        "coxnet": {"time": "years", "event": "event", "set": {"horizons": 5}},
        "svm-rfe": {"label": "kind"},
    }.items():
        covered = defaultdict(list)
        for seed in range(SIMULATIONS):
            expression, clinical = population(PATIENTS, [seed, 0])
            recipe = make_recipe(
                {"method": method, "name": "m", "expression": expression, "clinical": clinical} | options
            )
            cohort = assemble(recipe, method_for(recipe))
            evaluation = evaluation_of(recipe, cohort, seed)
            for name, value in truth(evaluation, cohort, seed).items():
                stated = evaluation.evidence.metrics.get(name)
                covered[name].append(stated is not None and stated.lower <= value <= stated.upper)
        yield from ([f"`{method}`", name, f"{np.mean(hits):.1%}"] for name, hits in covered.items())


if __name__ == "__main__":
    print_table(
        ["Method", "Shuffles", "Mean", "Said to beat chance", "Interval covers 0.5", "Log-rank p < 0.05"], shuffled()
    )
    print_table(["Method", "Metric", f"Interval covers the truth, of {SIMULATIONS}"], coverage())
