"""A model before it is registered, with all that is logged beside it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Self

from prognosig_registry.bundle import Bundle
from prognosig_training.progress import Progress

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True)
class Finding:
    """A section that a method adds to its report. It is all plain text, and names no sample."""

    title: str
    text: str
    header: Sequence[str] = ()
    rows: Sequence[Sequence[object]] = ()
    figure: Figure | None = None


@dataclass(frozen=True)
class Draft:
    bundle: Bundle
    files: Mapping[str, bytes]
    findings: Sequence[Finding] = ()
    progress: Progress = field(default_factory=Progress)

    def adding(self, *findings: Finding, files: Mapping[str, bytes] | None = None) -> Self:
        return replace(self, files={**self.files, **(files or {})}, findings=[*self.findings, *findings])

    def with_card(self, **fields: object) -> Self:
        return replace(self, bundle=replace(self.bundle, card=self.bundle.card.model_copy(update=fields)))

    def with_evidence(self, **fields: object) -> Self:
        return self.with_card(evidence=self.bundle.card.evidence.model_copy(update=fields))

    def with_scoring(self, **fields: object) -> Self:
        return replace(self, bundle=replace(self.bundle, scoring=self.bundle.scoring.model_copy(update=fields)))
