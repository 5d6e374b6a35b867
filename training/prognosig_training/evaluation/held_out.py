"""Predictions for samples that the model had not seen: what all evidence and every figure is made from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from prognosig_contracts.evidence import Estimate
from prognosig_contracts.tables import Flags, Floats, Ints
from prognosig_training.cohort import Context, Outcome
from prognosig_training.evaluation.intervals import Measured, estimate


@dataclass(frozen=True)
class HeldOut:
    """One repeat of cross-validation, or an external cohort. Scores are comparable only within each of `blocks`."""

    output: Floats
    blocks: Sequence[Ints]
    # Of a survival model: risk groups from 0 for low, and by horizon the chance of the event by then.
    groups: Ints = field(default_factory=lambda: np.zeros(0, dtype=np.intp))
    risks: Mapping[float, Floats] = field(default_factory=dict)
    # Of a label model: which labels are plausible for each sample.
    plausible: Flags = field(default_factory=lambda: np.zeros((0, 0), dtype=bool))


@dataclass(frozen=True)
class Trial:
    """`folds` is None when one frozen model made every prediction."""

    repeats: Sequence[HeldOut]
    outcome: Outcome
    context: Context
    folds: int | None
    group_names: Sequence[str] = ()
    horizons: Sequence[float] = ()

    def estimate(self, repeats: Sequence[Measured]) -> Estimate | None:
        return estimate(repeats, self.outcome.patients, self.folds)


def blocks_among(blocks: Sequence[Ints], rows: Ints) -> list[Ints]:
    """The blocks as positions in `rows`."""
    return [np.flatnonzero(np.isin(rows, block)) for block in blocks]
