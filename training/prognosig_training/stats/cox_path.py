"""Cox models of the first 1, 2, 3 ... genes of a ranking.

Each fit starts from the one before, and keeps its estimate of the inverse curvature (BFGS). A step then costs one
pass over the data, where Newton's costs one for each gene.
"""

import numpy as np

from prognosig_contracts.tables import Floats
from prognosig_training.stats.compiled import add_scaled, dot, kernel
from prognosig_training.stats.likelihood import (
    RiskSets,
    Terms,
    log_likelihood,
    new_terms,
    risk_set_means,
    while_at_risk,
)

_MAX_STEPS, _COLLINEAR = 50, 1e-9
# The squared length of the next step, measured in standard errors.
_CONVERGED = 1e-7


@kernel
def cox_path(columns: Floats, sets: RiskSets) -> Floats:
    """`columns` are centred terms by samples, in the order of `sets`. Row k has the coefficients of terms 0 to k."""
    count, samples = columns.shape
    path, inverse, terms = np.zeros((count, count)), np.zeros((count, count)), new_terms(sets)
    beta, eta = np.zeros(count), np.zeros(samples)
    value = log_likelihood(eta, sets, terms)
    for size in range(1, count + 1):
        _widen(inverse[:size], columns[:size], sets, terms)
        value = _climb(beta[:size], eta, value, inverse[:size], columns[:size], sets, terms)
        path[size - 1] = beta
    return path


@kernel
def _widen(inverse: Floats, columns: Floats, sets: RiskSets, terms: Terms) -> None:
    """Adds the curvature along what the earlier terms leave unexplained of the last."""
    last = len(columns) - 1
    bent = _bent(columns[last], sets, terms)
    direction = -_times(inverse, _times(columns, bent))
    direction[last] = 1.0
    rest = _combined(columns, direction)
    curvature = dot(rest, _bent(rest, sets, terms))
    if curvature > _COLLINEAR * dot(columns[last], bent) > 0:
        for j in range(last + 1):
            add_scaled(inverse[j, : last + 1], direction[j] / curvature, direction)


@kernel
def _climb(
    beta: Floats, eta: Floats, value: float, inverse: Floats, columns: Floats, sets: RiskSets, terms: Terms
) -> float:
    gradient, size = _times(columns, sets.event - terms.expected), len(beta)
    step = _times(inverse, gradient)
    for _ in range(_MAX_STEPS):
        if not dot(step, gradient) > _CONVERGED:
            break
        change = _combined(columns, step)
        reached = log_likelihood(eta + change, sets, terms)
        if not reached >= value:
            log_likelihood(eta, sets, terms)
            step = step / 2
            continue
        value = reached
        add_scaled(eta, 1.0, change)
        add_scaled(beta, 1.0, step)
        moved = _times(columns, sets.event - terms.expected)
        fall, gradient = gradient - moved, moved
        along = dot(step, fall)
        if along > 0:
            guess = _times(inverse, fall)
            stretch = 1 + dot(fall, guess) / along
            for j in range(size):
                add_scaled(inverse[j, :size], (stretch * step[j] - guess[j]) / along, step)
                add_scaled(inverse[j, :size], -step[j] / along, guess)
        step = _times(inverse, gradient)
    return value


@kernel
def _bent(change: Floats, sets: RiskSets, terms: Terms) -> Floats:
    """The likelihood's curvature in the linear predictor, times a change of that predictor."""
    means, out = np.empty(len(sets.tie_share)), np.empty(len(change))
    risk_set_means(change, sets, terms, means)
    while_at_risk(means * terms.inverse_total, sets, terms, out)
    return terms.expected * change - out


@kernel
def _times(matrix: Floats, vector: Floats) -> Floats:
    """Columns beyond the vector's length are left out."""
    out = np.empty(len(matrix))
    for j in range(len(out)):
        out[j] = dot(vector, matrix[j])
    return out


@kernel
def _combined(columns: Floats, weights: Floats) -> Floats:
    out = np.zeros(columns.shape[1])
    for j in range(len(columns)):
        add_scaled(out, weights[j], columns[j])
    return out
