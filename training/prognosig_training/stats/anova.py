"""How each gene differs between classes. Sparse expression stays sparse, and missing values are left out."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array
from scipy.special import fdtrc

from prognosig_contracts.tables import DenseOrSparse, Floats, Ints
from prognosig_training.stats.compiled import kernel


@dataclass(frozen=True)
class ClassSums:
    """`counts` and `sums` have a row for each class. `squares` is over all classes."""

    counts: Floats
    sums: Floats
    squares: Floats

    @property
    def means(self) -> Floats:
        return self.sums / np.maximum(self.counts, 1)

    @property
    def mean(self) -> Floats:
        return self.sums.sum(axis=0) / np.maximum(self.counts.sum(axis=0), 1)

    @property
    def variation(self) -> Floats:
        """The sum of squares about the mean."""
        return np.maximum(self.squares - self.mean * self.sums.sum(axis=0), 0)

    def anova(self) -> Floats:
        """The p-value of the one-way F test; 1 for a constant gene."""
        groups, total = np.count_nonzero(self.counts, axis=0), self.variation
        between = (self.counts * (self.means - self.mean) ** 2).sum(axis=0)
        degrees = np.maximum([groups - 1, self.counts.sum(axis=0) - groups], 1)
        ratio = between * degrees[1] / (np.maximum(total - between, 1e-12) * degrees[0])
        return np.where(total > 1e-12 * self.squares, fdtrc(*degrees, ratio), 1)

    def markers(self, count: int) -> Ints:
        """The classes take turns to add their next best marker, by the F statistic against the other classes."""
        # A gene's covariance with membership, over its deviation, orders genes as that statistic does.
        strength = np.abs(self.sums - self.counts * self.mean) / (np.sqrt(self.variation) + 1e-6)
        in_turn = np.argsort(-strength[self.counts.any(axis=1)], axis=1)[:, :count].T.ravel()
        return in_turn[np.sort(np.unique(in_turn, return_index=True)[1])[:count]]


def class_sums(values: DenseOrSparse, codes: Ints, rows: Ints | None = None) -> ClassSums:
    """Over the `rows`, by default all. `codes` has an entry for every row of `values`."""
    rows = np.arange(len(codes)) if rows is None else rows
    counts = np.outer(np.bincount(codes[rows], minlength=codes.max() + 1), np.ones(values.shape[1])).astype(np.float64)
    result = ClassSums(counts, np.zeros_like(counts), np.zeros(values.shape[1]))
    if isinstance(values, np.ndarray):
        _add_dense(np.ascontiguousarray(values), codes, rows, counts, result.sums, result.squares)
    else:
        stored = csr_array(values)
        _add_sparse(stored.data, stored.indices, stored.indptr, codes, rows, counts, result.sums, result.squares)
    return result


@kernel
def _add_dense(values: Floats, codes: Ints, rows: Ints, counts: Floats, sums: Floats, squares: Floats) -> None:
    # Without a branch or a look-up, this loop vectorises.
    for row in rows:
        own, count, total = values[row], counts[codes[row]], sums[codes[row]]
        for gene in range(len(own)):
            missing = np.isnan(own[gene])
            value = 0.0 if missing else float(own[gene])
            count[gene] -= missing
            total[gene] += value
            squares[gene] += value * value


@kernel
def _add_sparse(
    data: Floats, genes: Ints, starts: Ints, codes: Ints, rows: Ints, counts: Floats, sums: Floats, squares: Floats
) -> None:
    for row in rows:
        start, stop = starts[row], starts[row + 1]
        _add(data[start:stop], genes[start:stop], counts[codes[row]], sums[codes[row]], squares)


@kernel
def _add(values: Floats, genes: Ints, counts: Floats, sums: Floats, squares: Floats) -> None:
    for at in range(len(values)):
        value, gene = float(values[at]), genes[at]
        if np.isnan(value):
            counts[gene] -= 1
        else:
            sums[gene] += value
            squares[gene] += value * value
