"""Areas under ROC curves, and DeLong's paired test of two of them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import ndtr, ndtri

from prognosig_contracts.evidence import Estimate, Roc
from prognosig_contracts.tables import Flags, Floats, Ints
from prognosig_training.cohort import Survival
from prognosig_training.evaluation.held_out import Trial, blocks_among
from prognosig_training.evaluation.intervals import Measured, estimate, refitting_factor
from prognosig_training.evaluation.metrics import concordance, within_strata
from prognosig_training.evaluation.survival import main_horizon, status_at

MODEL = "this model"
STATUS = "event status"


@dataclass(frozen=True)
class Cases:
    """Who counts as a case, and how many patients each sample stands for."""

    name: str
    case: Flags
    weight: Floats


def definitions(outcome: Survival, horizons: Sequence[float]) -> list[Cases]:
    """The event by the main horizon, which allows for censoring, and then the last known status, which does not."""
    at = [main_horizon(list(horizons))] if horizons else []
    timed = [Cases(f"event by {years:g} years", *status_at(years, outcome)) for years in at]
    return [*timed, Cases(STATUS, outcome.event, np.ones(len(outcome.event)))]


def compare(trial: Trial, rivals: Mapping[str, Sequence[Floats]]) -> list[Roc]:
    """The trial's own scores, then each rival's, which has one array a repeat with NaN where it has no score."""
    assert isinstance(trial.outcome, Survival)
    own = [repeat.output[:, 0] for repeat in trial.repeats]
    found = [
        _compared(trial, cases, name, own, scores)
        for cases in definitions(trial.outcome, trial.horizons)
        for name, scores in [(MODEL, own), *rivals.items()]
    ]
    return [one for one in found if one]


def _compared(trial: Trial, cases: Cases, name: str, own: Sequence[Floats], scores: Sequence[Floats]) -> Roc | None:
    assert isinstance(trial.outcome, Survival)
    rows = np.flatnonzero(~np.isnan(scores).any(axis=0) & (cases.weight > 0))
    outcome, case, weight = trial.outcome[rows], cases.case[rows], cases.weight[rows]
    if min(case.sum(), (~case).sum()) < 2:
        return None
    blocks = [within_strata(blocks_among(repeat.blocks, rows), outcome) for repeat in trial.repeats]
    model, other = (
        [_area(score[rows], case, weight, one) for score, one in zip(repeats, blocks, strict=True)]
        for repeats in (own, scores)
    )
    if any(np.isnan(one.value) for one in other):
        return None
    auc = _delong(other, outcome.patients, trial.folds) if cases.name == STATUS else _as_metric(trial, cases, scores)
    if auc is None:
        return None
    roc = Roc(outcome=cases.name, score=name, samples=len(rows), auc=auc)
    if scores is own:
        return roc
    difference, p_value = _normal([a.less(b) for a, b in zip(model, other, strict=True)], outcome.patients, trial.folds)
    return roc.model_copy(update={"difference": difference, "p_value": p_value})


def _as_metric(trial: Trial, cases: Cases, scores: Sequence[Floats]) -> Estimate | None:
    """As `auc_5y` and the like are measured, so that a report has one interval for one area."""
    assert isinstance(trial.outcome, Survival)
    rows = np.flatnonzero(~np.isnan(scores).any(axis=0))
    outcome, case, weight = trial.outcome[rows], cases.case[rows], cases.weight[rows]
    blocks = [within_strata(blocks_among(repeat.blocks, rows), outcome) for repeat in trial.repeats]
    areas = [
        concordance(score[rows], np.ones(len(rows)), case, own, (weight, weight))
        for score, own in zip(scores, blocks, strict=True)
    ]
    return estimate(areas, outcome.patients, trial.folds)


def _delong(areas: Sequence[Measured], patients: Ints, folds: int | None) -> Estimate:
    auc, _ = _normal(areas, patients, folds)
    return auc.model_copy(update={"lower": max(auc.lower, 0), "upper": min(auc.upper, 1)})


def _area(score: Floats, case: Flags, weight: Floats, blocks: Sequence[Ints]) -> Measured:
    """A sample's influence is DeLong's placement value less the area, over the size of its group."""
    area = concordance(score, np.ones(len(score)), case, blocks, (weight, weight))
    group = np.where(case, case.sum(), (~case).sum())
    return replace(area, influence=area.influence * np.sqrt(group / (group - 1)))


def _normal(repeats: Sequence[Measured], patients: Ints, folds: int | None) -> tuple[Estimate, float]:
    """The mean with its interval, and the two-sided p-value that it is zero."""
    value = float(np.mean([one.value for one in repeats]))
    variance = np.mean([np.sum(np.bincount(patients, one.influence) ** 2) for one in repeats])
    error = np.sqrt(variance * refitting_factor(len(repeats), folds))
    margin = ndtri(0.975) * error
    p_value = 2 * ndtr(-abs(value) / max(error, 1e-12))
    return Estimate(value=value, lower=value - margin, upper=value + margin), float(p_value)


HEADER = ("outcome", "score", "samples", "auc", "lower", "upper", "model_less_this", "lowest", "highest", "p_value")


def as_rows(found: Sequence[Roc]) -> list[list[object]]:
    def spread(one: Estimate | None) -> list[float | None]:
        return [one.value, one.lower, one.upper] if one else [None] * 3

    return [
        [one.outcome, one.score, one.samples, *spread(one.auc), *spread(one.difference), one.p_value] for one in found
    ]
