"""The one way that samples are split: by patient."""

from typing import Literal

import numpy as np

from prognosig_contracts.tables import Ints
from prognosig_training.cohort import Outcome

# Training rows, then test rows.
type Split = tuple[Ints, Ints]


def patient_folds(outcome: Outcome, folds: int, seed: int | list[int]) -> list[Split]:
    """Training and test rows for each fold; fewer folds when there are fewer patients.

    Patients are dealt out by the rarest class that each has, which spreads every class over the folds.
    """
    _, patient = np.unique(outcome.patients, return_inverse=True)
    has_class = np.zeros((patient.max() + 1, outcome.kinds.max() + 1), dtype=bool)
    has_class[patient, outcome.kinds] = True
    rarest = np.where(has_class, has_class.sum(axis=0), np.inf).argmin(axis=1)
    shuffled = np.random.default_rng(seed).permutation(len(rarest))
    folds = min(folds, len(rarest))
    fold_of = np.empty(len(rarest), dtype=np.intp)
    fold_of[np.lexsort((shuffled, rarest))] = np.arange(len(rarest)) % folds
    return [(np.flatnonzero(fold_of[patient] != k), np.flatnonzero(fold_of[patient] == k)) for k in range(folds)]


def evenly_spaced(count: int, most: int) -> Ints:
    """Up to `most` of `count` positions, for work that a subset serves as well as the whole."""
    return np.arange(0, count, -(-count // most))


def fold_count(requested: int | Literal["loo"] | None, outcome: Outcome) -> int:
    """Five by default. With few donors of cells, every one of them is worth a fold of its own."""
    patients = len(np.unique(outcome.patients))
    if requested == "loo":
        return patients
    return min(patients, requested or (patients if patients <= 12 else 5))


def rebalanced(splits: list[Split], outcome: Outcome, seed: int) -> list[Split]:
    """Each training set also loses a patient of every kind that its test set lacks.

    Leaving out one patient makes their class a little rarer in training. When predictions are pooled over the folds,
    that alone ranks everyone the wrong way round: an AUC near 0, where there is no signal.
    """
    random, balanced = np.random.default_rng(seed), []
    for train, test in splits:
        kinds = outcome.kinds[train]
        others = (train[kinds == kind] for kind in np.setdiff1d(kinds, outcome.kinds[test]))
        dropped = [outcome.patients[random.choice(rows)] for rows in others if len(rows) > 2]
        balanced.append((train[~np.isin(outcome.patients[train], dropped)], test))
    return balanced
