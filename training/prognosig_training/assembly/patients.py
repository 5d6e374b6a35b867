"""Which samples come from one patient, and so must stay on one side of every split."""

import hashlib
from collections.abc import Sequence
from itertools import product

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from prognosig_contracts.barcodes import join_key, patient_of
from prognosig_contracts.files.columns import PATIENT, is_named
from prognosig_contracts.tables import DenseOrSparse, Ints
from prognosig_training.assembly.roster import Roster

NO_GROUP = "none"
_WHO = ("patient", "donor", "subject", "individual", "participant", "case")
_SUFFIXES = ("", *map("".join, product(("", "_", ".", " "), ("id", "no", "number", "name"))))
# Looked for, in any case, among the columns of an expression table too.
PATIENT_COLUMNS = tuple(name for name in map("".join, product(_WHO, _SUFFIXES)) if is_named(name, PATIENT))
_FEWEST_GENES_TO_MATCH = 20


def patient_column(group: str | None, roster: Roster) -> str | None:
    """The column that was named, or else one whose name says that it holds patients."""
    if group is not None:
        return None if group.casefold() == NO_GROUP else roster.name(group)
    return next((column for column in roster.columns if is_named(column, PATIENT)), None)


def number_patients(roster: Roster, column: str | None, values: DenseOrSparse) -> Ints:
    """Samples are linked by the column, by a TCGA barcode, or by having the very same expression values."""
    samples = len(roster.rows)
    named = roster.cells(column) if column else [None] * samples
    links: list[list[object]] = [[name and join_key(name) for name in named], [patient_of(one) for one in roster.ids]]
    if isinstance(values, np.ndarray) and values.shape[1] >= _FEWEST_GENES_TO_MATCH:
        links.append([hashlib.sha256(row.tobytes()).digest() for row in values])
        if copies := samples - len(set(links[-1])):
            roster.remarks.append(f"{copies:,} samples repeat another's values exactly and share its folds.")
    return linked(links)


def linked(links: Sequence[Sequence[object]]) -> Ints:
    """A group number for each sample. Each of `links` gives every sample a key or None, and equal keys join."""
    samples, ends = len(links[0]), []
    for keys in links:
        first: dict[object, int] = {}
        ends += [row if key is None else first.setdefault(key, row) for row, key in enumerate(keys)]
    graph = coo_array((np.ones(len(ends)), (np.tile(np.arange(samples), len(links)), ends)), shape=(samples, samples))
    return connected_components(graph, directed=False)[1].astype(np.intp)
