"""The bladder paper's chain: a few RNAs of each class, and then the best subset of them as one Cox model."""

from dataclasses import dataclass
from itertools import combinations
from typing import Literal, Self

import numpy as np

from prognosig_contracts.alignment import dense
from prognosig_contracts.errors import InputError
from prognosig_contracts.tables import Floats, Ints
from prognosig_training.cohort import Features, Outcome, Survival
from prognosig_training.evaluation.metrics import concordance, within_strata
from prognosig_training.evaluation.survival import status_at
from prognosig_training.learners.cox import PanelCox, one_gene_p_values
from prognosig_training.splits import Split, patient_folds
from prognosig_training.stats.forest import importance
from prognosig_training.stats.forward import forward_path
from prognosig_training.stats.moments import moments
from prognosig_training.steps import GeneFilter

_FEWEST_FOR_FORWARD = 5


class ChangedGenes(GeneFilter):
    """In each class, the genes whose median and whose variance are both above the class's `share` quantile.

    `classes` has an entry for each of the cohort's genes. A class of up to `few` genes needs no thinning.
    """

    def __init__(self, classes: Ints, share: float, max_missing: float, few: int) -> None:
        self.classes, self.share, self.max_missing, self.few = classes, share, max_missing, few

    def fit(self, features: Features, outcome: Outcome | None = None) -> Self:
        summary, classes = moments(features.expression), self.classes[features.genes]
        kept = summary.varying & (summary.measured >= (1 - self.max_missing) * len(features)) & (classes >= 0)
        for kind in np.unique(classes[kept]):
            own = np.flatnonzero(kept & (classes == kind))
            if len(own) > self.few and self.share:
                kept[own] = self._changed(dense(features.expression[:, own]), summary.deviation[own])
        if not kept.any():
            raise InputError("No gene passes the filters. Loosen `--set variability` or `--set max_missing`.")
        self.kept_ = np.flatnonzero(kept)
        return self

    def _changed(self, values: Floats, deviations: Floats) -> np.ndarray:
        # Sorting puts NaN last, and is several times faster than `nanmedian`.
        ordered, measured = np.sort(values.T), (~np.isnan(values)).sum(axis=0)
        medians = ordered[np.arange(len(ordered)), [(measured - 1) // 2, measured // 2]].mean(axis=0)
        varied = deviations >= np.quantile(deviations, self.share)
        # Centred genes have no level to be judged by.
        centred = np.median(np.abs(medians)) < np.median(deviations) / 2 and np.nanmin(values) < 0
        return varied & (centred | (medians > np.quantile(medians, self.share)))


@dataclass(frozen=True)
class Chain:
    """`auc` is the follow-up in years at which subsets are ranked; None is when three in four events have come."""

    p_value: float
    top: int
    splits: int
    trees: int
    per_class: int
    auc: float | Literal["vital-status"] | None
    seed: int


@dataclass(frozen=True)
class Subset:
    columns: Ints
    auc: float
    largest_p: float


class ChainCox(PanelCox):
    """`stages_` counts, for each class, the genes that were screened and those left by each step.

    `subsets_` are best first: those whose genes all have significant coefficients, by their AUC.
    """

    def __init__(self, classes: Ints, chain: Chain) -> None:
        self.classes, self.chain = classes, chain

    def fit(self, features: Features, outcome: Survival) -> Self:
        classes, p_values = self.classes[features.genes], one_gene_p_values(features, outcome)
        ranked = np.argsort(p_values, kind="stable")
        self.stages_, finalists = {}, []
        for kind in np.unique(classes).tolist():
            seeds = ranked[(classes[ranked] == kind) & (p_values[ranked] < self.chain.p_value)]
            forward = self._forward(features, outcome, seeds[: self.chain.top])
            finalists += (important := self._important(features, outcome, forward)).tolist()
            self.stages_[kind] = [int(np.sum(classes == kind)), len(seeds), len(forward), len(important)]
        # The best gene is kept even if none passes, so that there is a model to call no better than chance.
        self.subsets_ = self._subsets(features, outcome, finalists or [ranked[0]])
        self._fit_panel(features, outcome, self.subsets_[0].columns)
        self.tuned_ = {"panel_size": len(self.panel_)}
        return self

    def _forward(self, features: Features, outcome: Survival, genes: Ints) -> Ints:
        def splits_at(step: int) -> list[Split]:
            return [patient_folds(outcome, 3, [self.chain.seed, step, one])[0] for one in range(self.chain.splits)]

        if len(genes) < _FEWEST_FOR_FORWARD:
            return genes
        return genes[forward_path(features.expression[:, genes], features.clinical, outcome, splits_at).selected]

    def _important(self, features: Features, outcome: Survival, genes: Ints) -> Ints:
        """Each forest drops the less important half, and the next is grown without them."""
        while len(genes) > self.chain.per_class:
            x = np.hstack([features.expression[:, genes], features.clinical])
            matters = importance(x, outcome.years, outcome.event, self.chain.trees, self.chain.seed)[: len(genes)]
            genes = genes[np.argsort(-matters, kind="stable")[: max(self.chain.per_class, (len(genes) + 1) // 2)]]
        return genes

    def _subsets(self, features: Features, outcome: Survival, finalists: list[int]) -> list[Subset]:
        case, weight = outcome.event, np.ones(len(features))
        if self.chain.auc != "vital-status":
            at = self.chain.auc or float(np.quantile(outcome.years[outcome.event], 0.75))
            case, weight = status_at(min(at, outcome.years.max()), outcome)
        blocks, subsets = within_strata([np.arange(len(features))], outcome), []
        for size in range(1, len(finalists) + 1):
            for columns in map(np.array, combinations(sorted(finalists), size)):
                model = PanelCox()._fit_panel(features, outcome, columns)
                auc = concordance(model.predict(features)[:, 0], np.ones(len(case)), case, blocks, (weight, weight))
                p_values = np.where(model.fit_.unbounded, np.nan, model.fit_.p_values)[:size]
                subsets.append(Subset(columns, np.nan_to_num(auc.value), np.nan_to_num(p_values, nan=1).max()))

        def rank(one: Subset) -> tuple[float, float]:
            return (0, -one.auc) if one.largest_p < self.chain.p_value else (len(one.columns), one.largest_p)

        return sorted(subsets, key=rank)
