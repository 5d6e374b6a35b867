"""The data that every method trains on. A pipeline is given `Features` as X and an `Outcome` as y."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from prognosig_contracts.card import TrainingData
from prognosig_contracts.tables import Cells, DenseOrSparse, Flags, Floats, Ints, Matrix
from prognosig_registry.frozen import Covariate, Transform
from prognosig_training.stats.moments import moments


@dataclass(frozen=True)
class Features:
    """`genes` says which of the cohort's genes each column of `expression` is. NaN is a missing value."""

    expression: DenseOrSparse
    genes: Ints
    clinical: Floats
    # Each sample's batch, until ComBat has corrected for it. Batch 0 is the reference.
    batches: Ints | None = None

    def __len__(self) -> int:
        return len(self.clinical)

    def __getitem__(self, rows: Ints) -> Self:
        batches = None if self.batches is None else self.batches[rows]
        return replace(self, expression=self.expression[rows], clinical=self.clinical[rows], batches=batches)

    def part(self, rows: Ints, genes: Ints) -> Self:
        """`genes` are some of its own, in their order."""
        return (self if len(rows) == len(self) else self[rows]).keeping(self.genes.searchsorted(genes))

    def keeping(self, columns: Ints) -> Self:
        values = self.expression
        if len(columns) == values.shape[1]:
            return self
        kept = values.take(columns, axis=1) if isinstance(values, np.ndarray) else values[:, columns]
        return replace(self, expression=kept, genes=self.genes[columns])


@dataclass(frozen=True)
class Survival:
    """Each `stratum` has its own baseline hazard. `competing` marks the censored whom another event removed."""

    years: Floats
    event: Flags
    patients: Ints
    stratum: Ints | None = None
    competing: Flags | None = None

    @property
    def kinds(self) -> Ints:
        """What the folds are balanced by."""
        return self.event.astype(np.intp)

    def strata_rows(self) -> list[Ints]:
        stratum = np.zeros(len(self.years)) if self.stratum is None else self.stratum
        return [np.flatnonzero(stratum == level) for level in np.unique(stratum)]

    def __getitem__(self, rows: Ints) -> Self:
        return replace(self, **{name: values[rows] for name, values in vars(self).items() if values is not None})


@dataclass(frozen=True)
class Labels:
    """`codes` index `names`. A fold keeps all the names, even those of classes it lacks."""

    codes: Ints
    names: Sequence[str]
    ordered: bool
    patients: Ints

    @property
    def kinds(self) -> Ints:
        return self.codes

    def __getitem__(self, rows: Ints) -> Self:
        return replace(self, codes=self.codes[rows], patients=self.patients[rows])


type Outcome = Survival | Labels


def centred(terms: Floats) -> Floats:
    """Clinical terms less their means, so that an unknown value counts as average."""
    return np.nan_to_num(terms - moments(terms).mean)


@dataclass(frozen=True)
class Context:
    """What the evidence is set against. `terms` are clinical, with NaN where unknown; columns hold each one's level."""

    term_names: Sequence[str]
    terms: Floats
    subgroups: Mapping[str, Cells] = field(default_factory=dict)
    sites: Mapping[str, Cells] = field(default_factory=dict)

    def __getitem__(self, rows: Ints) -> Self:
        subgroups, sites = (
            {name: [cells[row] for row in rows] for name, cells in columns.items()}
            for columns in (self.subgroups, self.sites)
        )
        return replace(self, terms=self.terms[rows], subgroups=subgroups, sites=sites)


@dataclass(frozen=True)
class Cohort:
    """`raw` is as the user gave it. `transformed` has the same samples and genes on the model's scale."""

    raw: Matrix
    transformed: DenseOrSparse
    transform: Transform
    features: Features
    covariates: Sequence[Covariate]
    outcome: Outcome
    endpoint: str
    patients_known: bool
    patient_ids: Sequence[str]
    cells: bool
    data: TrainingData
    context: Context
    stratum: Covariate | None = None

    @property
    def terms(self) -> list[str]:
        return [term for covariate in self.covariates for term in covariate.terms]

    @property
    def strata(self) -> int:
        return len(self.stratum.levels) if self.stratum else 0

    def take(self, rows: Ints) -> Self:
        return replace(
            self,
            raw=self.raw.take(rows.tolist()),
            transformed=self.transformed[rows],
            features=self.features[rows],
            outcome=self.outcome[rows],
            patient_ids=[self.patient_ids[row] for row in rows],
            context=self.context[rows],
        )

    def names(self, genes: Ints) -> list[str]:
        return [self.raw.features[gene] for gene in genes]
