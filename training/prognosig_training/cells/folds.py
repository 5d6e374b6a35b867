"""Folds of cells."""

from dataclasses import replace

import numpy as np

from prognosig_contracts.tables import Ints
from prognosig_training.cohort import Labels
from prognosig_training.splits import Split, patient_folds


def donors_by_class(labels: Labels) -> Ints:
    pairs = np.unique(labels.patients * len(labels.names) + labels.codes)
    return np.bincount(pairs % len(labels.names), minlength=len(labels.names))


def for_tuning(labels: Labels) -> Labels:
    """Lets inner folds deal out a class from one donor cell by cell. Never for evidence.

    Held out whole, that class would always be missed, and calibration would learn never to predict it.
    """
    alone = donors_by_class(labels)[labels.codes] == 1
    own = labels.patients.max() + 1 + np.arange(len(alone))
    return replace(labels, patients=np.where(alone, own, labels.patients))


def tuning_folds(labels: Labels, folds: int, seed: int) -> list[Split]:
    return patient_folds(for_tuning(labels), folds, seed)
