"""Whether a cell resembles any trained class, judged on a wide set of genes rather than on the learner's panel."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from prognosig_contracts.predictions import Note
from prognosig_contracts.tables import Flags, Floats
from prognosig_registry.frozen import Novelty
from prognosig_registry.scoring.gaussian import by_measured_genes
from prognosig_registry.scoring.notes import Ledger

_LEAST_MEASURED = 0.5
# Likeness is relative to the correlation, which must not blow it up.
_SMALLEST_DIVISOR = 0.1
_OTHER_PROTOCOL = Note(
    code="other_protocol",
    message="Its most abundant genes are in other proportions than in the training cells, as with another protocol "
    "or depth, or a damaged cell. The accuracy on the card may not hold for it.",
)


@dataclass(frozen=True)
class Similarities:
    """`correlation` and `likeness` have a column for each class. `agreement` is over the abundant genes alone."""

    correlation: Floats
    likeness: Floats
    agreement: Floats

    def standing(self, least_likeness: Floats, least_correlation: Floats) -> Floats:
        """Over 1 where a cell meets both of a class's limits."""
        return np.minimum(self.likeness / least_likeness, self.correlation / least_correlation)


class Resemblance:
    """Compares cells with the classes' mean profiles.

    Any two cells correlate, through the genes that all cells share. Likeness is the correlation that remains without
    that common profile, over the plain correlation: shallow sequencing lowers both, and so hardly moves their ratio.
    """

    def __init__(self, centroids: Floats, abundant: int) -> None:
        centred = _centred(centroids)
        common = _unit(centred.mean(axis=0, keepdims=True))
        distinctive = _unit(centred - centred @ common.T @ common)
        self._directions = np.vstack([np.ones_like(common), common, _unit(centred), distinctive]).T
        self._abundant = _unit(_centred(centroids[:, :abundant])).T

    def __call__(self, values: Floats) -> Similarities:
        along = values @ self._directions
        whole = np.vecdot(values, values) - along[:, 0] ** 2 / values.shape[1]
        lengths = np.sqrt(np.maximum([whole, whole - along[:, 1] ** 2], 1e-12))[:, :, None]
        correlation, remaining = np.hsplit(along[:, 2:], 2) / lengths
        agreement = _unit(_centred(values[:, : len(self._abundant)])) @ self._abundant
        return Similarities(correlation, remaining / np.maximum(correlation, _SMALLEST_DIVISOR), agreement.max(axis=1))


def _centred(rows: Floats) -> Floats:
    return rows - rows.sum(axis=1, keepdims=True) / max(rows.shape[1], 1)


def _unit(rows: Floats) -> Floats:
    return rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-9)


class NoveltyChecker:
    def __init__(self, novelty: Novelty) -> None:
        self._novelty, self._centroids = novelty, np.array(novelty.centroids)
        self._limits = np.array(novelty.least_likeness), np.array(novelty.least_correlation)
        self._resemblance = lru_cache(maxsize=8)(self._among)

    def check(self, wide: Floats, found: Flags, ledger: Ledger) -> None:
        """`wide` has a column for each gene that was `found`."""
        for mask, rows in by_measured_genes(wide):
            columns, measured = np.frombuffer(mask, dtype=bool), found.copy()
            measured[found] = columns
            if measured.mean() < _LEAST_MEASURED:
                note = self._unchecked(int(measured.sum()))
                for row in rows:
                    ledger.remark(row, note)
                continue
            values = wide if len(rows) == len(wide) and columns.all() else wide[np.ix_(rows, columns)]
            # An absurd value overflows, and its cell then resembles nothing.
            with np.errstate(over="ignore", invalid="ignore"):
                similar = self._resemblance(measured.tobytes())(values)
                unknown = ~(similar.standing(*self._limits) >= 1).any(axis=1)
            for row, nearest in zip(rows[unknown].tolist(), similar.correlation[unknown].argmax(axis=1), strict=True):
                ledger.unknown.append(row)
                ledger.remark(row, self._unlike(nearest))
            if measured[: self._novelty.abundant].mean() >= _LEAST_MEASURED:
                for row in rows[~unknown & (similar.agreement < self._novelty.least_agreement)]:
                    ledger.remark(row, _OTHER_PROTOCOL)

    def _among(self, mask: bytes) -> Resemblance:
        measured = np.frombuffer(mask, dtype=bool)
        return Resemblance(self._centroids[:, measured], int(measured[: self._novelty.abundant].sum()))

    def _unlike(self, nearest: int) -> Note:
        message = (
            f"It resembles no trained class; the nearest is {self._novelty.classes[nearest]}. It may be of another "
            "type, a doublet or damaged. Its probabilities only say which class it would be if it were one of them."
        )
        return Note(code="unknown_cell", message=message)

    def _unchecked(self, measured: int) -> Note:
        message = (
            f"It has {measured:,} of the {len(self._novelty.genes):,} genes that tell an unknown cell, so it gets a "
            "label whether or not it resembles a trained class. Send all the genes that were measured."
        )
        return Note(code="imputed_genes", message=message)
