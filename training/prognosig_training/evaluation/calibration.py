"""Predicted probabilities beside what happened, in bins of equal size."""

from collections.abc import Callable, Sequence

import numpy as np

from prognosig_contracts.evidence import Calibration, CalibrationPoint
from prognosig_contracts.tables import Floats, Ints
from prognosig_training.evaluation.held_out import Trial
from prognosig_training.evaluation.intervals import ratio

_SAMPLES_A_BIN, _MOST_BINS = 40, 10


def calibration_curve(
    of: str, trial: Trial, predicted: Sequence[Floats], happened: Callable[[int, Ints], tuple[Floats, Floats]]
) -> Calibration:
    """`happened(repeat, rows)` says whether it did for each of these samples, and how much each one counts."""
    samples = len(predicted[0])
    count = min(max(samples // _SAMPLES_A_BIN, 2), _MOST_BINS)
    points = []
    for repeats in zip(*(np.array_split(np.argsort(one, kind="stable"), count) for one in predicted), strict=True):
        measured = []
        for repeat, rows in enumerate(repeats):
            hits, weights = np.zeros(samples), np.zeros(samples)
            hits[rows], weights[rows] = happened(repeat, rows)
            measured.append(ratio(hits * weights, weights))
        if observed := trial.estimate(measured):
            chance = np.mean([one[rows].mean() for one, rows in zip(predicted, repeats, strict=True)])
            points.append(CalibrationPoint(predicted=chance, observed=observed, samples=len(repeats[0])))
    return Calibration(of=of, points=points)
