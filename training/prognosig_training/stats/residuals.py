"""What a fitted Cox model's residuals say: each sample's influence, and whether hazards are proportional."""

import numpy as np

from prognosig_contracts.tables import Flags, Floats, Ints
from prognosig_training.stats.curves import kaplan_meier
from prognosig_training.stats.likelihood import log_likelihood, new_terms, risk_set_means, risk_sets, while_at_risk


class Residuals:
    """`eta` is the fitted linear predictor. No column of `x` may be constant or a combination of the others."""

    def __init__(self, x: Floats, eta: Floats, time: Floats, event: Flags, stratum: Ints | None) -> None:
        self._time, self._event = time, event
        self._sets = risk_sets(time, event, stratum)
        self._terms = new_terms(self._sets)
        self._x = np.ascontiguousarray((x - x.mean(axis=0))[self._sets.order].T)
        log_likelihood(eta[self._sets.order], self._sets, self._terms)
        self._means = np.array([self._mean(column) for column in self._x])
        products = np.array([[self._mean(one * other) for other in self._x] for one in self._x])
        self._variances = products - self._means[:, None] * self._means
        # Tied events share one mean, the average of Efron's.
        _, tie = np.unique(self._sets.tie_stop, return_inverse=True)
        shared = np.array([np.bincount(tie, means) / np.bincount(tie) for means in self._means])[:, tie]
        self._schoenfeld = self._x[:, self._sets.event > 0] - shared

    def _mean(self, column: Floats) -> Floats:
        means = np.empty(len(self._sets.tie_share))
        risk_set_means(column, self._sets, self._terms, means)
        return means

    def influence(self) -> Floats:
        """How much each sample moves each coefficient (R's dfbeta), as samples by coefficients."""
        score = np.empty_like(self._x)
        for means, out in zip(self._means, score, strict=True):
            while_at_risk(means * self._terms.inverse_total, self._sets, self._terms, out)
        score -= self._x * self._terms.expected
        score[:, self._sets.event > 0] += self._schoenfeld
        return np.linalg.solve(self._variances.sum(axis=2), score).T[np.argsort(self._sets.order)]

    def drift(self) -> Floats:
        """For each coefficient, the chi-square that it changes with time: the score test of R's `cox.zph`."""
        times = self._time[self._sets.order][self._sets.event > 0]
        clock = 1 - kaplan_meier(self._time, self._event).before(times)
        clock -= clock.mean()
        cross = self._variances @ clock
        information = self._variances @ clock**2 - cross @ np.linalg.solve(self._variances.sum(axis=2), cross)
        return (self._schoenfeld @ clock) ** 2 / np.maximum(np.diag(information), 1e-12)
