"""Unpenalised Cox regression by Newton's method: one multivariate fit, or one fit for each gene."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr

from prognosig_contracts.tables import Flags, Floats, Ints
from prognosig_training.stats.compiled import add_scaled, dot, in_blocks, kernel
from prognosig_training.stats.cox_lanes import newton_lanes
from prognosig_training.stats.likelihood import RiskSets, Terms, log_likelihood, new_terms, risk_set_means, risk_sets

_MAX_STEPS = 60
# The squared length of the last Newton step, measured in standard errors.
_CONVERGED = 1e-13
_COLLINEAR = 1e-10
_GENES_AT_ONCE = 64


@dataclass(frozen=True)
class CoxFit:
    """Log hazard ratios per unit.

    A column that is constant, or is a combination of earlier ones, has coefficient 0 and standard error NaN.
    `unbounded` marks those whose likelihood keeps rising as the coefficient grows.
    """

    coefficients: Floats
    standard_errors: Floats
    unbounded: Flags

    @property
    def redundant(self) -> Flags:
        return np.isnan(self.standard_errors) & ~self.unbounded

    @property
    def p_values(self) -> Floats:
        """Two-sided, from the Wald test."""
        return 2 * ndtr(-np.abs(self.coefficients / self.standard_errors))


def fit_cox(x: Floats, time: Floats, event: Flags, stratum: Ints | None = None) -> CoxFit:
    """One model of all the columns of `x` (samples by columns)."""
    sets = risk_sets(time, event, stratum)
    columns = np.ascontiguousarray((x[sets.order] - x.mean(axis=0)).T)
    fit = _empty_fit(x.shape[1])
    offset = np.zeros(len(x))
    newton(columns, offset, sets, new_terms(sets), fit.coefficients, fit.standard_errors, fit.unbounded)
    return fit


def screen_genes(
    x: Floats,
    time: Floats,
    event: Flags,
    stratum: Ints | None = None,
    *,
    offset: Floats | None = None,
    threads: int | None = None,
) -> CoxFit:
    """One model for each column of `x`, on top of a fixed linear predictor `offset`."""
    sets = risk_sets(time, event, stratum)
    sorted_offset = np.zeros(len(x)) if offset is None else offset[sets.order]
    fit = _empty_fit(x.shape[1])

    def work(start: int, stop: int) -> None:
        _screen(x, start, stop, sorted_offset, sets, fit.coefficients, fit.standard_errors, fit.unbounded)

    in_blocks(work, x.shape[1], threads)
    return fit


def _empty_fit(columns: int) -> CoxFit:
    return CoxFit(np.zeros(columns), np.zeros(columns), np.zeros(columns, dtype=bool))


@kernel
def _screen(
    x: Floats, start: int, stop: int, offset: Floats, sets: RiskSets, beta: Floats, errors: Floats, unbounded: Flags
) -> None:
    terms, risk = new_terms(sets), np.exp(offset - offset.max())
    # Always whole, so that a gene's last digits do not depend on where a thread's share ends.
    block, mean = np.zeros((len(x), _GENES_AT_ONCE)), np.zeros(_GENES_AT_ONCE)
    found, spread, settled = np.empty(len(mean)), np.empty(len(mean)), np.empty(len(mean), np.bool_)
    for first in range(start, stop, _GENES_AT_ONCE):
        width, mean[:] = min(_GENES_AT_ONCE, stop - first), 0.0
        for i in range(len(x)):
            row = x[sets.order[i], first : first + width]
            for j in range(width):
                block[i, j] = row[j]
                mean[j] += row[j]
        mean /= len(x)
        for i in range(len(x)):
            for j in range(width):
                block[i, j] -= mean[j]
        newton_lanes(block, risk, sets, _CONVERGED, found, spread, settled)
        for j in range(width):
            gene = slice(first + j, first + j + 1)
            if settled[j]:
                beta[first + j], errors[first + j] = found[j], spread[j]
            else:
                column = block[:, j].copy().reshape(1, -1)
                newton(column, offset, sets, terms, beta[gene], errors[gene], unbounded[gene])


@kernel
def newton(
    columns: Floats, offset: Floats, sets: RiskSets, terms: Terms, beta: Floats, errors: Floats, unbounded: Flags
) -> None:
    count, samples = columns.shape
    eta, weighted = offset.copy(), np.empty(samples)
    means = np.empty((count, len(sets.tie_share)))
    covariance = np.empty((count, count))
    gradient, moments, step = np.empty(count), np.empty(count), np.zeros(count)
    best = -np.inf
    for iteration in range(_MAX_STEPS):
        value = log_likelihood(eta, sets, terms)
        if value < best - 1e-9 * abs(best):
            for j in range(count):
                step[j] /= 2
                beta[j] -= step[j]
                add_scaled(eta, -step[j], columns[j])
            continue
        best = value
        for j in range(count):
            column = columns[j]
            risk_set_means(column, sets, terms, means[j])
            gradient[j] = dot(column, sets.event) - dot(column, terms.expected)
            for i in range(samples):
                weighted[i] = terms.expected[i] * column[i]
            for k in range(j + 1):
                moments[j] = dot(weighted, columns[k])
                covariance[j, k] = covariance[k, j] = moments[j] - dot(means[j], means[k])
        _invert(covariance, moments)
        for j in range(count):
            step[j] = dot(covariance[j], gradient)
            beta[j] += step[j]
            add_scaled(eta, step[j], columns[j])
            # Information that was there at the start vanishes only when the coefficient runs away.
            if iteration and covariance[j, j] == 0 and not np.isnan(errors[j]):
                unbounded[j] = True
            errors[j] = np.sqrt(covariance[j, j]) if covariance[j, j] > 0 else np.nan
        if dot(step, gradient) < _CONVERGED:
            break
    for j in range(count):
        if step[j] ** 2 * dot(columns[j], columns[j]) / samples > 1e-6:
            unbounded[j] = True


@kernel
def _invert(matrix: Floats, moments: Floats) -> None:
    """Gauss-Jordan in place. A column with no information of its own is left out, as zeros."""
    for j in range(len(matrix)):
        row = matrix[j]
        pivot = row[j]
        if not pivot > _COLLINEAR * moments[j]:
            for k in range(len(matrix)):
                matrix[j, k] = matrix[k, j] = 0.0
            continue
        row[j] = 1.0
        for k in range(len(matrix)):
            row[k] /= pivot
        for k in range(len(matrix)):
            if k != j:
                factor, matrix[k, j] = matrix[k, j], 0.0
                add_scaled(matrix[k], -factor, row)
