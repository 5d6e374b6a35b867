"""Refitting other panels as `celltype`'s yardsticks.

They get its evenly weighted classes and its calibration on held-out cells. Against plain ridge regressions, which
neglect rare classes, `celltype` would seem to owe to its markers what it owes to those.
"""

from collections.abc import Sequence

import numpy as np
from scipy.special import softmax

from prognosig_contracts.tables import Floats, Ints
from prognosig_training.cells.folds import tuning_folds
from prognosig_training.cohort import Features, Labels
from prognosig_training.learners.markers import PENALTIES, balanced_ridge, best_calibration, for_comparing
from prognosig_training.stats.calibration import Calibration

_TUNING_FOLDS = 3


def marker_panels(
    known: Features, labels: Labels, held_out: Features, panels: Sequence[Ints], *, alike: bool, equal_priors: bool
) -> list[Floats]:
    """Each panel's probabilities for `held_out`. Panels that are `alike` share the first one's tuning."""
    results: list[Floats] = []
    training, testing = for_comparing(known.expression), for_comparing(held_out.expression)
    for panel in panels:
        x = training.take(panel, axis=1)
        if not (alike and results):
            best, calibration = _tuned(x, labels, equal_priors=equal_priors)
        [(weights, intercepts)] = balanced_ridge(x, labels, [PENALTIES[best]])
        scores = (testing.take(panel, axis=1) @ weights + intercepts).astype(float)
        results.append(softmax(calibration.slope * scores + calibration.offsets, axis=1))
    return results


def _tuned(x: Floats, labels: Labels, *, equal_priors: bool) -> tuple[int, Calibration]:
    scores = np.empty((len(PENALTIES), len(x), len(labels.names)))
    for train, test in tuning_folds(labels, _TUNING_FOLDS, 0):
        fits = balanced_ridge(x[train], labels[train])
        scores[:, test] = [x[test] @ weights + intercepts for weights, intercepts in fits]
    return best_calibration(scores, labels, equal_priors=equal_priors)
