"""Lining a matrix's columns up with a list of genes.

Columns that name the same gene collapse to their maximum in each sample: the rule looks at no other
sample, and gives the same answer before and after a log transform.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from prognosig_contracts.genes import Naming, name_features
from prognosig_contracts.tables import DenseOrSparse, Floats, Matrix


def dense(values: DenseOrSparse) -> Floats:
    return np.asarray(values if isinstance(values, np.ndarray) else values.toarray(), dtype=np.float64)


class Gather:
    """Picks genes out of a matrix, given the columns that hold each one."""

    def __init__(self, positions: Sequence[Sequence[int]]) -> None:
        self.found = np.array([bool(columns) for columns in positions], dtype=bool)
        held = [columns for columns in positions if columns]
        self._first = np.array([columns[0] for columns in held], dtype=np.intp)
        self._distinct = len(set(self._first.tolist())) == len(self._first)
        self._repeated = [(gene, list(columns)) for gene, columns in enumerate(held) if len(columns) > 1]

    def present(self, values: DenseOrSparse) -> DenseOrSparse:
        """One column for each gene that was found. A sparse matrix stays sparse."""
        if isinstance(values, np.ndarray):
            picked = values.take(self._first, axis=1)
            for gene, columns in self._repeated:
                picked[:, gene] = np.fmax.reduce(values[:, columns], axis=1)
            return picked
        picked = values[:, self._first]
        if not self._repeated:
            return picked
        from scipy import sparse

        by_column = values.tocsc()
        maxima = [by_column[:, columns].nanmax(axis=1).reshape(-1, 1) for _, columns in self._repeated]
        order = np.arange(len(self._first))
        order[[gene for gene, _ in self._repeated]] = len(order) + np.arange(len(maxima))
        return sparse.csr_array(sparse.hstack([picked, *maxima], format="csr")[:, order])

    def all(self, values: DenseOrSparse) -> Floats:
        """One dense column for every gene, NaN where it was not found."""
        if self._distinct and not isinstance(values, np.ndarray):
            return self._scattered(values)
        present = dense(self.present(values))
        if len(self._first) == len(self.found):
            return present
        filled = np.full((len(present), len(self.found)), np.nan)
        filled[:, self.found] = present
        return filled

    def _scattered(self, values: DenseOrSparse) -> Floats:
        """Sending the unwanted columns to a spare one is several times faster than picking the others."""
        genes, places = len(self.found), np.flatnonzero(self.found)
        place_of = np.full(values.shape[1], genes, values.indices.dtype)
        place_of[self._first] = places
        moved = (values.data.astype(np.float64), place_of.take(values.indices), values.indptr)
        filled = type(values)(moved, shape=(values.shape[0], genes + 1)).toarray()[:, :genes]
        filled[:, np.flatnonzero(~self.found)] = np.nan
        for gene, columns in self._repeated:
            filled[:, places[gene]] = np.fmax.reduce(dense(values[:, columns]), axis=1)
        return filled

    def sums(self, values: DenseOrSparse) -> Floats | None:
        """Each sample's total over the genes, without copying them. None unless the values are sparse and complete."""
        if isinstance(values, np.ndarray) or self._repeated:
            return None
        totals = values @ np.bincount(self._first, minlength=values.shape[1]).astype(float)
        return None if np.isnan(totals).any() else totals


def with_approved_names(matrix: Matrix) -> tuple[Matrix, Naming]:
    """The matrix with one column a gene, under its approved symbol, in the order of the names."""
    naming = name_features(matrix.features)
    positions: dict[str, list[int]] = {}
    for position, name in enumerate(naming.names):
        positions.setdefault(name, []).append(position)
    names = sorted(positions)
    values = Gather([positions[name] for name in names]).present(matrix.values)
    source_names = {new: old for old, new in naming.renamed.items()}
    return replace(matrix, features=names, values=values, source_names=source_names), naming
