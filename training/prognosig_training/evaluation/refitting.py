"""Held-out predictions from other gene panels, each refitted by ridge regression on the model's own folds."""

from collections.abc import Sequence

import numpy as np
from scipy.special import softmax

from prognosig_contracts.tables import Floats, Ints
from prognosig_training.cohort import Features, Labels, Outcome, Survival
from prognosig_training.learners.combat import ComBat
from prognosig_training.learners.marker_panels import marker_panels
from prognosig_training.learners.ramp_panels import ramp_panels
from prognosig_training.methods import Method
from prognosig_training.methods.base import LabelMethod
from prognosig_training.splits import Split
from prognosig_training.stats.calibration import calibrate
from prognosig_training.stats.ridge import CoxRidge, PanelRidge
from prognosig_training.steps import Standardise

_PANELS_TO_TUNE = 3


def refit(
    method: Method, features: Features, outcome: Outcome, split: Split, panels: Sequence[Ints], *, alike: bool
) -> list[Floats]:
    """Each panel's output for the test rows. Panels that are `alike` share a penalty, tuned on the first few."""
    train, test = split
    features = standardised_by(features, train)
    known, held_out, own = features[train], features[test], outcome[train]
    if method.uses_ramps:
        return ramp_panels(known, own, held_out, panels, alike=alike)
    if isinstance(method, LabelMethod) and method.cells and isinstance(own, Labels) and all(map(len, panels)):
        return marker_panels(known, own, held_out, panels, alike=alike, equal_priors=method.priors == "equal")
    ridge = _ridge(known, own)
    penalties = [
        ridge.best_penalty(panel) if len(panel) else 1 for panel in panels[: _PANELS_TO_TUNE if alike else None]
    ]
    if alike:
        penalties = [np.exp(np.mean(np.log(penalties)))] * len(panels)
    outputs = []
    for panel, penalty in zip(panels, penalties, strict=True):
        score = ridge.fit(panel, penalty)
        output = score(held_out.expression, held_out.clinical)
        if isinstance(own, Labels):
            fit = calibrate(_class_scores(score(known.expression, known.clinical), own), own.codes)
            output = softmax(fit.slope * _class_scores(output, own) + fit.offsets, axis=1)
        outputs.append(output)
    return outputs


def frozen_weights(features: Features, outcome: Survival) -> Floats:
    """Of all the genes, standardised, in one ridge model of every sample. There must be no clinical terms."""
    panel = np.arange(len(features.genes))
    ridge = _ridge(standardised_by(features, np.arange(len(features))), outcome)
    scores = ridge.fit(panel, ridge.best_penalty(panel))(
        np.eye(len(panel) + 1, len(panel)), np.zeros((len(panel) + 1, 0))
    )
    return scores[:-1, 0] - scores[-1, 0]


def standardised_by(features: Features, rows: Ints) -> Features:
    if features.batches is not None:
        features = ComBat().fit(features[rows]).transform(features)
    scaler = Standardise().fit(features[rows])
    # A gene may be constant in one fold, and then says nothing.
    scaler.spread_ = np.where(scaler.spread_ > 1e-9, scaler.spread_, np.inf)
    return scaler.transform(features)


def _ridge(known: Features, outcome: Outcome) -> PanelRidge:
    if isinstance(outcome, Survival):
        return CoxRidge(known.expression, known.clinical, outcome.years, outcome.event, outcome.stratum)
    codes, classes = outcome.codes, len(outcome.names)
    targets = codes[:, None] if outcome.ordered or classes == 2 else codes[:, None] == np.arange(classes)
    return PanelRidge(known.expression, known.clinical, targets.astype(float), np.ones(len(codes)))


def _class_scores(scores: Floats, labels: Labels) -> Floats:
    return scores * np.arange(len(labels.names)) if scores.shape[1] == 1 else scores
