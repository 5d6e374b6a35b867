"""Elastic-net Cox regression along a falling penalty, by coordinate descent.

It minimises `-log_likelihood / n + penalty * sum(l1_ratio * |b| + (1 - l1_ratio) * b**2 / 2)` over the
genes; the first `free` columns carry no penalty.
"""

import numpy as np

from prognosig_contracts.tables import Flags, Floats, Ints
from prognosig_training.stats.compiled import add_scaled, dot, kernel, shuffle
from prognosig_training.stats.likelihood import RiskSets, log_likelihood, new_terms, risk_sets

_MAX_ROUNDS = 200
_MAX_SWEEPS = 100


class CoxPath:
    """Holds the solution at the last penalty, from which the next one starts."""

    def __init__(
        self,
        columns: Floats,
        time: Floats,
        event: Flags,
        stratum: Ints | None = None,
        *,
        rows: Ints,
        free: int,
        l1_ratio: float,
        tolerance: float = 1e-6,
    ) -> None:
        """`columns` is features by samples, and the fit uses the samples in `rows`."""
        self._sets = risk_sets(time[rows], event[rows], None if stratum is None else stratum[rows])
        self._columns, self._rows = columns, rows[self._sets.order]
        # A column is copied in that order when it is first worked on, which most never are.
        self._copies, self._copied, self._place = np.empty((len(columns), len(rows))), 0, np.full(len(columns), -1)
        self._free, self._l1_ratio, self._tolerance = free, l1_ratio, tolerance
        self._eta = np.zeros(len(rows))
        self.coefficients = np.zeros(len(columns))
        self._descend(np.arange(free), 0.0)
        # Above this penalty every gene's coefficient is zero.
        self.largest_penalty = float(self._pull[free:].max()) / l1_ratio
        self._penalty = self.largest_penalty

    @property
    def genes_selected(self) -> int:
        return int(np.count_nonzero(self.coefficients[self._free :]))

    def scores(self) -> Floats:
        """Of every sample, those outside `rows` too."""
        return _weighted_sum(self._columns, self.coefficients)

    def move_to(self, penalty: float) -> None:
        # Tibshirani's strong rule picks the genes to work on; any it wrongly left out are added after.
        working = (self.coefficients != 0) | (self._pull > self._l1_ratio * (2 * penalty - self._penalty))
        working[: self._free] = True
        while True:
            self._descend(np.flatnonzero(working), penalty)
            left_out = ~working & (self._pull > self._l1_ratio * penalty)
            if not left_out.any():
                break
            working |= left_out
        self._penalty = penalty

    def _descend(self, working: Ints, penalty: float) -> None:
        lasso, ridge = penalty * self._l1_ratio, penalty * (1 - self._l1_ratio)
        new = working[self._place[working] < 0]
        self._place[new] = self._copied + np.arange(len(new))
        _copy(self._columns, new, self._rows, self._copies[self._copied :])
        self._copied += len(new)
        beta, residual = self.coefficients[working], np.zeros(self._columns.shape[1])
        self.log_likelihood, residual[self._rows] = _solve(
            self._copies, self._sets, self._place[working], self._free, lasso, ridge, self._tolerance, beta, self._eta
        )
        self.coefficients[working] = beta
        self._pull = np.abs(self._columns @ residual) / len(self._rows)


@kernel
def _weighted_sum(columns: Floats, weights: Floats) -> Floats:
    total = np.zeros(columns.shape[1])
    for j in np.flatnonzero(weights):
        add_scaled(total, weights[j], columns[j])
    return total


@kernel
def _copy(columns: Floats, chosen: Ints, rows: Ints, copies: Floats) -> None:
    for place, j in enumerate(chosen):
        for i in range(len(rows)):
            copies[place, i] = columns[j, np.uint64(rows[i])]


@kernel
def _solve(
    columns: Floats,
    sets: RiskSets,
    working: Ints,
    free: int,
    lasso: float,
    ridge: float,
    tolerance: float,
    beta: Floats,
    eta: Floats,
) -> tuple[float, Floats]:
    """`beta` has a coefficient for each of the `working` columns."""
    samples = len(eta)
    terms = new_terms(sets)
    weights = terms.expected
    residual, weighted = np.empty(samples), np.empty(samples)
    curvature, centre, before = np.empty(len(working)), np.empty(len(working)), np.empty(len(working))
    order, state, moved = np.arange(len(working)), 1, np.inf
    for remaining in range(_MAX_ROUNDS, -1, -1):
        value = log_likelihood(eta, sets, terms)
        for i in range(samples):
            residual[i] = sets.event[i] - weights[i]
        if moved < tolerance or remaining == 0:
            break
        # The expected events bound the Hessian from above. Centring each column by them removes most of
        # the slack, since the likelihood ignores a constant.
        for w, j in enumerate(working):
            column = columns[j]
            for i in range(samples):
                weighted[i] = weights[i] * column[i]
            centre[w] = dot(weights, column) / len(sets.tie_share)
            curvature[w] = (dot(weighted, column) - centre[w] ** 2 * len(sets.tie_share)) / samples
            before[w] = beta[w]
        for _ in range(_MAX_SWEEPS):
            # Among correlated genes, a fixed order converges far more slowly.
            largest, state = 0.0, shuffle(order, state)
            for position in range(len(order)):
                w = order[position]
                j = working[w]
                if curvature[w] < 1e-10:
                    continue
                column = columns[j]
                target = dot(column, residual) / samples + curvature[w] * beta[w]
                if j < free:
                    change = target / curvature[w] - beta[w]
                else:
                    change = np.sign(target) * max(abs(target) - lasso, 0.0) / (curvature[w] + ridge) - beta[w]
                if change != 0:
                    beta[w] += change
                    mean = centre[w]
                    for i in range(samples):
                        residual[i] -= change * weights[i] * (column[i] - mean)
                    largest = max(largest, curvature[w] * change**2)
            if largest < tolerance:
                break
        moved = 0.0
        start = eta.copy()
        for w, j in enumerate(working):
            add_scaled(eta, beta[w] - before[w], columns[j])
            moved = max(moved, curvature[w] * (beta[w] - before[w]) ** 2)
        _shorten_long_step(start, eta, before, beta)
    return value, residual


@kernel
def _shorten_long_step(start: Floats, eta: Floats, before: Floats, beta: Floats) -> None:
    """The quadratic model holds only nearby, so no sample's log risk may move by more than 2 at once."""
    longest = 0.0
    for i in range(len(eta)):
        longest = max(longest, abs(eta[i] - start[i]))
    if longest > 2:
        for i in range(len(eta)):
            eta[i] = start[i] + (eta[i] - start[i]) * 2 / longest
        for w in range(len(beta)):
            beta[w] = before[w] + (beta[w] - before[w]) * 2 / longest
