"""One of the seven classifiers, fitted after SMOTE, then tuned and calibrated on real cells alone."""

from collections.abc import Sequence
from typing import Self

import numpy as np
from imblearn.over_sampling import SMOTE
from scipy.special import softmax

from prognosig_contracts.tables import Floats, Ints
from prognosig_training.cells.folds import tuning_folds
from prognosig_training.cohort import Features, Labels
from prognosig_training.learners.base import Learner
from prognosig_training.learners.classifiers import CLASSIFIERS
from prognosig_training.learners.graph import Graph
from prognosig_training.learners.markers import best_calibration

_MOST_AFTER_SMOTE = 5000


def oversampled(x: Floats, codes: Ints, seed: int) -> tuple[Floats, Ints]:
    """Smaller classes are filled up to the largest, or to an even share of 5,000 cells if that is less."""
    counts = np.bincount(codes)
    target = min(int(counts.max()), _MOST_AFTER_SMOTE // len(counts))
    short = [code for code, count in enumerate(counts) if 1 < count < target]
    if not short:
        return x, codes
    neighbours = min(5, int(counts[short].min()) - 1)
    smote = SMOTE(sampling_strategy=dict.fromkeys(short, target), k_neighbors=neighbours, random_state=seed)
    return smote.fit_resample(x, codes)


class Oversampled(Learner):
    """`values` of the classifier's setting replace its own."""

    def __init__(
        self,
        classifier: str = "svm",
        values: Sequence[float] | None = None,
        equal_priors: bool = False,
        inner_folds: int = 5,
        seed: int = 0,
    ) -> None:
        self.classifier, self.values, self.equal_priors = classifier, values, equal_priors
        self.inner_folds, self.seed = inner_folds, seed

    def fit(self, features: Features, labels: Labels) -> Self:
        kind, x = CLASSIFIERS[self.classifier], features.expression
        values = self.values or kind.values
        scores = np.empty((len(values), len(x), len(labels.names)))
        for train, test in tuning_folds(labels, self.inner_folds, self.seed):
            known, codes, placing = self._balanced(x[train], labels[train])
            scores[:, test] = [_placed(kind(known, codes, one, self.seed).scores(x[test]), placing) for one in values]
        best, self.calibration_ = best_calibration(scores, labels, equal_priors=self.equal_priors)
        known, codes, self.placing_ = self._balanced(x, labels)
        self.fitted_ = kind(known, codes, values[best], self.seed)
        self.panel_, self.embeds_samples = np.arange(x.shape[1]), kind.embeds_samples
        self.tuned_ = {"panel_size": x.shape[1], kind.setting: values[best]}
        return self

    def _balanced(self, x: Floats, labels: Labels) -> tuple[Floats, Ints, Floats]:
        """Cells, their classes numbered without gaps, and the matrix that puts those back among all the classes."""
        present, codes = np.unique(labels.codes, return_inverse=True)
        placing = np.eye(len(labels.names))[present]
        if len(present) == 1:
            # Nothing can be learned from one class, but a classifier needs two.
            return x[[0, 0, 0, 0]], np.arange(4) % 2, np.zeros((2, len(labels.names)))
        return *oversampled(x, codes, self.seed), placing

    def predict(self, features: Features) -> Floats:
        scores = _placed(self.fitted_.scores(features.expression), self.placing_)
        return softmax(self.calibration_.slope * scores + self.calibration_.offsets, axis=1)

    def graph(self) -> bytes:
        graph = Graph(len(self.panel_))
        columns = self.fitted_.scores(np.zeros((1, len(self.panel_)))).shape[1]
        weights = self.calibration_.slope * _placed(np.eye(columns), self.placing_)
        logits = graph("Add", graph("MatMul", self.fitted_.nodes(graph), weights), self.calibration_.offsets)
        return graph.finish(graph("Softmax", logits, axis=1), weights.shape[1])


def _placed(scores: Floats, placing: Floats) -> Floats:
    """Centred, so that a class which the fold lacks scores neither high nor low."""
    both = np.hstack([-scores, scores]) / 2 if scores.shape[1] == 1 else scores
    return (both - both.mean(axis=1, keepdims=True)) @ placing
