"""Which samples are still in the cohort, and why each of the others is not."""

import copy
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Self

import numpy as np

from prognosig_contracts.barcodes import is_normal, join_key, patient_of
from prognosig_contracts.clinical import find_column, plain, read_categories
from prognosig_contracts.errors import InputError, some
from prognosig_contracts.tables import Cells, Flags, Matrix


class Roster:
    """`rows` index the expression matrix, in the order of the ids, so that a file's own order changes nothing."""

    def __init__(self, samples: Sequence[str], columns: Mapping[str, Cells], source: str) -> None:
        self._samples, self.columns, self._source = samples, columns, source
        self.rows = sorted(range(len(samples)), key=lambda row: (join_key(samples[row]), samples[row]))
        self.dropped: dict[str, int] = {}
        self.remarks: list[str] = []

    @property
    def ids(self) -> list[str]:
        return [self._samples[row] for row in self.rows]

    def copy(self) -> Self:
        other = copy.copy(self)
        other.dropped, other.remarks = dict(self.dropped), list(self.remarks)
        return other

    def name(self, column: str) -> str:
        return find_column(column, self.columns, self._source)

    def cells(self, column: str) -> list[str | None]:
        cells = self.columns[self.name(column)]
        return [cells[row] for row in self.rows]

    def keep(self, kept: Iterable[object], reason: str) -> None:
        """Drops the samples whose entry in `kept` is false; `reason` describes those."""
        rows = [row for row, stays in zip(self.rows, kept, strict=True) if stays]
        if len(rows) < len(self.rows):
            self.dropped[reason] = self.dropped.get(reason, 0) + len(self.rows) - len(rows)
        self.rows = rows
        if not rows:
            reasons = "; ".join(f"{count:,} {reason}" for reason, count in self.dropped.items())
            raise InputError(f"No sample is left: {reasons}. Check the columns and conditions you named.")


def drop_unmeasured(roster: Roster, matrix: Matrix) -> None:
    values = matrix.values
    if isinstance(values, np.ndarray):
        roster.keep(
            (np.isnan(values).mean(axis=1) <= 0.5)[roster.rows], "over half of its expression values are missing"
        )
    if values.shape[1] >= 10:
        roster.keep(((abs(values) > 0).sum(axis=1) > 0)[roster.rows], "every expression value is zero")


def split_condition(condition: str) -> tuple[str, bool, str]:
    """The column, whether it must equal the value, and the value."""
    match = re.fullmatch(r"([^=]*?[^=<>!])(!=|==?)(.+)", condition)
    if not match:
        raise InputError(f"Cannot read the condition '{condition}'. Write COL=VALUE, COL=A,B or COL!=VALUE.")
    return match[1].strip(), match[2] != "!=", match[3].strip()


def matching(roster: Roster, condition: str, *, staged: bool) -> Flags:
    column, equal, text = split_condition(condition)
    cells = roster.cells(column)
    spelled = {plain(cell) for cell in cells if cell is not None}
    # A column with stray values cannot be read as stages, and excluding them is what a condition is for.
    try:
        categories = read_categories(roster.name(column), cells, staged=staged)
    except InputError:
        categories = read_categories(column, cells, staged=False)
    matched = np.zeros(len(cells), dtype=bool)
    for wanted in [text] if plain(text) in spelled else text.split(","):
        level = categories.find(wanted)
        # `II` and `Stage II` take in IIA and IIB; `Stage IIA` does not take in IIB.
        if level is not None and not (categories.scale and categories.scale.is_substage(wanted)):
            matched |= [value == level for value in categories.values]
        elif plain(wanted) in spelled:
            matched |= [cell is not None and plain(cell) == plain(wanted) for cell in cells]
        else:
            raise InputError(f"No row has {column}={wanted}. Its values are: {some(categories.levels, 20)}.")
    return matched == equal


def keep_one_tumour_each(roster: Roster, labels: Cells | None) -> None:
    """Among TCGA barcodes, keeps each patient's first tumour: the lowest sample type, then vial and aliquot.

    Normals are kept, one a patient, only when they are all there is or when the label tells them from tumours.
    """

    normal = [is_normal(sample) for sample in roster.ids]
    if any(normal) and not all(normal):
        by_kind: dict[bool, set[str | None]] = {True: set(), False: set()}
        for kind, label in zip(normal, labels or [None] * len(normal), strict=True):
            by_kind[kind].add(label)
        if by_kind[True] & by_kind[False]:
            roster.keep((not kind for kind in normal), "normal tissue or control, by TCGA barcode")
    first: dict[tuple[str, bool], str] = {}
    roster.keep(
        [
            first.setdefault((patient_of(sample) or sample, is_normal(sample)), sample) == sample
            for sample in roster.ids
        ],
        "a further sample or aliquot of the same TCGA patient",
    )
