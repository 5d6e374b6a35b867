"""A cohort for an analysis: read as for training, but with no one outcome."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from prognosig_contracts.card import TransformName
from prognosig_contracts.recipe import CohortOptions
from prognosig_contracts.tables import Ints, Matrix
from prognosig_registry.store.location import Store
from prognosig_training.assembly.expression import candidate_genes
from prognosig_training.assembly.gene_list import listed_genes
from prognosig_training.assembly.inputs import read_joined
from prognosig_training.assembly.patients import number_patients, patient_column
from prognosig_training.assembly.roster import Roster, drop_unmeasured, matching
from prognosig_training.assembly.scale import fit_transform


@dataclass(frozen=True)
class Samples:
    """Narrow `roster` first, with `keep`, `Classes` or `FollowUp`. The methods then answer for the samples left."""

    roster: Roster
    raw: Matrix
    listed: Sequence[str] | None
    group: str | None
    transform: Literal["auto", TransformName]
    cells: bool

    def expression(self) -> Matrix:
        """On a log scale, in the roster's order, with the listed genes that vary and are mostly measured."""
        matrix = self.raw.take(self.roster.rows)
        genes = candidate_genes(matrix, self.listed, self.roster.remarks)
        transform, values = fit_transform(matrix, self.transform, cells=self.cells, rank_among=genes)
        self.roster.remarks.append(f"Units: {transform.units}. Transform: {transform.name}.")
        return replace(matrix, features=[matrix.features[gene] for gene in genes], values=values[:, genes])

    def patients(self) -> Ints:
        """A number for each sample, which those of one patient share."""
        return number_patients(self.roster, self.group, self.raw.values[np.array(self.roster.rows)])

    def remarks(self) -> list[str]:
        dropped = [f"Left out {count:,}: {reason}." for reason, count in self.roster.dropped.items()]
        used = f"{len(self.roster.rows):,} of {len(self.raw.samples):,} samples."
        return [used, *dropped, *dict.fromkeys(self.roster.remarks)]


def read_samples(
    options: CohortOptions,
    store: Store,
    columns: Sequence[str],
    *,
    transform: Literal["auto", TransformName] = "auto",
    cells: bool = False,
) -> Samples:
    listed = listed_genes(options, store)
    genes = listed.genes if listed else None
    matrix, roster, _ = read_joined(options, genes, columns)
    for condition in options.where:
        roster.keep(matching(roster, condition, staged=not cells), f"excluded by --where {condition}")
    drop_unmeasured(roster, matrix)
    return Samples(roster, matrix, genes, patient_column(options.group, roster), transform, cells)
