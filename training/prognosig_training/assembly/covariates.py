"""Deciding how each clinical covariate is read."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Literal

import numpy as np

from prognosig_contracts.clinical import check_thousands, is_recorded, parse_number, read_categories
from prognosig_contracts.errors import InputError, some
from prognosig_contracts.tables import Cells, Floats
from prognosig_registry.frozen import Covariate
from prognosig_registry.scoring.covariates import encode
from prognosig_training.assembly.roster import Roster

MAX_CATEGORIES = 20
_UNKNOWN_CODES = (-9999, -999, -99, -9, 99, 999, 9999)
Logarithm = Literal["log", "log1p"]


def split_covariate(text: str) -> tuple[str, Logarithm | None]:
    """`log(size)` and `log1p(nodes)` ask for a logarithm."""
    match = re.fullmatch(r"(log|log1p)\((.+)\)", text)
    return (match[2].strip(), "log" if match[1] == "log" else "log1p") if match else (text, None)


def read_covariates(
    roster: Roster, requested: Sequence[str], *, in_model: bool = False
) -> tuple[list[Covariate], Floats]:
    """The covariates, and their terms for each sample with NaN where unknown."""
    covariates = [_describe(roster, *split_covariate(text)) for text in requested]
    blocks = [np.empty((len(roster.rows), 0))]
    for covariate in covariates:
        unknown = [np.nan] * len(covariate.terms)
        blocks.append(
            np.array([encode(covariate, cell, check_range=False) or unknown for cell in roster.cells(covariate.name)])
        )
        if outside := _count_outside(covariate, roster.cells(covariate.name)):
            limits = f"{covariate.lowest:.3g} to {covariate.highest:.3g}"
            roster.remarks.append(f"{outside:,} samples have {covariate.name} outside {limits}. Check their unit.")
            if in_model:
                roster.remarks.append(f"The model is trained on them, but refuses to score such a {covariate.name}.")
        if missing := int(np.isnan(blocks[-1][:, 0]).sum()):
            roster.remarks.append(f"{missing:,} samples lack {covariate.name} and count as average for it.")
    return covariates, np.hstack(blocks)


def _count_outside(covariate: Covariate, cells: Cells) -> int:
    if covariate.levels:
        return 0
    values = np.array([float(cell) for cell in cells if cell and is_recorded(cell)])
    return int(np.count_nonzero((values < covariate.lowest) | (values > covariate.highest)))


def _describe(roster: Roster, column: str, logarithm: Logarithm | None) -> Covariate:
    name, cells = roster.name(column), roster.cells(column)
    categories = read_categories(name, cells)
    if len(categories.levels) < 2:
        raise InputError(f"The covariate '{name}' is empty or the same for every sample. Leave it out.")
    if categories.scale and not logarithm:
        return Covariate(name=name, scale=categories.scale.name, levels=categories.levels)
    recorded = [(sample, cell) for sample, cell in zip(roster.ids, cells, strict=True) if cell and is_recorded(cell)]
    text = [(sample, cell) for sample, cell in recorded if parse_number(cell) is None]
    if not text and (logarithm or categories.levels != ["0", "1"]):
        check_thousands(name, cells)
        return _numeric(name, np.array([float(cell) for _, cell in recorded]), logarithm)
    # Clusters 1, 2, 3 and 4a are categories; ages with one `>89` are numbers with a slip.
    slip = len(categories.levels) > MAX_CATEGORIES or min(Counter(cell for _, cell in text).values(), default=0) < 5
    if logarithm or (len(text) < len(recorded) / 2 and len(categories.levels) > 2 and slip):
        raise InputError(
            f"The covariate '{name}' should hold numbers, but sample {text[0][0]} has '{some([text[0][1]])}'. "
            "Correct it, or leave it empty."
        )
    if len(categories.levels) > MAX_CATEGORIES:
        raise InputError(
            f"The covariate '{name}' has {len(categories.levels):,} categories ({some(categories.levels)}); "
            f"the limit is {MAX_CATEGORIES}. Merge some, or leave it out."
        )
    return Covariate(name=name, levels=categories.levels)


def _numeric(name: str, values: Floats, logarithm: Logarithm | None) -> Covariate:
    if logarithm and (values.min() < 0 or (values.min() == 0 and logarithm == "log")):
        remedy = f"Use log1p({name})" if values.min() == 0 else "Use it without a logarithm"
        raise InputError(f"'{name}' has values with no {logarithm}. {remedy}.")
    coded = np.isin(values, _UNKNOWN_CODES)
    if 0 < coded.sum() < len(values) and _stands_apart(values[coded][0], values[~coded]):
        raise InputError(f"'{name}' has {values[coded][0]:g}, which looks like a code for unknown. Leave those empty.")
    lowest, highest = _supported_range(values)
    if logarithm == "log" and lowest <= 0:
        lowest = values.min() / 100
    return Covariate(name=name, logarithm=logarithm, lowest=lowest, highest=highest)


def _stands_apart(code: float, others: Floats) -> bool:
    return bool(code < 0 <= others.min() or abs(code) > 3 * np.abs(others).max())


def _supported_range(values: Floats) -> tuple[float, float]:
    """Tight enough to catch a wrong unit. Extremes cannot set it, since cohorts hold such slips themselves."""
    low, first, middle, third, high = np.quantile(values, [0.02, 0.25, 0.5, 0.75, 0.98])
    span = values.max() - values.min()
    if len(np.unique(values)) == 2:
        return values.min(), values.max()
    if values.min() >= 0 and low > 0 and low > middle / 8:
        reach = (third / first) ** 2.5
        return min(low / 2.5, first / reach), max(high * 3, third * reach)
    return (0 if values.min() >= 0 else values.min() - span), values.max() + span
