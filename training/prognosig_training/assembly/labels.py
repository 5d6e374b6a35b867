"""Reading class labels, and merging their levels."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from prognosig_contracts.clinical import Categories, parse_number, read_categories
from prognosig_contracts.errors import InputError, some
from prognosig_contracts.tables import Ints
from prognosig_training.assembly.roster import Roster
from prognosig_training.cohort import Labels

MIN_CLASS_SIZE = 5
MAX_CLASSES = 200


class Classes:
    """Drops the samples without a usable label when made; `read` gives it for those that remain."""

    def __init__(
        self, roster: Roster, column: str, levels: Sequence[str], *, staged: bool, ordered: bool | None
    ) -> None:
        self._roster, self._column = roster, roster.name(column)
        categories = read_categories(self._column, roster.cells(column), staged=staged)
        self._ordered = categories.scale is not None if ordered is None else ordered
        numbered = all(parse_number(level) is not None for level in categories.levels)
        if ordered and len(categories.levels) > 2 and not (levels or categories.scale or numbered):
            raise InputError(f"Give the order of {some(categories.levels, 20)} with --levels, lowest first.")
        merged = _merged(categories, levels, self._column) if levels else {level: level for level in categories.levels}
        self._names = list(dict.fromkeys(merged.values()))
        self._by_row = {row: merged.get(value or "") for row, value in zip(roster.rows, categories.values, strict=True)}
        roster.keep(categories.values, f"no usable value for {self._column}")
        roster.keep(self.labels, f"{self._column} is not among --levels")

    @property
    def labels(self) -> list[str | None]:
        return [self._by_row[row] for row in self._roster.rows]

    def drop_rare(self) -> None:
        counts = Counter(self.labels)
        common = [name for name in self._names if counts[name] >= MIN_CLASS_SIZE]
        if len(common) < 2 or len(counts) > MAX_CLASSES:
            found = some(f"{name} ({count:,})" for name, count in counts.most_common())
            size = "only one class" if len(counts) == 1 else f"{len(counts):,} classes"
            raise InputError(
                f"'{self._column}' has {size}: {found}. A classifier needs 2 to {MAX_CLASSES} classes of at least "
                f"{MIN_CLASS_SIZE} samples. Check the column and --where, or merge classes with --levels."
            )
        for name in self._names:
            if name not in common:
                reason = f"class {name} has fewer than {MIN_CLASS_SIZE} samples (--levels can merge it)"
                self._roster.keep([label != name for label in self.labels], reason)
        self._names = common

    def read(self, patients: Ints) -> Labels:
        codes = {name: code for code, name in enumerate(self._names)}
        values = np.array([codes[label or ""] for label in self.labels], dtype=np.intp)
        return Labels(values, self._names, self._ordered, patients)


def _merged(categories: Categories, entries: Sequence[str], column: str) -> dict[str, str]:
    """The class of each level, from entries such as `3`, `1+2`, `I-III`, `immune=Bcell+Tcell` or `other=*`."""
    classes: list[tuple[str, list[str]]] = []
    rest: list[str] | None = None
    for entry in entries:
        name, _, spelled = entry.rpartition("=") if categories.find(entry) is None else ("", "", entry)
        members = _members(categories, spelled)
        if not members and spelled.strip() == "*" and rest is None:
            rest = []
            classes.append((name.strip() or "other", rest))
            continue
        if not members:
            raise InputError(
                f"In --levels, '{entry}' is not a level of '{column}', nor levels joined by + (or a range such as "
                f"I-II). Its levels are: {some(categories.levels, 20)}."
            )
        classes.append((name.strip() or _class_name(categories, members), members))
    listed = Counter(level for _, members in classes for level in members)
    if repeated := [level for level, count in listed.items() if count > 1]:
        raise InputError(f"--levels names {some(repeated)} twice. Put each level in one class.")
    if rest is not None:
        rest += [level for level in categories.levels if level not in listed]
        classes = [named for named in classes if named[1]]
    if categories.scale:
        classes.sort(key=lambda named: categories.levels.index(named[1][0]))
    return {level: name for name, members in classes for level in members}


def _members(categories: Categories, text: str) -> list[str] | None:
    """Levels may hold + and - themselves, as `ER+` does, so each sign is tried as the joint."""
    scale = categories.scale
    if scale and scale.reads(text) and scale.is_substage(text):
        return None
    if (level := categories.find(text)) is not None:
        return [level]
    for at, sign in enumerate(text):
        if sign in "+-" and (first := categories.find(text[:at])) and (rest := _members(categories, text[at + 1 :])):
            if sign == "+":
                return [first, *rest]
            if between := categories.levels[categories.levels.index(first) : categories.levels.index(rest[0])]:
                return [*between, *rest]
    return None


def _class_name(categories: Categories, members: Sequence[str]) -> str:
    positions = sorted(categories.levels.index(level) for level in members)
    if categories.scale and len(members) > 1 and positions[-1] - positions[0] == len(members) - 1:
        return f"{categories.levels[positions[0]]}-{categories.levels[positions[-1]]}"
    return "+".join(members)
