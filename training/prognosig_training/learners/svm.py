"""Linear SVMs on a gene panel whose size is chosen, and whose probabilities are calibrated, in inner folds."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from prognosig_contracts.tables import Floats, Ints
from prognosig_training.cohort import Features, Labels
from prognosig_training.learners.base import LinearLearner
from prognosig_training.splits import patient_folds
from prognosig_training.stats.calibration import calibrate
from prognosig_training.stats.svm import fit_svm

_PANEL_SIZES = (5, 10, 15, 20, 30, 50, 75, 100, 150, 200, 300, 500, 750, 1000, 1500, 2000)
_TOLERANCE = 1e-2


@dataclass(frozen=True)
class Panel:
    """Genes with their weights in each class's score."""

    genes: Ints
    weights: Floats
    intercepts: Floats


class Machines:
    """The SVMs of one training set: each class against the rest, or one for each cut of ordered classes.

    Ordered classes share one score, the mean over the cuts, so their probabilities follow their order.
    """

    def __init__(self, labels: Labels, cost: float) -> None:
        classes = len(labels.names)
        if labels.ordered or classes == 2:
            positive = labels.codes > np.arange(classes - 1)[:, None]
            self._to_classes = np.tile(np.arange(classes) - (classes - 1) / 2, (classes - 1, 1)) / (classes - 1)
        else:
            positive = labels.codes == np.arange(classes)[:, None]
            self._to_classes = np.eye(classes)
        self._signs = np.where(positive, 1.0, -1.0)
        positives = positive.sum(axis=1, keepdims=True)
        # Both sides weigh the same, and the total does not depend on the number of samples.
        self._costs = cost / (2 * np.where(positive, positives, len(labels.codes) - positives))
        self._duals = np.zeros(positive.shape)

    def fit(self, expression: Floats, genes: Ints) -> tuple[Panel, Floats]:
        """The panel, and each gene's squared weight summed over the machines."""
        x = expression.take(genes, axis=1)
        fits = [
            fit_svm(x, signs, costs, duals, _TOLERANCE)
            for signs, costs, duals in zip(self._signs, self._costs, self._duals, strict=True)
        ]
        weights, intercepts = np.column_stack([fit[0] for fit in fits]), np.array([fit[1] for fit in fits])
        return Panel(genes, weights @ self._to_classes, intercepts @ self._to_classes), (weights**2).sum(axis=1)


class PanelSvm(LinearLearner):
    """Chooses the panel size and cost with the lowest calibrated log loss. Subclasses say how genes are picked.

    `screen` narrows the genes for a fold's patients. It runs in the inner folds too: genes chosen with their held-out
    labels would make the probabilities overconfident.
    """

    def __init__(
        self,
        max_genes: int = 100,
        costs: Sequence[float] = (0.01, 0.3),
        equal_priors: bool = False,
        inner_folds: int = 5,
        seed: int = 0,
        screen: Callable[[Ints, Ints], Ints] | None = None,
    ) -> None:
        self.max_genes, self.costs, self.equal_priors = max_genes, costs, equal_priors
        self.inner_folds, self.seed, self.screen = inner_folds, seed, screen

    def panels(self, expression: Floats, labels: Labels, cost: float, sizes: Sequence[int]) -> Iterator[Panel]:
        """One panel for each of the falling `sizes`."""
        raise NotImplementedError

    def fit(self, features: Features, labels: Labels) -> Self:
        genes, x = self._screened(features, labels)
        most = min(self.max_genes, x.shape[1])
        sizes = [most, *(size for size in reversed(_PANEL_SIZES) if size < most)]
        scores = np.empty((len(self.costs), len(sizes), len(x), len(labels.names)))
        for train, test in patient_folds(labels, self.inner_folds, self.seed):
            _, screened = self._screened(features, labels[train])
            known, held_out = screened[train], screened[test]
            for by_size, cost in zip(scores, self.costs, strict=True):
                for out, panel in zip(by_size, self.panels(known, labels[train], cost, sizes), strict=True):
                    out[test] = held_out[:, panel.genes] @ panel.weights + panel.intercepts
        calibrations = {index: calibrate(scores[index], labels.codes) for index in np.ndindex(scores.shape[:2])}
        cost_index, size_index = best = min(calibrations, key=lambda index: calibrations[index].log_loss)
        *_, panel = self.panels(x, labels, self.costs[cost_index], sizes[: size_index + 1])
        calibration = calibrations[best]
        self.panel_, self.weights_ = genes[panel.genes], calibration.slope * panel.weights
        self.intercepts_ = calibration.slope * panel.intercepts + calibration.offsets
        if self.equal_priors:
            counts = np.bincount(labels.codes, minlength=len(labels.names))
            # A class that this fold lacks must stay improbable.
            self.intercepts_ -= np.log(np.where(counts > 0, counts, len(x)))
        self.tuned_ = {"panel_size": len(panel.genes), "cost": self.costs[cost_index]}
        if self.screen:
            self.tuned_["screened_genes"] = len(genes)
        return self

    def _screened(self, features: Features, training: Labels) -> tuple[Ints, Floats]:
        genes = self.screen(features.genes, training.patients) if self.screen else np.arange(len(features.genes))
        return genes, features.keeping(genes).expression


class RecursiveSvm(PanelSvm):
    """SVM-RFE: fit, drop the genes with the smallest weights (at most half of them), and fit again."""

    def panels(self, expression: Floats, labels: Labels, cost: float, sizes: Sequence[int]) -> Iterator[Panel]:
        machines = Machines(labels, cost)
        panel, importance = machines.fit(expression, np.arange(expression.shape[1]))
        for size in sizes:
            while len(panel.genes) > size:
                kept = np.argsort(-importance, kind="stable")[: max(size, len(panel.genes) // 2)]
                panel, importance = machines.fit(expression, panel.genes[np.sort(kept)])
            yield panel
