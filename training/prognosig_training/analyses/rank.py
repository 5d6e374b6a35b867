"""Methods and yardsticks ranked over several cohorts.

Mean ranks of registered models' cross-validated figures, with Friedman's test and Wilcoxon's for each pair.
"""

from collections import defaultdict
from itertools import combinations
from typing import Literal

import pandas as pd
from pydantic import Field
from scipy import stats

from prognosig_contracts.card import ModelCard
from prognosig_contracts.errors import InputError, some
from prognosig_contracts.recipe import Names
from prognosig_registry.store.cache import load_bundle
from prognosig_registry.store.comparison import training_cohort
from prognosig_registry.store.location import Store
from prognosig_training.analyses.base import Analysis
from prognosig_training.figures.ranks import ranks_figure
from prognosig_training.progress import Progress
from prognosig_training.result import Result

# Wilcoxon's smallest two-sided p-value is 2 / 2**cohorts.
_FEWEST_FOR_SIGNIFICANCE = 6


class Rank(Analysis):
    models: Names = Field(min_length=2, title="MODEL,MODEL", description="One for each cohort and method.")
    metric: Literal["hazard_ratio"] | None = Field(default=None, description="Instead of the C-index or the AUC.")

    def run(self, progress: Progress) -> Result:
        store = Store.from_environment()
        cards = [load_bundle(store, model).card for model in self.models]
        figures = _by_cohort(cards, self.metric)
        complete = figures.dropna(axis=1)
        if min(complete.shape) < 2:
            raise InputError(
                "Ranking needs two cohorts, and two methods or yardsticks that were measured on each. Train the same "
                "method on every cohort, with the same `--set signatures=FILE`."
            )
        ranks = complete.rank(axis=1, ascending=False)
        table = pd.DataFrame({"mean_rank": ranks.mean(), "mean_figure": complete.mean()}).sort_values("mean_rank")
        summary: dict[str, float] = {"cohorts": len(complete), "compared": len(table)}
        if len(table) > 2 and (complete.nunique(axis=1) > 1).any():
            summary["friedman_p"] = stats.friedmanchisquare(*complete.T.to_numpy()).pvalue
        tables = {
            "ranks": table.reset_index(names="name"),
            "pairs": _pairs(complete[table.index]),
            "figures": figures.reset_index(names="cohort"),
        }
        return Result(tables, {"ranks": ranks_figure(ranks[table.index])}, summary, _remarks(cards, figures))


def _by_cohort(cards: list[ModelCard], metric: str | None) -> pd.DataFrame:
    """A cohort goes by the name of its first model, which also gives its yardsticks."""
    if len(metrics := {card.evidence.primary_metric for card in cards}) > 1 or None in metrics:
        raise InputError(f"The models are not all measured by one metric ({some(metrics)}). Rank each kind apart.")
    cohorts: dict[object, list[ModelCard]] = defaultdict(list)
    for card in cards:
        cohorts[training_cohort(card)].append(card)
    rows = {}
    for first, *others in cohorts.values():
        row = {
            _contender(card, [first, *others]): card.evidence.metrics.get(metric or card.evidence.primary_metric or "")
            for card in (first, *others)
        }
        if len(row) <= len(others):
            raise InputError(f"Two of the models fit one method to the cohort of {first.name}. Leave one out.")
        for one in first.evidence.yardsticks:
            row.setdefault(one.name, one.hazard_ratio if metric else one.estimate)
        rows[f"{first.name}@{first.version}"] = {name: one and one.value for name, one in row.items()}
    return pd.DataFrame(rows, dtype=float).T.dropna(axis=1, how="all")


def _contender(card: ModelCard, cohort: list[ModelCard]) -> str:
    """The method, with the settings that tell it from the cohort's other models of that method."""
    alike = [one.settings for one in cohort if one.method == card.method]
    shared = [key for key in card.settings if all(key in one for one in alike)]
    differing = [key for key in shared if any(one[key] != card.settings[key] for one in alike)]
    return " ".join([card.method, *(f"{key}={card.settings[key]}" for key in differing)])


def _pairs(figures: pd.DataFrame) -> pd.DataFrame:
    rows = []
    for better, worse in combinations(figures, 2):
        gap = figures[better] - figures[worse]
        rows.append((better, worse, gap.mean(), (gap > 0).sum(), stats.wilcoxon(gap).pvalue if gap.any() else 1.0))
    pairs = pd.DataFrame(rows, columns=["first", "second", "mean_difference", "cohorts_won", "wilcoxon_p"])
    return pairs.assign(q_value=stats.false_discovery_control(pairs["wilcoxon_p"]))


def _remarks(cards: list[ModelCard], figures: pd.DataFrame) -> list[str]:
    remarks = []
    if partial := list(figures.columns[figures.isna().any()]):
        remarks.append(f"Not evaluable on every cohort, so not ranked: {some(partial, 10)}.")
    if len(figures) < _FEWEST_FOR_SIGNIFICANCE:
        remarks.append(f"With under {_FEWEST_FOR_SIGNIFICANCE} cohorts, no Wilcoxon p-value can fall below 0.05.")
    if len({card.data.checksums.get("sample_ids") for card in cards}) < len(figures):
        remarks.append(
            "Some cohorts come from the same samples. If their patients overlap, the p-values are too small."
        )
    return remarks
