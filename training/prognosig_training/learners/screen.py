"""The analyses' gene selections, repeated for each training fold.

They need samples that a cohort of graded tumours leaves out: normals, other levels, other cancer types. So they keep
their own copy of the input, and for each fold take out every sample of every patient who is held out.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from prognosig_contracts.tables import Flags, Floats, Ints
from prognosig_training.assembly.samples import Samples
from prognosig_training.assembly.tissues import Design, cancer_types, cases_and_controls, column_of, graded_cases
from prognosig_training.cohort import Cohort
from prognosig_training.stats.selection import Direction, Tissues, changes, changes_by_kind, specific, trends

_FEWEST_GENES = 5


@dataclass(frozen=True)
class Selection:
    """`test` says which genes pass, and gives each a p-value."""

    design: Design
    test: Callable[[Tissues], tuple[Flags, Floats]]


@dataclass(frozen=True)
class Inputs:
    samples: Samples
    where: Sequence[str]
    control: str | None

    def spanning(self, *conditions: str | None) -> Samples:
        """Those that pass `--where`, but for its conditions on the columns that the selection compares across."""
        roster = self.samples.roster
        compared = {roster.name(column) for one in conditions if (column := column_of(one))}
        return self.samples.where([one for one in self.where if roster.name(column_of(one) or "") not in compared])


def differential(inputs: Inputs, direction: Direction, fold_change: float, fdr: float) -> Selection:
    def test(tissues: Tissues) -> tuple[Flags, Floats]:
        found = changes(tissues)
        return found.passing(direction, fold_change, fdr), found.p_value

    inputs.samples.check_fold_change(fold_change)
    return Selection(cases_and_controls(inputs.spanning(inputs.control), inputs.control), test)


def cancer_specific(inputs: Inputs, cancer: str, max_others: int, fold_change: float, fdr: float) -> Selection:
    inputs.samples.check_fold_change(fold_change)
    design = cancer_types(inputs.spanning(inputs.control, cancer), inputs.control, cancer)

    def test(tissues: Tissues) -> tuple[Flags, Floats]:
        by_kind = changes_by_kind(tissues)
        return specific(by_kind, design.target, max_others, fold_change, fdr), by_kind[design.target].p_value

    return Selection(design, test)


def monotone(inputs: Inputs, label: str, levels: Sequence[str], p_value: float) -> Selection:
    def test(tissues: Tissues) -> tuple[Flags, Floats]:
        found = trends(tissues.values, tissues.kinds)
        return found.passing(p_value), found.rho_p

    return Selection(graded_cases(inputs.spanning(inputs.control), inputs.control, label, levels), test)


class Screen:
    def __init__(self, selections: Sequence[Selection], samples: Samples, cohort: Cohort) -> None:
        """`samples` is what the selections were drawn from."""
        self._selections, self._samples = selections, samples
        number_of = dict(zip(samples.raw.samples, samples.patient_numbers, strict=True))
        self._own_numbers = np.array([number_of[sample] for sample in cohort.raw.samples])
        self._cohort_numbers = cohort.outcome.patients
        positions = [{gene: at for at, gene in enumerate(one.design.genes)} for one in selections]
        self._columns = [np.array([known.get(gene, -1) for gene in cohort.raw.features]) for known in positions]

    def __sklearn_clone__(self) -> Self:
        """It learns nothing, so the folds can share it rather than copy its expression."""
        return self

    def samples_used(self) -> Samples:
        """Those of every patient who is in the cohort, or whom a selection reads."""
        used, patients = self._samples.where(), [one.design.tissues.patients for one in self._selections]
        used.roster.keep(np.isin(used.patients(), np.concatenate([self._own_numbers, *patients])), "not used")
        return used

    def __call__(self, genes: Ints, patients: Ints) -> Ints:
        """The positions among `genes` of those that pass every selection, when `patients` are the training fold.

        If almost none passes, the best few stay, so that there is a model to call no better than chance.
        """
        held_out = self._own_numbers[~np.isin(self._cohort_numbers, patients)]
        kept = np.arange(len(genes))
        for selection, columns in zip(self._selections, self._columns, strict=True):
            if not len(known := kept[columns[genes[kept]] >= 0]):
                continue
            tissues = selection.design.tissues.keeping(columns[genes[known]])
            passing, p_values = selection.test(tissues[~np.isin(tissues.patients, held_out)])
            kept = known[np.sort(np.lexsort((p_values, ~passing))[: max(passing.sum(), _FEWEST_GENES)])]
        return kept
