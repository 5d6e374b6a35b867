"""What one cell means: missing, a number in some locale, or text."""

import math
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import datetime, time
from typing import Any, Literal

DecimalMark = Literal[".", ","] | None

MISSING = frozenset(
    {"", "na", "n/a", "n.a.", "#n/a", "<na>", "nan", "null", "nat", ".", "--", "---", "'--", "?"}
    | {"#div/0!", "#value!", "#num!", "#ref!", "#name?", "#null!"}
    | {"[not available]", "[not applicable]", "[not evaluated]", "[not reported]", "[unknown]"}
    | {"[discrepancy]", "[pending]", "[completed]"}
)
# Each can be a category, as in "ER: -", but never a number.
_NO_NUMBER = MISSING | {"none", "-", "\N{EN DASH}", "\N{EM DASH}", "missing"}
_SPACES = " '\N{RIGHT SINGLE QUOTATION MARK}"
_SIMPLE = re.compile(r"-?[0-9]+(?:\.[0-9]+)?")
_POINTED_THOUSANDS = re.compile(r"[1-9][0-9]{0,2}\.[0-9]{3}")
_NUMBER = {
    mark: re.compile(
        rf"[-+]?(?:[0-9]+|[1-9][0-9]{{0,2}}(?:[{group}{_SPACES}][0-9]{{3}})+|(?=[{mark}][0-9]))"
        rf"(?:[{mark}][0-9]*)?(?:[eE][-+]?[0-9]+)?"
    )
    for mark, group in (".,", ",.")
}
_PLAIN = {".": str.maketrans("", "", f",{_SPACES}"), ",": str.maketrans(",", ".", f".{_SPACES}")}


def as_text(value: object) -> str:
    """A typed value as a person would write it."""
    if isinstance(value, float):
        return "" if math.isnan(value) else repr(float(value)).removesuffix(".0")
    if isinstance(value, datetime) and value.time() == time.min:
        value = value.date()
    if isinstance(value, bytes):
        value = value.decode(errors="replace")
    return "" if value is None else plain_spaces(str(value)).strip()


def as_texts(values: list[Any]) -> list[str]:
    """`as_text` of each, which for plain ASCII is only to strip it."""
    with suppress(TypeError):
        if "".join(values).isascii():
            return list(map(str.strip, values))
    return list(map(as_text, values))


def plain_spaces(text: str) -> str:
    """Without the no-break and zero-width spaces that come with pasting."""
    if text.isascii():
        return text
    return re.sub("[\u00a0\u2009\u202f]", " ", re.sub("[\u200b\u200e\u200f\u2060\ufeff]", "", text))


def is_blank(text: str) -> bool:
    return text.lower() in _NO_NUMBER


def is_number(text: str) -> bool:
    return bool(_SIMPLE.fullmatch(text) or _readings(text))


def decimal_mark(cells: Iterable[str], default: DecimalMark = None) -> DecimalMark:
    """The mark of the cells that can be read in only one way; None if they disagree."""
    marks: set[DecimalMark] = set()
    for cell in cells:
        if "," in cell or ("." in cell and "." not in marks):
            readings = _readings(cell)
            if len(readings) == 1:
                marks.add("." if "." in readings else ",")
    return default if not marks else marks.pop() if len(marks) == 1 else None


def may_group_thousands(cells: Sequence[str]) -> str | None:
    """A cell like 1.200, if it stands among whole numbers."""
    pointed = next(filter(_POINTED_THOUSANDS.fullmatch, cells), None)
    return pointed if any(cell.isdigit() and cell != "0" for cell in cells) else None


def to_number(text: str, mark: DecimalMark) -> float:
    """Raises ValueError with the fault and its remedy."""
    if mark != "," and _SIMPLE.fullmatch(text):
        return float(text)
    if is_blank(text):
        return math.nan
    if (plain := _plain(text, mark)) is not None:
        return float(plain)
    if re.fullmatch("[-+]?inf(inity)?", text.lower()):
        return float(text)
    if not is_number(text):
        raise ValueError("which is not a number. Correct it, or leave the cell empty if it is missing")
    if mark:
        raise ValueError(f"but other cells have '{mark}' as their decimal mark. Use one mark throughout")
    raise ValueError("which could have a decimal comma or a thousands separator. Write 1234 or 1.234")


def tidy(cells: Sequence[str], mark: DecimalMark = None) -> list[str | None]:
    """A column with None for missing values and, if it holds numbers, 2.5 for 2,5 and 3 for 3.0."""
    present = {cell for cell in set(cells) if cell.lower() not in MISSING}
    numbers = [cell for cell in present if is_number(cell)]
    tidied = {cell: cell for cell in present}
    if 2 * len(numbers) >= len(present):
        mark = decimal_mark(numbers, mark)
        tidied |= {cell: (_plain(cell, mark) or cell).removesuffix(".0") or "0" for cell in numbers}
    return [tidied.get(cell) for cell in cells]


def _readings(text: str) -> dict[str, str]:
    """The number in plain form, under each decimal mark that fits the text."""
    text = text.replace("\N{MINUS SIGN}", "-")
    return {mark: text.translate(_PLAIN[mark]) for mark in ".," if _NUMBER[mark].fullmatch(text)}


def _plain(text: str, mark: DecimalMark) -> str | None:
    readings = _readings(text)
    if mark or len(readings) != 2:
        return readings.get(mark) if mark else next(iter(readings.values()), None)
    # With nothing else to go by, 1.234 is a decimal, and 1,234 cannot be told.
    return None if "," in text else readings["."]
