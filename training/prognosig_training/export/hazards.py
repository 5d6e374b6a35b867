"""Fitting the hazards that turn a risk score into probabilities."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from prognosig_contracts.tables import Floats
from prognosig_registry.frozen import CompetingRisk, Hazards, Horizon
from prognosig_training.cohort import Survival
from prognosig_training.stats.baseline import baseline_hazard
from prognosig_training.stats.cox import fit_cox

# A horizon needs this many events before it, and this many patients still followed at it.
_FEWEST_EVENTS, _FEWEST_AT_RISK = 3, 10
_PERIODS = 30
_EVENTS_PER_TERM = 5


def supported(horizons: Sequence[float], outcome: Survival) -> Floats:
    """Those that the follow-up supports, in every stratum."""
    parts = [outcome[rows] for rows in outcome.strata_rows()]
    return np.array(
        [
            at
            for at in sorted(set(horizons))
            if all(one.event[one.years <= at].sum() >= _FEWEST_EVENTS for one in parts)
            and all((one.years >= at).sum() >= _FEWEST_AT_RISK for one in parts)
        ]
    )


def fit_hazards(scores: Floats, terms: Floats, outcome: Survival, horizons: Floats, strata: int = 0) -> Hazards:
    """`scores` (repeats by samples) are out of fold, and `terms` are the model's centred clinical terms.

    A model's scores on its own training samples spread them too far apart, and would give overconfident
    probabilities.
    """
    fits = [fit_cox(repeat[:, None], outcome.years, outcome.event, outcome.stratum) for repeat in scores]
    # A score that points the wrong way is worth nothing; it is never turned round.
    slope = max(0.0, float(np.mean([fit.coefficients[0] for fit in fits])))
    pooled = _baseline(scores, slope, outcome, horizons)
    by_stratum = [np.flatnonzero(outcome.stratum == level) for level in range(strata)]
    return Hazards(
        slope=slope,
        slope_variance=float(np.mean(np.nan_to_num([fit.standard_errors[0] ** 2 for fit in fits]))),
        horizons=pooled,
        strata=[
            _baseline(scores[:, rows], slope, outcome[rows], horizons) if len(rows) else pooled for rows in by_stratum
        ],
        competing=None if outcome.competing is None else _competing(scores, slope, terms, outcome, horizons),
    )


def _baseline(scores: Floats, slope: float, outcome: Survival, horizons: Floats) -> list[Horizon]:
    baselines = [baseline_hazard(repeat, slope, outcome.years, outcome.event, horizons) for repeat in scores]
    means = np.mean([(np.log(one.hazard), one.log_variance, one.mean_score) for one in baselines], axis=0)
    return [
        Horizon(years=at, log_hazard=hazard, log_variance=variance, mean_score=mean)
        for at, hazard, variance, mean in zip(horizons, *means, strict=True)
    ]


def _competing(scores: Floats, slope: float, terms: Floats, outcome: Survival, horizons: Floats) -> CompetingRisk:
    """A Cox model of the competing event, since age, say, may raise it far more than it raises the score."""
    assert outcome.competing is not None
    other, x = replace(outcome, event=outcome.competing), np.column_stack([scores.mean(axis=0), terms])
    fit = fit_cox(x, other.years, other.event)
    estimable = not fit.unbounded.any() and other.event.sum() >= _EVENTS_PER_TERM * x.shape[1]
    weights = fit.coefficients * estimable
    other_score = x @ weights
    timing = []
    for at in horizons:
        ends = np.linspace(0, at, _PERIODS + 1)[1:]
        both = np.array(
            [
                baseline_hazard(x[:, 0], slope, outcome.years, outcome.event, ends).hazard,
                baseline_hazard(other_score, 1, other.years, other.event, ends).hazard,
            ]
        )
        timing.append(np.diff(both / both[:, -1:], prepend=0).T.tolist())
    return CompetingRisk(
        weights=weights.tolist(),
        slope_variance=np.nan_to_num(fit_cox(other_score[:, None], other.years, other.event).standard_errors[0] ** 2),
        horizons=_baseline(other_score[None], 1, other, horizons),
        timing=timing,
    )
