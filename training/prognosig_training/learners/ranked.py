"""Cox regression on the top genes of a ranking that was made without the outcome."""

from typing import Self

import numpy as np

from prognosig_contracts.tables import Floats, Ints
from prognosig_training.cohort import Features, Outcome, Survival
from prognosig_training.learners.cox import PanelCox
from prognosig_training.splits import Split, patient_folds
from prognosig_training.stats.concordance import concordant_pairs
from prognosig_training.stats.cox_path import cox_path
from prognosig_training.stats.likelihood import risk_sets
from prognosig_training.steps import GeneFilter

_EVENTS_PER_TERM = 2


class GivenGenes(GeneFilter):
    def __init__(self, genes: Ints) -> None:
        self.genes = genes

    def fit(self, features: Features, outcome: Outcome | None = None) -> Self:
        self.kept_ = np.flatnonzero(np.isin(features.genes, self.genes))
        return self


def top_genes(scores: Floats, weights: Floats, most: int) -> Ints:
    """For each row of weights, the rows of `scores` with the highest weighted sum. Ties go by the plain sum."""
    by_sum = np.argsort(-scores.sum(axis=1), kind="stable")
    return by_sum[np.argsort(-(weights @ scores[by_sum].T).round(14), axis=1, kind="stable")[:, :most]]


def search(features: Features, outcome: Survival, rankings: Ints, splits: list[Split]) -> Floats:
    """The held-out C-index of each ranking's first 1, 2, 3 ... genes with the clinical terms, within folds."""
    distinct, which = np.unique(rankings, axis=0, return_inverse=True)
    clinical = features.clinical.shape[1]
    terms = np.hstack([features.clinical, features.expression]).T
    panels = [np.r_[:clinical, clinical + ranking] for ranking in distinct]
    concordant, comparable = np.zeros(distinct.size), 0.0
    for train, test in splits:
        known, held_out = outcome[train], outcome[test]
        sets = risk_sets(known.years, known.event, known.stratum)
        columns, tested = terms.take(train[sets.order], axis=1), terms.take(test, axis=1)
        columns -= columns.mean(axis=1, keepdims=True)
        scores = np.vstack([cox_path(columns[panel], sets)[clinical:] @ tested[panel] for panel in panels])
        for rows in held_out.strata_rows():
            right, pairs = concordant_pairs(scores.take(rows, axis=1), held_out.years[rows], held_out.event[rows])
            concordant, comparable = concordant + right, comparable + pairs
    return (concordant / max(comparable, 1)).reshape(distinct.shape)[which.ravel()]


class RankedCox(PanelCox):
    """`scores` has a row for each of the cohort's genes. Inner folds choose a row of `weights` and a panel size."""

    def __init__(self, scores: Floats, weights: Floats, max_genes: int, inner_folds: int = 5, seed: int = 0) -> None:
        self.scores, self.weights, self.max_genes = scores, weights, max_genes
        self.inner_folds, self.seed = inner_folds, seed

    def fit(self, features: Features, outcome: Survival) -> Self:
        events = outcome.event.sum() * (1 - 1 / self.inner_folds)
        most = max(1, min(self.max_genes, int(events / _EVENTS_PER_TERM) - features.clinical.shape[1]))
        rankings = top_genes(self.scores[features.genes], self.weights, most)
        self.accuracy_ = search(features, outcome, rankings, patient_folds(outcome, self.inner_folds, self.seed))
        # Sizes go first, so that the smallest of equally good panels wins.
        last, self.chosen_ = divmod(int(self.accuracy_.T.argmax()), len(rankings))
        self._fit_distinct(features, outcome, rankings[self.chosen_, : last + 1])
        names = ("weight_mad", "weight_sde", "weight_net")
        self.tuned_ = dict(zip(names, self.weights[self.chosen_].tolist(), strict=True))
        self.tuned_["panel_size"] = len(self.panel_)
        return self
