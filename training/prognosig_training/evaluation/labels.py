"""The evidence for a classifier, beyond AUC and accuracy."""

from typing import Any

import numpy as np
from scipy.special import expit, logit

from prognosig_contracts.evidence import ClassResult
from prognosig_contracts.tables import Floats
from prognosig_training.cohort import Labels
from prognosig_training.evaluation.calibration import calibration_curve
from prognosig_training.evaluation.held_out import HeldOut, Trial
from prognosig_training.evaluation.intervals import Measured, estimates, mean, ratio
from prognosig_training.evaluation.metrics import auc


def label_evidence(trial: Trial, labels: Labels) -> dict[str, Any]:
    """Fields of `Evidence`. Of two classes, the second is the positive one."""
    classes = {name: _class_result(trial, labels, code) for code, name in enumerate(labels.names)}
    metrics = estimates([_metrics(repeat, labels) for repeat in trial.repeats], labels.patients, trial.folds)
    if two := len(classes) == 2:
        positive = classes[labels.names[1]]
        rates = {"sensitivity": positive.sensitivity, "specificity": positive.specificity}
        metrics = {name: one for name, one in rates.items() if one} | metrics
    claims = [_claim(repeat, labels) for repeat in trial.repeats]
    curve = calibration_curve(
        labels.names[1] if two else "the label given",
        trial,
        [chance for chance, _ in claims],
        lambda repeat, rows: (claims[repeat][1][rows], np.ones(len(rows))),
    )
    return {"metrics": metrics, "classes": classes, "calibration": [curve]}


def _claim(repeat: HeldOut, labels: Labels) -> tuple[Floats, Floats]:
    """The probability whose calibration is judged, and whether it came true."""
    claimed = np.ones_like(labels.codes) if len(labels.names) == 2 else repeat.output.argmax(axis=1)
    return repeat.output[np.arange(len(claimed)), claimed], (labels.codes == claimed).astype(float)


def _metrics(repeat: HeldOut, labels: Labels) -> dict[str, Measured]:
    truth, everyone = labels.codes[:, None] == np.arange(len(labels.names)), np.ones(len(labels.codes))
    # Only an answer of `unknown` has no plausible label.
    unknown, right = ~repeat.plausible.any(axis=1), repeat.output.argmax(axis=1) == labels.codes
    of_unknown = {"called_unknown": unknown, "accuracy_unknown_as_wrong": right & ~unknown} if unknown.any() else {}
    return {
        **{name: ratio(1.0 * hits, everyone) for name, hits in of_unknown.items()},
        "brier": ratio(((repeat.output - truth) ** 2).sum(axis=1) / 2, everyone),
        "calibration_slope": _slope(*_claim(repeat, labels)),
        "plausible_coverage": ratio(repeat.plausible[truth].astype(float), everyone),
        "plausible_size": mean(repeat.plausible.sum(axis=1).astype(float)),
    }


def _slope(chance: Floats, happened: Floats) -> Measured:
    """Of a logistic regression on the log odds, by Newton's method; undefined if they separate the outcomes."""
    x = np.column_stack([np.ones(len(chance)), logit(np.clip(chance, 1e-6, 1 - 1e-6))])
    coefficients = np.zeros(2)
    for _ in range(25):
        fitted = expit(x @ coefficients)
        information = (x.T * fitted * (1 - fitted)) @ x
        if np.linalg.det(information) < 1e-10:
            break
        influence = np.linalg.solve(information, x.T * (happened - fitted))
        coefficients += influence.sum(axis=1)
        if np.abs(influence.sum(axis=1)).max() < 1e-8:
            return Measured(coefficients[1], influence[1], "plain")
    return Measured(np.nan, np.zeros(len(chance)), "plain")


def _class_result(trial: Trial, labels: Labels, code: int) -> ClassResult:
    member, calls = labels.codes == code, [repeat.output.argmax(axis=1) for repeat in trial.repeats]
    called = np.mean([np.bincount(one[member], minlength=len(labels.names)) for one in calls], axis=0)
    return ClassResult(
        samples=member.sum(),
        called={name: round(count, 2) for name, count in zip(labels.names, called.tolist(), strict=True)},
        sensitivity=trial.estimate([ratio(1.0 * (member & (one == code)), 1.0 * member) for one in calls]),
        specificity=trial.estimate([ratio(1.0 * (~member & (one != code)), 1.0 * ~member) for one in calls]),
        auc=trial.estimate([auc(one.output[:, code], member, one.blocks) for one in trial.repeats]),
    )
