"""Hazard ratios and tests of held-out risk groups and scores."""

from collections.abc import Sequence

import numpy as np
from scipy.special import chdtrc

from prognosig_contracts.evidence import ChiSquare, HazardRatio
from prognosig_contracts.tables import Floats
from prognosig_training.cohort import Survival, centred
from prognosig_training.evaluation.held_out import Trial
from prognosig_training.evaluation.intervals import Measured, estimate, refitting_factor
from prognosig_training.stats.cox import fit_cox
from prognosig_training.stats.curves import log_rank
from prognosig_training.stats.residuals import Residuals


def log_hazard_ratios(x: Floats, outcome: Survival) -> tuple[list[Measured], Floats]:
    """Of the columns in one model, with the chi-square that each changes with time. NaN where not estimable."""
    follow_up = outcome.years, outcome.event, outcome.stratum
    fit = fit_cox(x, *follow_up)
    measured, drift = [Measured(np.nan, np.zeros(len(x)), "log")] * x.shape[1], np.full(x.shape[1], np.nan)
    if len(kept := np.flatnonzero(~fit.redundant & ~fit.unbounded)):
        # A runaway coefficient is held where it is, so that its few samples stay out of the others' fit.
        residuals = Residuals(x[:, kept], x @ fit.coefficients, *follow_up)
        influence, drift[kept] = residuals.influence(), residuals.drift()
        # With one sample a patient, the variance is then the model's own, as other programs print it.
        influence *= fit.standard_errors[kept] / np.maximum(np.linalg.norm(influence, axis=0), 1e-300)
        for column, own in zip(kept, influence.T, strict=True):
            measured[column] = Measured(fit.coefficients[column], own, "log")
    return measured, drift


def hazard_ratios(trial: Trial, outcome: Survival) -> list[HazardRatio]:
    """Each risk group against low, highest first, and then each clinical term."""
    levels, terms = np.arange(len(trial.group_names) - 1, 0, -1), centred(trial.context.terms)
    groups = [(repeat.groups[:, None] == levels).astype(float) for repeat in trial.repeats]
    # With nobody at low risk, a ratio would silently be against another group.
    groups = [one * (repeat.groups == 0).any() for one, repeat in zip(groups, trial.repeats, strict=True)]
    alone = [trial.estimate(one) for one in zip(*(log_hazard_ratios(one, outcome)[0] for one in groups), strict=True)]
    for column in terms.T:
        alone.append(estimate(log_hazard_ratios(column[:, None], outcome)[0], outcome.patients, None))
    together = [log_hazard_ratios(np.hstack([one, terms]), outcome)[0] for one in groups if terms.size]
    adjusted = [trial.estimate(one) for one in zip(*together, strict=True)] or [None] * len(alone)
    names = [*(f"{trial.group_names[level]} against low risk" for level in levels.tolist()), *trial.context.term_names]
    return [
        HazardRatio(term=term, alone=one, adjusted=other)
        for term, one, other in zip(names, alone, adjusted, strict=True)
    ]


def group_tests(trial: Trial, outcome: Survival) -> dict[str, ChiSquare]:
    ranks = [log_rank(outcome.years, outcome.event, repeat.groups, outcome.stratum) for repeat in trial.repeats]
    widened = refitting_factor(len(ranks), trial.folds)
    tests = {"log_rank": _test([one.chi_square / widened for one in ranks], max(one.degrees for one in ranks))}
    scores = [log_hazard_ratios(repeat.output, outcome)[1][0] for repeat in trial.repeats]
    tests["proportional_hazards"] = _test(scores, 1)
    if trial.context.term_names:
        beyond = [_beyond_clinical(repeat.output, trial.context.terms, outcome) / widened for repeat in trial.repeats]
        tests["adds_to_clinical"] = _test(beyond, 1)
    terms = log_hazard_ratios(centred(trial.context.terms), outcome)[1]
    for name, drift in zip(trial.context.term_names, terms, strict=True):
        tests[f"proportional_hazards_{name}"] = _test([drift], 1)
    return {name: test for name, test in tests.items() if test}


def _beyond_clinical(score: Floats, terms: Floats, outcome: Survival) -> float:
    """Wald's chi-square of the score beside the terms. One that points the wrong way adds nothing."""
    fit = fit_cox(np.hstack([centred(terms), score]), outcome.years, outcome.event, outcome.stratum)
    return float(np.maximum(fit.coefficients[-1] / fit.standard_errors[-1], 0) ** 2)


def _test(repeats: Sequence[float], degrees: int) -> ChiSquare | None:
    statistic = float(np.mean(repeats))
    if not degrees or np.isnan(statistic):
        return None
    return ChiSquare(statistic=statistic, degrees=degrees, p_value=chdtrc(degrees, statistic))
