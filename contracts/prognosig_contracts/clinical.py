"""What clinical values mean: event status, stage, T category, grade and plain categories."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from prognosig_contracts.errors import InputError, some, suggest

ScaleName = Literal["stage", "t_category", "n_category", "m_category", "grade", "grade_tier"]

_NOT_RECORDED = re.compile(
    r"\[?(|na|n/a|nan|null|nd|\?|unknown|discrepancy|not (available|reported|evaluated|applicable))]?"
)
_UNKNOWN_CODE = re.compile(r"-1|-?9+")
_YES = frozenset(["1", "true", "yes", "y", "positive", "pos", "p", "+"])
_NO = frozenset(["0", "false", "no", "n", "negative", "neg", "-"])
_EVENT = re.compile(
    r"1|1 ?:.*|t|true|y|yes|event|dead|deceased|died|death|recurred|recurrence|relapsed?|progressed|progression"
    r"|recurred/progressed|metastasis"
)
_CENSORED = re.compile(
    r"0|0 ?:.*|f|false|n|no|censored|alive|living|disease[ -]?free|progression[ -]?free|not recurred"
    r"|no (event|recurrence|relapse|progression|metastasis)"
)


def plain(text: str) -> str:
    """Lower case and single spaces, with `2.0` as `2`."""
    return _whole(" ".join(text.casefold().split()))


def _whole(text: str) -> str:
    number, point, decimals = text.partition(".")
    return number if point and not decimals.strip("0") and number.lstrip("-").isdigit() else text


def is_recorded(text: str | None) -> bool:
    return text is not None and not _NOT_RECORDED.fullmatch(plain(text))


def category_key(text: str) -> str:
    """Equal for spellings of one category, such as `Positive`, `positive`, `TRUE` and `1`."""
    key = plain(text)
    return "1" if key in _YES else "0" if key in _NO else key


def parse_number(text: str) -> float | None:
    try:
        number = float(text)
    except ValueError:
        return None
    return number if math.isfinite(number) and "_" not in text else None


def check_thousands(column: str, cells: Sequence[str | None]) -> None:
    """969 beside 3.586 and 1.204, and never 3.5 or 0.586: those points separate thousands."""
    recorded = [cell for cell in cells if cell]
    pointed = [cell for cell in recorded if "." in cell]
    grouped = len(pointed) >= 3 and all(re.fullmatch(r"[1-9]\d{0,2}\.\d{3}", cell) for cell in pointed)
    if grouped and sum(re.fullmatch(r"\d{3}", cell) is not None for cell in recorded) >= 3:
        raise InputError(
            f"In '{column}', {pointed[0]} could have a decimal point or a thousands separator. "
            "Save the file without thousands separators."
        )


def parse_event(text: str) -> bool | None:
    """True for an event, False for censoring, None for a status that could be either."""
    key = plain(text)
    code, colon, words = key.partition(":")
    if colon and {parse_event(code), parse_event(words)} == {True, False}:
        return None
    return True if _EVENT.fullmatch(key) else False if _CENSORED.fullmatch(key) else None


@dataclass(frozen=True)
class OrdinalScale:
    """A staging or grading system. No value of one system is ever read as a value of another."""

    name: ScaleName
    title: str
    ranks: Mapping[str, float]
    # Each pattern captures a key of `levels`. A bare value such as `2` does not say which system it is from.
    explicit: str
    bare: str
    column_names: str
    levels: Mapping[str, str | None]

    def _key(self, text: str, *, allow_bare: bool) -> str | None:
        spelled = plain(text)
        match = re.fullmatch(self.explicit, spelled) or (allow_bare and re.fullmatch(self.bare, spelled))
        return next(group for group in match.groups() if group) if match else None

    def reads(self, text: str, *, allow_bare: bool = True) -> bool:
        return self._key(text, allow_bare=allow_bare) in self.levels

    def is_substage(self, text: str) -> bool:
        return re.search(r"(?:\d|i|v) ?(?:[a-d]\d?|mic?)$", plain(text)) is not None

    def level(self, text: str) -> str | None:
        """The level of a value that this scale `reads`; None for `Stage X`, `TX` and `GX`."""
        return self.levels[self._key(text, allow_bare=True) or ""]


_ROMAN = {"i": "1", "ii": "2", "iii": "3", "iv": "4"}
_STAGES = {"0": "0", "1": "I", "2": "II", "3": "III", "4": "IV"}
_STAGE = r"(iv|i{1,3}|[0-4x]) ?(?:[abc][1-3]?|is|s|nos)?"
_GRADE = r"(iv|i{1,3}|[1-4x])"
_DIFFERENTIATION = {"well": "1", "moderately": "2", "intermediate": "2", "poorly": "3", "un": "4"}


def _tnm_names(letter: str) -> str:
    named_for_it = rf"(?:^|[^a-z])[cp]?{letter}[^a-z]?(?:stage|category)"
    return rf"{named_for_it}|(?:ajcc|patholog|clinical|tnm|stage).*[^a-z][cp]?{letter}$|^[cp]{letter}$"


SCALES: Mapping[ScaleName, OrdinalScale] = {
    scale.name: scale
    for scale in (
        OrdinalScale(
            name="t_category",
            title="T category",
            ranks={"T0": 0, "Ta": 0, "Tis": 0, "T1": 1, "T2": 2, "T3": 3, "T4": 4},
            explicit=r"[ycpr]{0,2}t(is|a|[0-4x]) ?(?:[a-d][12]?|mic?)?(?: ?\(.*\))?",
            bare=r"([0-4x])[a-d]?",
            column_names=_tnm_names("t"),
            levels={key: f"T{key}" for key in ("0", "a", "is", "1", "2", "3", "4")} | {"x": None},
        ),
        OrdinalScale(
            name="n_category",
            title="N category",
            ranks={f"N{rank}": rank for rank in range(4)},
            explicit=r"[ycpr]{0,2}n([0-3x]) ?(?:[a-c]|mi)?(?: ?\(.*\))?",
            bare=r"([0-3x])[a-c]?",
            column_names=_tnm_names("n"),
            levels={key: f"N{key}" for key in "0123"} | {"x": None},
        ),
        OrdinalScale(
            name="m_category",
            title="M category",
            ranks={"M0": 0, "M1": 1},
            explicit=r"[ycpr]{0,2}m([01x]) ?[a-d]?(?: ?\(.*\))?",
            bare=r"([01x])[a-d]?",
            column_names=_tnm_names("m"),
            levels={"0": "M0", "1": "M1", "x": None},
        ),
        OrdinalScale(
            name="stage",
            title="AJCC stage",
            ranks={level: int(rank) for rank, level in _STAGES.items()},
            explicit=rf"stage[ _]?{_STAGE}",
            bare=_STAGE,
            column_names=rf"^(?!.*(?:{_tnm_names('[tnm]')})).*(?:stage|ajcc)",
            levels=_STAGES | {roman: _STAGES[rank] for roman, rank in _ROMAN.items()} | {"x": None},
        ),
        OrdinalScale(
            name="grade",
            title="grade",
            ranks={rank: int(rank) for rank in "1234"},
            explicit=rf"g(?:rade)? ?{_GRADE}|(well|moderately|intermediate|poorly|un)[ -]?diff(?:erentiated)?",
            bare=rf"{_GRADE}|(intermediate)",
            column_names=r"grade|differentiation",
            levels={rank: rank for rank in "1234"} | _ROMAN | _DIFFERENTIATION | {"x": None},
        ),
        OrdinalScale(
            name="grade_tier",
            title="low or high grade",
            ranks={"low": 1, "intermediate": 2, "high": 3},
            explicit=r"(low|intermediate|high)[ -]grade",
            bare=r"(low|intermediate|high)",
            column_names=r"grade",
            levels={tier: tier for tier in ("low", "intermediate", "high")},
        ),
    )
}


def _detect_scale(column: str, counts: Counter[str]) -> OrdinalScale | None:
    """The staging or grading system that a column is written in, if any."""
    unread = {}
    for scale in SCALES.values():
        # Spelled-out values settle it: `Stage II` is a stage even in a column called `t`.
        spelled_out = sum(count for value, count in counts.items() if scale.reads(value, allow_bare=False))
        named = re.search(scale.column_names, column.casefold()) is not None
        strays = [value for value in counts if not scale.reads(value, allow_bare=named or spelled_out > 0)]
        if counts and not strays:
            return scale
        mostly = 2 * sum(counts[value] for value in strays) < counts.total()
        # Other numbers, such as Gleason's 5, mean another system; text or a code such as 9 means a slip.
        slips = all(parse_number(value) is None or _UNKNOWN_CODE.fullmatch(plain(value)) for value in strays)
        if named and (spelled_out * 4 >= counts.total() > 0 or (mostly and slips)):
            unread[scale.title] = strays
    for title, strays in unread.items():
        raise InputError(
            f"Column '{column}' holds {title}, but {some(strays)} cannot be read as {title}. Correct or empty those "
            f"values, or leave them out with --where '{column}!=VALUE'."
        )
    return None


@dataclass(frozen=True)
class Categories:
    """A column read as categories, each under one spelling. `levels` is in the scale's order, else sorted."""

    values: list[str | None]
    levels: list[str]
    scale: OrdinalScale | None

    def find(self, text: str) -> str | None:
        """The level that a user means by `text`."""
        if self.scale and self.scale.reads(text):
            return level if (level := self.scale.level(text)) in self.levels else None
        return next((level for level in self.levels if category_key(level) == category_key(text)), None)


def read_categories(column: str, cells: Sequence[str | None], *, staged: bool = True) -> Categories:
    """With `staged`, substages merge (`Stage IIB` is `II`). Otherwise a category takes its commonest spelling."""
    counts = Counter({cell: count for cell, count in Counter(cells).items() if cell is not None and is_recorded(cell)})
    scale = _detect_scale(column, counts) if staged else None
    if scale:
        names = {text: scale.level(text) for text in counts}
        levels = [level for level in scale.ranks if level in names.values()]
    else:
        commonest: dict[str, str] = {}
        for text in sorted(counts, key=lambda text: (-counts[text], text)):
            commonest.setdefault(category_key(text), _whole(" ".join(text.split())))
        names = {text: commonest[category_key(text)] for text in counts}
        levels = [commonest[key] for key in sorted(commonest, key=lambda key: (parse_number(key) or 0, key))]
    return Categories([None if cell is None else names.get(cell) for cell in cells], levels, scale)


def find_column(name: str, columns: Iterable[str], source: str) -> str:
    """The column spelled `name`, or else the only one that differs from it just in case."""
    listed = list(columns)
    alike = [column for column in listed if column.casefold() == name.strip().casefold()]
    if name in listed or len(alike) == 1:
        return name if name in listed else alike[0]
    raise InputError(f"There is no column '{name}' in {source}. {suggest(name, listed)}")
