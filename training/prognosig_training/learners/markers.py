"""Linear annotators on marker genes, with calibrated probabilities."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Self

import numpy as np
from scipy.linalg import cho_solve
from scipy.optimize import minimize
from scipy.special import log_softmax

from prognosig_contracts.tables import Floats, Ints
from prognosig_training.cells.folds import for_tuning, tuning_folds
from prognosig_training.cohort import Features, Labels
from prognosig_training.learners.base import LinearLearner
from prognosig_training.learners.svm import Machines, Panel, PanelSvm
from prognosig_training.stats.anova import class_sums
from prognosig_training.stats.calibration import Calibration, calibrate
from prognosig_training.stats.compiled import kernel

# For each gene of the panel, so that they suit any panel size.
PENALTIES = (0.03, 0.1, 0.3, 1, 3, 10)
# With more, single precision's rounding of the cross-products could come near the smallest penalty.
_MOST_CELLS_IN_SINGLE = 20_000


def for_comparing(x: Floats) -> Floats:
    """Fits that are only compared, and not kept, take half the time in single precision."""
    return x.astype(np.float32) if len(x) <= _MOST_CELLS_IN_SINGLE else x


def best_calibration(scores: Floats, labels: Labels, *, equal_priors: bool) -> tuple[int, Calibration]:
    """Of held-out `scores` (settings by cells by classes), the setting with the lowest calibrated log loss."""
    calibrations = [calibrate(one, labels.codes) for one in scores]
    best = int(np.argmin([one.log_loss for one in calibrations]))
    counts = np.bincount(labels.codes, minlength=len(labels.names))
    # Rounding must not decide between classes that tie, and one that this fold lacks must stay improbable.
    offsets = calibrations[best].offsets - 1e-7 * np.arange(len(counts)) - 30 * (counts == 0)
    return best, replace(calibrations[best], offsets=offsets - equal_priors * np.log(np.maximum(counts, 1)))


class MarkerRidge(LinearLearner):
    """Ridge regressions of class membership at several penalties, blended as the inner folds find best.

    The markers are chosen again in each inner fold, so blend and calibration see cells that had no say in them.
    """

    def __init__(self, max_genes: int = 1000, equal_priors: bool = False, inner_folds: int = 5, seed: int = 0) -> None:
        self.max_genes, self.equal_priors, self.inner_folds, self.seed = max_genes, equal_priors, inner_folds, seed

    def fit(self, features: Features, labels: Labels) -> Self:
        x, rough = features.expression, for_comparing(features.expression)
        scores = np.empty((len(PENALTIES), len(x), len(labels.names)))
        for train, test in tuning_folds(labels, self.inner_folds, self.seed):
            panel = self._markers(x, labels, train)
            held_out = _take(rough, test, panel)
            fits = balanced_ridge(_take(rough, train, panel), labels[train])
            scores[:, test] = [held_out @ weights + intercepts for weights, intercepts in fits]
        shares = _blend(scores, labels.codes)
        _, calibration = best_calibration(np.tensordot([shares], scores, 1), labels, equal_priors=self.equal_priors)
        self.panel_ = self._markers(x, labels)
        every = zip(*balanced_ridge(x.take(self.panel_, axis=1), labels), strict=True)
        self.weights_, intercepts = (np.tensordot(calibration.slope * shares, one, 1) for one in every)
        self.intercepts_ = intercepts + calibration.offsets
        self.tuned_ = {"panel_size": len(self.panel_), "penalty": float(np.exp(shares @ np.log(PENALTIES)))}
        return self

    def _markers(self, x: Floats, labels: Labels, rows: Ints | None = None) -> Ints:
        return np.sort(class_sums(x, labels.codes, rows).markers(self.max_genes))


def _blend(scores: Floats, codes: Ints) -> Floats:
    """Each setting's share in the sum of scores with the lowest log loss."""
    settings, cells, classes = scores.shape
    member = np.eye(classes)[codes]
    # The targets stop short of certainty, as the calibration's do.
    targets = member + (1 - classes * member) / ((classes - 1) * (member.sum(axis=0)[codes, None] + 2))

    def loss(parameters: Floats) -> tuple[float, Floats]:
        logs = log_softmax(np.tensordot(parameters[:settings], scores, 1) + parameters[settings:], axis=1)
        residuals = (np.exp(logs) - targets) / cells
        return -np.vdot(targets, logs) / cells, np.r_[np.tensordot(scores, residuals, 2), residuals.sum(axis=0)]

    start, bounds = np.r_[np.ones(settings), np.zeros(classes)], [(1e-6, None)] * settings + [(None, None)] * classes
    weights = minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds).x[:settings]
    return weights / weights.sum()


def balanced_ridge(
    x: Floats, labels: Labels, penalties: Sequence[float] = PENALTIES
) -> Iterator[tuple[Floats, Floats]]:
    """Weights and intercepts for each penalty, solved in whichever of cells and genes are fewer. Overwrites `x`."""
    member = np.eye(len(labels.names), dtype=x.dtype)[labels.codes]
    # Every class weighs the same, or least squares would let the large ones hide the rare.
    weight = 1 / member.sum(axis=0)[labels.codes]
    weight /= weight.mean()
    centre, shares, root = weight @ x / len(x), weight @ member / len(x), np.sqrt(weight)[:, None]
    x -= centre
    x *= root
    targets, wide = (member - shares) * root, x.shape[1] > len(x)
    gram, pull = (x @ x.T, targets) if wide else (x.T @ x, x.T @ targets)
    diagonal = gram.diagonal().copy()
    for penalty in penalties:
        np.fill_diagonal(gram, diagonal + penalty * x.shape[1])
        solved = cho_solve((_cholesky(gram).T, False), pull, check_finite=False)
        weights = x.T @ solved if wide else solved
        yield weights, shares - centre @ weights


@kernel
def _cholesky(gram: Floats) -> Floats:
    """SciPy's holds the GIL, and NumPy's works in double precision whatever it is given."""
    return np.linalg.cholesky(gram)


@kernel
def _take(x: Floats, rows: Ints, columns: Ints) -> Floats:
    part = np.empty((len(rows), len(columns)), x.dtype)
    for i, row in enumerate(rows):
        for j, column in enumerate(columns):
            part[i, j] = x[row, column]
    return part


class MarkerSvm(PanelSvm):
    def fit(self, features: Features, labels: Labels) -> Self:
        return super().fit(features, for_tuning(labels))

    def panels(self, expression: Floats, labels: Labels, cost: float, sizes: Sequence[int]) -> Iterator[Panel]:
        ranked, machines = class_sums(expression, labels.codes).markers(sizes[0]), Machines(labels, cost)
        for size in sizes:
            yield machines.fit(expression, np.sort(ranked[:size]))[0]
