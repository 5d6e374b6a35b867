"""The tables that take a reader from a sample's values to the model's answer."""

import csv
import io
from dataclasses import dataclass

import numpy as np

from prognosig_contracts.clinical import SCALES
from prognosig_registry.bundle import Bundle
from prognosig_registry.frozen import Covariate, RiskHead
from prognosig_registry.scoring.probabilities import EventFree

_TITLES = {"mean": "Mean", "lowest": "Lowest", "highest": "Highest", "coefficient": "Coefficient"}
_TITLES |= {"hazard_ratio": "Hazard ratio", "standard_error": "Standard error", "p_value": "p"}
_MOST_CLASSES, _MOST_CELLS, _LOOK_UP_ROWS = 10, 25_000, 7


@dataclass(frozen=True)
class Coefficients:
    """A row is a term, its figures, and the share of the folds that chose it. `whole`: nothing is left off."""

    header: list[str]
    rows: list[tuple[str, list[str], float | None]]
    linear: bool
    whole: bool


def coefficients(bundle: Bundle, gene_table: bytes) -> Coefficients:
    header, *records = csv.reader(io.StringIO(gene_table.decode(), newline=""))
    weights = [name for name in header if name.startswith("coefficient")]
    titles = {name: _TITLES[name] for name in header if name in _TITLES}
    if 1 < len(weights) <= _MOST_CLASSES:
        titles |= {name: f"Coefficient, {name.removeprefix('coefficient_')}" for name in weights}
    columns, selection = [header.index(name) for name in titles], bundle.card.evidence.selection
    rows = []
    for record in records[: _MOST_CELLS // (len(columns) + 2)]:
        # The file has an apostrophe before a name that a spreadsheet would run.
        name = record[0][1:] if record[0].startswith("'") and record[0] not in selection else record[0]
        figures = [_figure(record[at], 2 if header[at] == "p_value" else 5) for at in columns]
        rows.append((name, figures, selection.get(name)))
    whole = len(rows) == len(records) and len(weights) <= _MOST_CLASSES
    return Coefficients(list(titles.values()), rows, bool(weights), whole)


def _figure(text: str, digits: int) -> str:
    return text and f"{float(text):.{digits}g}".replace("inf", "\N{INFINITY}")


def coding(covariate: Covariate) -> str:
    """Empty for a plain number."""
    if covariate.scale:
        ranks = SCALES[covariate.scale].ranks
        return f"{covariate.name} counts " + ", ".join(f"{level} as {ranks[level]:g}" for level in covariate.levels)
    if covariate.logarithm:
        return f"{covariate.terms[0]} is the natural log of {covariate.name}{' + 1' * (covariate.logarithm != 'log')}"
    if covariate.terms != [covariate.name]:
        return f"each {covariate.name}= term is 1 at that level and otherwise 0, so {covariate.levels[0]} has all 0"
    return ""


def baselines(head: RiskHead, stratum: Covariate | None) -> list[tuple[str, list[float]]]:
    """Cumulative hazards at a score of 0, by horizon."""
    named = [("H(t)", head.horizons)]
    if stratum and head.strata:
        named = [
            (f"H(t), {stratum.name} = {level}", own) for level, own in zip(stratum.levels, head.strata, strict=True)
        ]
    named += [("G(t), the competing event", head.competing.horizons)] if head.competing else []
    return [(name, np.exp([one.log_hazard for one in own]).tolist()) for name, own in named]


def look_up(bundle: Bundle, head: RiskHead) -> list[tuple[str, float, list[float]]]:
    """By stratum and score, the chance of the event by each horizon, as the scorer gives it."""
    scores = np.unique(np.linspace(head.percentiles[2], head.percentiles[-3], _LOOK_UP_ROWS).round(2)) + 0.0
    terms, stratum = np.zeros((len(scores), len(bundle.scoring.covariate_means))), bundle.scoring.stratum
    rows = []
    for code, level in enumerate(stratum.levels if stratum and head.strata else [""]):
        free = EventFree(head)(scores, terms, np.full(len(scores), code))[:, 0].T
        rows += [(level, score, own) for score, own in zip(scores.tolist(), (1 - free).tolist(), strict=True)]
    return rows
