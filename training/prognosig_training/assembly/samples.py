"""A cohort for an analysis: read as for training, but with no one outcome."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np

from prognosig_contracts.card import TransformName
from prognosig_contracts.errors import InputError
from prognosig_contracts.recipe import CohortOptions
from prognosig_contracts.tables import Ints, Matrix
from prognosig_training.assembly.expression import candidate_genes
from prognosig_training.assembly.gene_list import GeneList, cohort_digest
from prognosig_training.assembly.inputs import read_joined
from prognosig_training.assembly.patients import number_patients, patient_column
from prognosig_training.assembly.roster import Roster, drop_unmeasured, matching
from prognosig_training.assembly.scale import detect_units, fit_transform


@dataclass(frozen=True)
class Samples:
    """Narrow `roster` first, with `keep`, `Classes` or `FollowUp`. The methods then answer for the samples left.

    `patient_numbers` has one for each row of `raw`, so a patient's number does not depend on who else is kept.
    """

    roster: Roster
    raw: Matrix
    listed: Sequence[str] | None
    patient_numbers: Ints
    transform: Literal["auto", TransformName]
    cells: bool

    def where(self, conditions: Sequence[str] = ()) -> Self:
        """A copy, which can be narrowed further on its own."""
        roster = self.roster.copy()
        for condition in conditions:
            roster.keep(matching(roster, condition, staged=not self.cells), f"excluded by --where {condition}")
        return replace(self, roster=roster)

    def expression(self) -> Matrix:
        """On a log scale, in the roster's order, with the listed genes that vary and are mostly measured."""
        matrix = self.raw.take(self.roster.rows)
        genes = candidate_genes(matrix, self.listed, self.roster.remarks)
        transform, values = fit_transform(matrix, self.transform, cells=self.cells, rank_among=genes)
        self.roster.remarks.append(f"Units: {transform.units}. Transform: {transform.name}.")
        return replace(matrix, features=[matrix.features[gene] for gene in genes], values=values[:, genes])

    def patients(self) -> Ints:
        """A number for each sample, which those of one patient share."""
        return self.patient_numbers[self.roster.rows]

    def check_fold_change(self, fold_change: float) -> None:
        if fold_change > 1 and (self.transform == "rank" or detect_units(self.raw.values) == "z-score"):
            raise InputError(
                "Z-scores and ranks have no fold change. Give log2 or unlogged values, or set the fold change to 1, "
                "which selects by significance alone."
            )

    def selecting(self, genes: Sequence[str]) -> GeneList:
        """Genes that were chosen with these samples, and so must not be used to measure a model on them."""
        return GeneList(list(genes), selected_on=f"cohort {cohort_digest(self.raw.samples)}")

    def remarks(self) -> list[str]:
        dropped = [f"Left out {count:,}: {reason}." for reason, count in self.roster.dropped.items()]
        used = f"{len(self.roster.rows):,} of {len(self.raw.samples):,} samples."
        return [used, *dropped, *dict.fromkeys(self.roster.remarks)]


def read_samples(
    options: CohortOptions,
    genes: Sequence[str] | None,
    columns: Sequence[str | None],
    *,
    transform: Literal["auto", TransformName] = "auto",
    cells: bool = False,
) -> Samples:
    """Before `--where`. `columns` are the clinical columns that will be used."""
    matrix, roster, _ = read_joined(options, genes, [column for column in columns if column])
    drop_unmeasured(roster, matrix)
    if group := patient_column(options.group, roster):
        roster.keep(roster.cells(group), f"no value for {group}, so its patient is unknown")
    numbers = np.full(len(matrix.samples), -1)
    numbers[roster.rows] = number_patients(roster, group, matrix.values[np.array(roster.rows)])
    return Samples(roster, matrix, genes, numbers, transform, cells)
