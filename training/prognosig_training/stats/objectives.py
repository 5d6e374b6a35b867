"""Log likelihoods of scores (samples by columns), each with its gradient, for penalised fits."""

from typing import Protocol

import numpy as np
from scipy.special import softmax

from prognosig_contracts.tables import Flags, Floats, Ints
from prognosig_training.stats.compiled import kernel
from prognosig_training.stats.concordance import c_index, pair_counts
from prognosig_training.stats.curves import kaplan_meier
from prognosig_training.stats.likelihood import RiskSets, Terms, log_likelihood, new_terms, risk_sets

_PERIODS = 4


class Objective(Protocol):
    """`outputs = scores @ to_outputs + intercepts` are a risk score, or each class's log odds."""

    to_outputs: Floats

    def __call__(self, outputs: Floats) -> tuple[float, Floats]: ...

    def concordance(self, outputs: Floats) -> float:
        """C, or the AUC; NaN when no two samples can be compared."""


class EarlyCox:
    """Cox's partial likelihood with each event weighted by the square of the share who survive until then.

    That is the share of pairs of patients which the event can still put in order, so where hazards are not
    proportional the fit follows concordance (Schemper et al. 2009, Stat Med 28:2473). The weights fall in a few
    steps, which makes this a sum of ordinary likelihoods with follow-up cut short.
    """

    to_outputs = np.ones((1, 1))

    def __init__(self, time: Floats, event: Flags, stratum: Ints | None = None) -> None:
        self._time, self._event = time, event
        self._strata = [np.ones_like(event)] if stratum is None else [stratum == one for one in np.unique(stratum)]
        self._cuts = []
        if not event.any():
            return
        times = time[event]
        ends = np.unique(np.quantile(times, np.arange(1, _PERIODS + 1) / _PERIODS, method="inverted_cdf"))
        period = np.searchsorted(ends, times)
        weights = np.bincount(period, kaplan_meier(time, event).before(times) ** 2) / np.bincount(period)
        weights /= weights[period].mean()
        for end, share in zip(ends, -np.diff(weights, append=0), strict=True):
            sets = risk_sets(time, event & (time <= end), stratum)
            self._cuts.append((share, sets, new_terms(sets)))

    def __call__(self, outputs: Floats) -> tuple[float, Floats]:
        gradient = np.zeros(len(outputs))
        value = _sum_over_cuts(outputs[:, 0].copy(), tuple(self._cuts), gradient) if self._cuts else 0.0
        return value, gradient[:, None]

    def concordance(self, outputs: Floats) -> float:
        counts = [pair_counts(outputs[rows, 0], self._time[rows], self._event[rows]) for rows in self._strata]
        concordant, comparable = np.hstack(counts).sum(axis=1)
        return float(concordant / comparable) if comparable else np.nan


@kernel
def _sum_over_cuts(scores: Floats, cuts: tuple[tuple[float, RiskSets, Terms], ...], gradient: Floats) -> float:
    """In one call, because folds in other threads make each return to Python wait for the GIL."""
    value = 0.0
    for share, sets, terms in cuts:
        value += share * log_likelihood(scores[sets.order], sets, terms)
        for at, sample in enumerate(sets.order):
            gradient[sample] += share * (sets.event[at] - terms.expected[at])
    return value


class Logistic:
    """Multinomial regression. Ordered classes share one score, which raises each class's odds over the one below."""

    def __init__(self, codes: Ints, classes: int, ordered: bool) -> None:
        self._codes, self._member = codes, np.eye(classes)[codes]
        # A class that a fold lacks gets a sliver of every sample, which keeps its intercept finite.
        self._member += 0.1 / len(codes) * (~self._member.any(axis=0))
        self._member /= self._member.sum(axis=1, keepdims=True)
        steps = np.linspace(1 - classes, classes - 1, classes, dtype=float)[None] / 2
        self.to_outputs: Floats = steps if ordered or classes == 2 else np.eye(classes)

    def __call__(self, outputs: Floats) -> tuple[float, Floats]:
        # Classes in rows, since NumPy is slow to reduce along a short last axis.
        shifted = np.array(outputs.T, order="C")
        shifted -= shifted.max(axis=0)
        log_chance = (shifted - np.log(np.exp(shifted).sum(axis=0))).T
        return float((self._member * log_chance).sum()), self._member - np.exp(log_chance)

    def concordance(self, outputs: Floats) -> float:
        codes = self._codes
        if len(self.to_outputs) == 1:
            return c_index(outputs[:, -1] - outputs[:, 0], -codes.astype(float), np.ones(len(codes), dtype=bool))
        chances = softmax(outputs, axis=1)
        return float(np.mean([c_index(chances[:, k], np.ones(len(codes)), codes == k) for k in np.unique(codes)]))
