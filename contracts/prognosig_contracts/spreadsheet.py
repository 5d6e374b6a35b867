"""Writing tables that people open in spreadsheets."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from itertools import chain

_FORMULA_STARTS = "=+-@\t\r"
# Where the comma is the decimal mark, a spreadsheet starts a new cell at each semicolon.
_BEFORE_FORMULA = re.compile(f"(?:^|(?<=;))(?=[{re.escape(_FORMULA_STARTS)}])")


def kept_as_text(cell: object) -> object:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    if isinstance(cell, str) and (";" in cell or cell[:1] in _FORMULA_STARTS):
        return _BEFORE_FORMULA.sub("'", cell)
    return cell


def to_delimited(header: Sequence[str], rows: Iterable[Sequence[object]], delimiter: str = ",") -> str:
    return delimited_rows((map(kept_as_text, row) for row in chain([header], rows)), delimiter)


def delimited_rows(rows: Iterable[Iterable[object]], delimiter: str) -> str:
    """Each cell that holds a user's text must have been through `kept_as_text`."""
    out = io.StringIO()
    csv.writer(out, delimiter=delimiter, lineterminator="\n").writerows(rows)
    return out.getvalue()
