"""Two-sided rank tests of every gene at once. Rows are samples, and a missing value leaves out that sample alone.

P-values follow R's `wilcox.test`: exact for groups under 50 with no ties or zeros, and otherwise from the normal
approximation, corrected for ties and continuity. A gene with nothing to compare gets 1.
"""

from collections.abc import Callable
from functools import cache

import numpy as np
from scipy.special import ndtr, stdtr

from prognosig_contracts.tables import Flags, Floats, Ints
from prognosig_training.stats.compiled import in_blocks, kernel

_EXACT_BELOW = 50
_CHUNK = 256


def signed_rank(differences: Floats) -> tuple[Floats, Floats]:
    """Wilcoxon's test: the sum of the ranks of the positive differences, and its p-value."""

    def sums(block: Floats) -> tuple[Floats, ...]:
        zero = block == 0
        ranks, count, ties = midranks(np.where(zero, np.nan, np.abs(block)))
        return np.einsum("ij,ij->i", ranks, block > 0), count, ties, zero.any(axis=1)

    statistic, n, ties, zeros = _by_chunk(sums, differences)
    p_values = _normal(statistic - n * (n + 1) / 4, n * (n + 1) * (2 * n + 1) / 24 - ties / 48)
    exact = (n < _EXACT_BELOW) & (ties == 0) & (zeros == 0)
    for size in np.unique(n[exact]).astype(int):
        genes = exact & (n == size)
        p_values[genes] = _exact(int(size), None)[statistic[genes].astype(int)]
    return statistic, p_values


def rank_sum(first: Floats, second: Floats) -> tuple[Floats, Floats]:
    """Mann and Whitney's test: the number of pairs in which `first` is the higher, and its p-value."""

    def sums(block: Floats) -> tuple[Floats, ...]:
        ranks, count, ties = midranks(block)
        return ranks[:, : len(first)].sum(axis=1), np.count_nonzero(ranks[:, : len(first)], axis=1), count, ties

    total, m, n, ties = _by_chunk(sums, first, second)
    statistic, pairs = total - m * (m + 1) / 2, m * (n - m)
    p_values = _normal(statistic - pairs / 2, pairs / 12 * (n + 1 - ties / np.maximum(n * (n - 1), 1)))
    exact = (np.maximum(m, n - m) < _EXACT_BELOW) & (ties == 0)
    for size, chosen in np.unique([n[exact], m[exact]], axis=1).T.astype(int).tolist():
        genes = exact & (n == size) & (m == chosen)
        p_values[genes] = _exact(size, chosen)[total[genes].astype(int)]
    return statistic, p_values


def spearman(values: Floats, other: Floats | Ints) -> tuple[Floats, Floats]:
    """Each gene's rank correlation with `other`, and its p-value from Student's t. A constant gene gets 0."""
    complete = midranks(np.array([other], dtype=float))

    def sums(block: Floats) -> tuple[Floats, ...]:
        unknown: Flags = np.isnan(block) | np.isnan(other)
        if unknown.any():
            (x, n, x_ties), (y, _, y_ties) = (midranks(np.where(unknown, np.nan, one)) for one in (block, other))
        else:
            (x, n, x_ties), (y, _, y_ties) = midranks(block), complete
        spread = np.sqrt((n**3 - n - x_ties) * (n**3 - n - y_ties)) / 12
        return ((x * y).sum(axis=1) - n * (n + 1) ** 2 / 4) / np.where(spread > 0, spread, np.inf), n

    rho, n = _by_chunk(sums, values)
    rho, freedom = rho.clip(-1, 1), np.maximum(n - 2, 1)
    t = np.abs(rho) * np.sqrt(freedom / np.maximum(1 - rho**2, 1e-300))
    return rho, np.where(n > 2, 2 * stdtr(freedom, -t), 1)


def _by_chunk(sums: Callable[[Floats], tuple[Floats, ...]], *groups: Floats) -> Floats:
    """Gives `sums` a few genes at a time, one a row, so that its arrays stay in the processor's cache."""
    parts: dict[int, Floats] = {}

    def work(start: int, stop: int) -> None:
        for at in range(start, max(stop, 1), _CHUNK):
            block = np.concatenate([group[:, at : min(at + _CHUNK, stop)] for group in groups])
            parts[at] = np.array(sums(np.ascontiguousarray(block.T, dtype=float)), dtype=float)

    in_blocks(work, groups[0].shape[1])
    return np.hstack([parts[at] for at in sorted(parts)])


def midranks(rows: Floats) -> tuple[Floats, Floats, Floats]:
    """Ranks within each row, 0 where missing; how many were ranked; and the sum of t^3 - t over runs of t ties."""
    # NumPy's vectorised sort is several times faster than Numba's, but only without NaN.
    rows = np.where(np.isnan(rows), np.inf, rows)
    return _ranks_in_order(rows, np.argsort(rows, axis=1))


@kernel
def _ranks_in_order(rows: Floats, order: Ints) -> tuple[Floats, Floats, Floats]:
    ranks, counts, ties = np.zeros(rows.shape), np.zeros(len(rows)), np.zeros(len(rows))
    for i in range(len(rows)):
        row, rising, start = rows[i], order[i], 0
        while start < len(row) and row[rising[start]] < np.inf:
            stop = start + 1
            while stop < len(row) and row[rising[stop]] == row[rising[start]]:
                stop += 1
            for at in range(start, stop):
                ranks[i, rising[at]] = (start + stop + 1) / 2
            ties[i] += (stop - start) ** 3 - (stop - start)
            start = stop
        counts[i] = start
    return ranks, counts, ties


def _normal(excess: Floats, variance: Floats) -> Floats:
    return 2 * ndtr(-np.maximum(np.abs(excess) - 0.5, 0) / np.sqrt(np.where(variance > 1e-9, variance, np.inf)))


@cache
def _exact(ranks: int, chosen: int | None) -> Floats:
    """The p-value of each sum of `chosen` of the ranks, or of any number of them."""
    ways = np.zeros((ranks + 1 if chosen is None else chosen + 1, ranks * (ranks + 1) // 2 + 1))
    ways[0, 0] = 1
    for rank in range(1, ranks + 1):
        ways[1:, rank:] += ways[:-1, :-rank].copy()
    counts = ways.sum(axis=0) if chosen is None else ways[chosen]
    return np.minimum(2 * np.minimum(counts.cumsum(), counts[::-1].cumsum()[::-1]) / counts.sum(), 1)
