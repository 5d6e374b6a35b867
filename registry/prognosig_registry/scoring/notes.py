"""What there is to say about each sample of a batch."""

from typing import SupportsIndex

import numpy as np

from prognosig_contracts.predictions import Note
from prognosig_contracts.tables import Flags


class Ledger:
    """A sample's first refusal is the one reported, since later checks see its consequences."""

    def __init__(self) -> None:
        self.refusals: dict[int, Note] = {}
        self.remarks: dict[int, list[Note]] = {}
        # Cells that resemble no trained class.
        self.unknown: list[int] = []

    def refuse(self, row: SupportsIndex, note: Note) -> None:
        self.refusals.setdefault(int(row), note)

    def refuse_all(self, rows: Flags, note: Note) -> None:
        for row in np.flatnonzero(rows):
            self.refuse(row, note)

    def remark(self, row: SupportsIndex, note: Note) -> None:
        self.remarks.setdefault(int(row), []).append(note)
