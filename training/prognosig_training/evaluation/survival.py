"""The evidence for a risk score, beyond Harrell's C. Censoring is allowed for by inverse-probability weights."""

from dataclasses import replace
from typing import Any

import numpy as np

from prognosig_contracts.evidence import Calibration, DecisionCurve, GroupCurve, NetBenefit
from prognosig_contracts.tables import Flags, Floats, Ints
from prognosig_training.cohort import Survival
from prognosig_training.evaluation.calibration import calibration_curve
from prognosig_training.evaluation.held_out import HeldOut, Trial
from prognosig_training.evaluation.intervals import Measured, estimates, mean, ratio
from prognosig_training.evaluation.metrics import concordance, within_strata
from prognosig_training.evaluation.risk_groups import group_tests, hazard_ratios, log_hazard_ratios
from prognosig_training.stats.curves import censoring_curve, cumulative_incidence

_THRESHOLDS = np.arange(2, 92, 2) / 100
# Coarse, so that the card gives away no patient's own time.
_CURVE_STEPS, _FEWEST_AT_RISK = 20, 10


def survival_evidence(trial: Trial, outcome: Survival) -> dict[str, Any]:
    """Fields of `Evidence`."""
    ratios = hazard_ratios(trial, outcome)
    metrics = estimates([_metrics(one, outcome, trial) for one in trial.repeats], outcome.patients, trial.folds)
    of_groups = {"hazard_ratio": ratios[0].alone, "adjusted_hazard_ratio": ratios[0].adjusted}
    predicted = list(trial.repeats[0].risks)
    return {
        "metrics": metrics | {name: one for name, one in of_groups.items() if one},
        "hazard_ratios": ratios,
        "tests": group_tests(trial, outcome),
        "calibration": [_calibration(trial, outcome, at) for at in predicted],
        "decision_curve": _decision_curve(trial, outcome, main_horizon(predicted)) if predicted else None,
        "group_curves": group_curves(trial, outcome) if predicted else [],
    }


def main_horizon(horizons: list[float]) -> float:
    """Five years is what clinicians quote."""
    return min(horizons, key=lambda at: (abs(at - 5), -at))


def status_at(at: float, outcome: Survival) -> tuple[Flags, Floats]:
    """Who had the event by then, and how many patients each stands for: none if censored before."""
    ended = outcome.event if outcome.competing is None else outcome.event | outcome.competing
    # Those censored at the horizon itself are known to have reached it.
    known = ended | (outcome.years >= at)
    followed = censoring_curve(outcome.years, ~ended).before(np.minimum(outcome.years, at))
    return outcome.event & (outcome.years <= at), known / followed


def group_curves(trial: Trial, outcome: Survival) -> list[GroupCurve]:
    """Of the first repeat, as the report draws them."""
    held_out, curves = trial.repeats[0], []
    grid = (max(held_out.risks) * np.arange(_CURVE_STEPS + 1) / _CURVE_STEPS).round(6)
    for code, group in enumerate(trial.group_names):
        own = outcome[np.flatnonzero(held_out.groups == code)]
        years = grid[[len(np.unique(own.patients[own.years >= at])) >= _FEWEST_AT_RISK for at in grid]]
        if len(years) > 1:
            competing = np.zeros_like(own.event) if own.competing is None else own.competing
            times, incidence = cumulative_incidence(own.years, own.event, competing)
            free = 1 - np.r_[0, incidence][times.searchsorted(years, side="right")]
            curves.append(GroupCurve(group=group, samples=len(own.years), years=years, event_free=free.round(3)))
    return curves


def _metrics(repeat: HeldOut, outcome: Survival, trial: Trial) -> dict[str, Measured]:
    score, blocks, years = repeat.output[:, 0], within_strata(repeat.blocks, outcome), outcome.years
    metrics = {}
    if len(trial.horizons):
        followed = censoring_curve(years, ~outcome.event).before(years)
        weights = (years <= max(trial.horizons)) / followed**2, np.ones(len(score))
        metrics["uno_c"] = concordance(score, years, outcome.event, blocks, weights)
    for at in trial.horizons:
        case, weight = status_at(at, outcome)
        metrics[f"auc_{at:g}y"] = concordance(score, np.ones(len(score)), case, blocks, (weight, weight))
    for at, risk in repeat.risks.items():
        case, weight = status_at(at, outcome)
        metrics[f"brier_{at:g}y"] = ratio(weight * (case - risk) ** 2, weight)
    metrics["calibration_slope"] = _calibration_slope(repeat, outcome)
    return metrics


def _calibration_slope(repeat: HeldOut, outcome: Survival) -> Measured:
    """Each fit picks its own penalty, and one that halves the scores doubles the slope."""
    slope = log_hazard_ratios(repeat.output, outcome)[0][0]
    spreads = np.array([repeat.output[rows].std() for rows in repeat.blocks])
    unsteadiness = (len(spreads) - 1) * spreads.var() / max(spreads.mean() ** 2, 1e-300)
    return replace(slope, scale="plain", model_variance=slope.value**2 * unsteadiness)


def _calibration(trial: Trial, outcome: Survival, at: float) -> Calibration:
    def happened(repeat: int, rows: Ints) -> tuple[Floats, Floats]:
        """With the bin's own censoring, the weighted mean is its Kaplan-Meier or Aalen-Johansen estimate."""
        case, weight = status_at(at, outcome[rows])
        return case.astype(float), weight * np.isclose(weight.mean(), 1)

    return calibration_curve(f"event by {at:g} years", trial, [one.risks[at] for one in trial.repeats], happened)


def _decision_curve(trial: Trial, outcome: Survival, at: float) -> DecisionCurve:
    case, weight = status_at(at, outcome)
    points = []
    for threshold in _THRESHOLDS[max(np.quantile(trial.repeats[0].risks[at], 0.99), 0.1) >= _THRESHOLDS]:
        worth = weight * np.where(case, 1, -threshold / (1 - threshold))
        if model := trial.estimate([mean(worth * (one.risks[at] >= threshold)) for one in trial.repeats]):
            points.append(NetBenefit(threshold=threshold, model=model, treat_all=worth.mean()))
    return DecisionCurve(years=at, points=points)
