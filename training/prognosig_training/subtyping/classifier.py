"""The classifier of subtypes. Any clustering can be learnt, even one of noise, so each fold finds its own."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

import numpy as np
from scipy.optimize import linear_sum_assignment
from sklearn.linear_model import LogisticRegression

from prognosig_contracts.tables import Ints
from prognosig_training.cohort import Features, Labels
from prognosig_training.learners.base import LinearLearner
from prognosig_training.subtyping.discovery import Discovery, discover
from prognosig_training.subtyping.layers import variable_layers

if TYPE_CHECKING:
    from prognosig_training.methods.subtypes import Subtypes

_COST = 0.1
# The log odds of a subtype that a fold did not find.
_NEVER = -30.0


@dataclass(frozen=True)
class Rediscovery:
    """`whole` is what all the patients gave. A fold takes only the rank from it."""

    features: Features
    patients: Ints
    classes: Mapping[str, Ints]
    whole: Discovery
    method: Subtypes
    seed: int

    def __sklearn_clone__(self) -> Self:
        """It learns nothing, so the folds can share it rather than copy the matrix."""
        return self

    def __call__(self, patients: Ints) -> Discovery:
        rows = np.flatnonzero(np.isin(self.patients, patients))
        if len(rows) == len(self.whole.labels):
            return self.whole
        layers = variable_layers(self.features, self.classes, rows, self.method.candidates)
        rank, starts = int(self.whole.labels.max()) + 1, range(self.method.fold_runs)
        runs = [[layer.factoriser.from_random(rank, [self.seed, rank, run]) for run in starts] for layer in layers]
        return discover(layers, runs, self.method)


class SubtypeClassifier(LinearLearner):
    """Ridge logistic regression on the metagenes' features. The labels that it is given only name what it finds."""

    def __init__(self, rediscovery: Rediscovery) -> None:
        self.rediscovery = rediscovery

    def fit(self, features: Features, labels: Labels) -> Self:
        found, count = self.rediscovery(labels.patients), len(labels.names)
        shared = np.bincount(found.labels * count + labels.codes, minlength=count**2).reshape(count, count)
        codes = linear_sum_assignment(shared, maximize=True)[1][found.labels]
        self.panel_, self.tuned_ = features.genes.searchsorted(np.sort(found.genes)), {"subtypes": count}
        self.weights_, self.intercepts_ = np.zeros((len(self.panel_), count)), np.full(count, _NEVER)
        self.intercepts_[codes] = 0
        if len(set(codes)) > 1:
            fit = LogisticRegression(C=_COST, max_iter=1000).fit(features.expression[:, self.panel_], codes)
            # Of two classes, scikit-learn scores only the second.
            scored = fit.classes_[-len(fit.coef_) :]
            self.weights_[:, scored], self.intercepts_[scored] = fit.coef_.T, fit.intercept_
        return self
