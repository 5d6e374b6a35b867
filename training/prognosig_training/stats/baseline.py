"""The cumulative hazard that goes with a risk score, with what its interval needs."""

from dataclasses import dataclass

import numpy as np

from prognosig_contracts.tables import Flags, Floats
from prognosig_training.stats.likelihood import log_likelihood, new_terms, risk_set_means, risk_sets


@dataclass(frozen=True)
class Baseline:
    """At each horizon: the hazard at score 0, the variance of its log, and the mean score it rests on."""

    hazard: Floats
    log_variance: Floats
    mean_score: Floats


def baseline_hazard(score: Floats, slope: float, time: Floats, event: Flags, horizons: Floats) -> Baseline:
    """Efron's estimate for the linear predictor `slope * score`. Before the first event it is next to 0."""
    sets = risk_sets(time, event)
    terms = new_terms(sets)
    ordered = score[sets.order]
    log_likelihood(slope * ordered, sets, terms)
    means = np.empty(len(sets.tie_share))
    risk_set_means(ordered, sets, terms, means)
    steps = terms.inverse_total * np.exp(-np.max(slope * ordered))
    reached = time[sets.order][sets.event > 0] <= horizons[:, None]
    hazard = np.maximum(reached @ steps, 1e-12)
    return Baseline(hazard, reached @ steps**2 / hazard**2, reached @ (steps * means) / hazard)
