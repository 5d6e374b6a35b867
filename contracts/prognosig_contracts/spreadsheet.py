"""Writing tables that people open in spreadsheets."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from itertools import chain

_FORMULA_STARTS = "=+-@\t\r"
# Where the comma is the decimal mark, a spreadsheet starts a new cell at each semicolon.
_BEFORE_FORMULA = re.compile(f"(?:^|(?<=;))(?=[{re.escape(_FORMULA_STARTS)}])")


def _as_text(cell: str) -> str:
    return _BEFORE_FORMULA.sub("'", cell) if ";" in cell or cell[:1] in _FORMULA_STARTS else cell


def to_delimited(header: Sequence[str], rows: Iterable[Sequence[object]], delimiter: str = ",") -> str:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe, so that it stays text."""
    out = io.StringIO()
    csv.writer(out, delimiter=delimiter, lineterminator="\n").writerows(
        [_as_text(cell) if isinstance(cell, str) else cell for cell in row] for row in chain([header], rows)
    )
    return out.getvalue()
