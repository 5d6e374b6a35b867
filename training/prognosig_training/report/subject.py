"""What a report is made from."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from prognosig_contracts.evidence import Evidence, Validation
from prognosig_contracts.tables import Floats, Ints
from prognosig_registry.bundle import Bundle
from prognosig_training.draft import Finding
from prognosig_training.evaluation.held_out import Trial


@dataclass(frozen=True)
class Nouns:
    """`patients` is what no split separates."""

    samples: str = "samples"
    patients: str = "patients"
    gene: str = "gene"


@dataclass(frozen=True)
class Subject:
    """`expression(rows, genes)` gives the trial's transformed values, for positions in the card's genes."""

    bundle: Bundle
    trial: Trial
    expression: Callable[[Ints, Ints], Floats]
    gene_table: bytes = b""
    findings: Sequence[Finding] = ()
    validation: Validation | None = None

    @property
    def evidence(self) -> Evidence:
        return (self.validation or self.bundle.card).evidence

    @property
    def endpoint(self) -> str:
        return (self.validation or self.bundle.card).endpoint

    @property
    def nouns(self) -> Nouns:
        if self.bundle.card.reads_proteins:
            return Nouns("proteins", "families", "feature")
        return Nouns("cells", "donors") if self.bundle.card.method == "celltype" else Nouns()
