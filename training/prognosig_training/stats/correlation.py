"""Pearson's correlation between two groups of genes."""

import numpy as np
from scipy.special import betainc

from prognosig_contracts.tables import Floats
from prognosig_training.stats.moments import moments


def pearson(left: Floats, right: Floats) -> tuple[Floats, Floats]:
    """Left genes by right genes, each pair over the samples (rows) that have both; and two-sided p-values.

    A pair with nothing to correlate gets 0, and a p-value of 1.
    """
    x, y = (np.nan_to_num(one - moments(one).mean) for one in (left, right))
    has_x, has_y = (~np.isnan(left)).astype(float), (~np.isnan(right)).astype(float)
    count, sum_x, sum_y = has_x.T @ has_y, x.T @ has_y, has_x.T @ y
    squares = (count * (x.T**2 @ has_y) - sum_x**2) * (count * (has_x.T @ y**2) - sum_y**2)
    defined = (squares > 1e-12) & (count > 2)
    r = ((count * (x.T @ y) - sum_x * sum_y) / np.sqrt(np.where(defined, squares, np.inf))).clip(-1, 1)
    return r, betainc(np.maximum(count - 2, 1) / 2, 0.5, 1 - r**2)
