"""From held-out predictions to evidence. Cross-validation and `validate` both end here."""

from collections.abc import Mapping, Sequence

import numpy as np

from prognosig_contracts.errors import InputError
from prognosig_contracts.evidence import Evidence, Subgroup
from prognosig_contracts.tables import Cells
from prognosig_training.cohort import Survival
from prognosig_training.evaluation.held_out import Trial, blocks_among
from prognosig_training.evaluation.intervals import estimate, estimates
from prognosig_training.evaluation.labels import label_evidence
from prognosig_training.evaluation.metrics import chance_level, measure
from prognosig_training.evaluation.survival import survival_evidence

_SMALLEST_SUBGROUP = 10
_FEWEST_EVENTS = 5


def assess(trial: Trial, primary: str, scheme: str, *, patients_known: bool) -> Evidence:
    outcome = trial.outcome
    measured = [measure(outcome, repeat.output, repeat.blocks) for repeat in trial.repeats]
    metrics = estimates(measured, outcome.patients, trial.folds)
    if primary not in metrics:
        remedy = "Use fewer folds (`--set folds=5`)" if trial.folds else "It needs both outcomes, and several patients"
        raise InputError(f"There are no two samples that {primary} can compare. {remedy}.")
    further = survival_evidence(trial, outcome) if isinstance(outcome, Survival) else label_evidence(trial, outcome)
    chance = chance_level(primary, outcome)
    return Evidence(
        scheme=scheme,
        samples=len(outcome.patients),
        patients=len(np.unique(outcome.patients)) if patients_known else None,
        events=int(outcome.event.sum()) if isinstance(outcome, Survival) else None,
        beats_chance=metrics[primary].lower > chance,
        primary_metric=primary,
        chance=chance,
        metrics=metrics | further.pop("metrics"),
        subgroups=by_level(trial, primary, trial.context.subgroups),
        **further,
    )


def by_level(trial: Trial, primary: str, columns: Mapping[str, Cells]) -> list[Subgroup]:
    return [
        _subgroup(trial, primary, column, level, [cell == level for cell in cells])
        for column, cells in columns.items()
        for level in sorted({cell for cell in cells if cell})
    ]


def _subgroup(trial: Trial, primary: str, column: str, level: str, member: Sequence[bool]) -> Subgroup:
    rows = np.flatnonzero(member)
    outcome, result = trial.outcome[rows], None
    kinds = np.sort(np.bincount(outcome.kinds, minlength=2))
    informative = outcome.event.sum() if isinstance(outcome, Survival) else kinds[-2]
    if len(rows) >= _SMALLEST_SUBGROUP and informative >= _FEWEST_EVENTS:
        measured = [
            measure(outcome, one.output[rows], blocks_among(one.blocks, rows))[primary] for one in trial.repeats
        ]
        result = estimate(measured, outcome.patients, trial.folds)
    return Subgroup(column=column, level=level, samples=len(rows), estimate=result)
