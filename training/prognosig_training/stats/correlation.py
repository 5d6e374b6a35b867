"""Pearson's correlation between two groups of genes."""

import numpy as np
from scipy.special import betainc

from prognosig_contracts.tables import Flags, Floats


def pearson(left: Floats, right: Floats) -> tuple[Floats, Floats]:
    """Left genes by right genes, each pair over the samples (rows) that have both; and two-sided p-values.

    A pair with nothing to correlate gets 0, and a p-value of 1.
    """
    (x, x_gaps), (y, y_gaps) = _centred(left), _centred(right)
    if x_gaps.any() or y_gaps.any():
        has_x, has_y = 1.0 - x_gaps, 1.0 - y_gaps
        count, sum_x, sum_y = has_x.T @ has_y, x.T @ has_y, has_x.T @ y
        squares = (count * (x.T**2 @ has_y) - sum_x**2) * (count * (has_x.T @ y**2) - sum_y**2)
    else:
        count, sum_x, sum_y = np.array([len(x), 0.0, 0.0])
        squares = count**2 * np.outer(np.einsum("ij,ij->j", x, x), np.einsum("ij,ij->j", y, y))
    defined = (squares > 1e-12) & (count > 2)
    r = ((count * (x.T @ y) - sum_x * sum_y) / np.sqrt(np.where(defined, squares, np.inf))).clip(-1, 1)
    return r, betainc(np.maximum(count - 2, 1) / 2, 0.5, 1 - r**2)


def _centred(values: Floats) -> tuple[Floats, Flags]:
    gaps = np.isnan(values)
    centred = values - np.sum(values, axis=0, where=~gaps) / np.maximum(len(values) - gaps.sum(axis=0), 1)
    centred[gaps] = 0
    return centred, gaps
