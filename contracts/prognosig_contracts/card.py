"""The model card: what a model is, what it was trained on, and how well it does."""

from datetime import datetime
from typing import Literal

from pydantic import BaseModel, Field, JsonValue

from prognosig_contracts.evidence import Evidence, Validation
from prognosig_contracts.predictions import ModelStamp, ProbabilityKind

Task = Literal["survival", "classification"]
Units = Literal["counts", "linear", "log", "z-score", "protein"]
TransformName = Literal["none", "log2", "log-cpm", "log-cp10k", "rank"]


class LayerScale(BaseModel):
    name: str
    units: Units
    transform: TransformName
    genes: list[str] = Field(description="Its panel genes, then its anchor genes.")


class InputScale(BaseModel):
    """What the model expects to be sent."""

    units: Units
    transform: TransformName = Field(description="Applied inside the model, to each sample alone.")
    cohort_relative: bool = Field(description="Trained on z-scores: other cohorts reach it through `adapt`.")
    anchor_genes: list[str] = Field(description="Optional; they sharpen the scale check, not the score.")
    source_names: dict[str, str] = Field(description="The data's own spelling of each gene that was renamed.")
    basis_genes: int = Field(description="How many genes the totals or ranks are taken over.")
    layers: list[LayerScale] = Field(default=[], description="If there are several; the fields above are the first's.")


class TrainingData(BaseModel):
    checksums: dict[str, str] = Field(description="SHA-256 of each input.")
    samples_read: int
    dropped: dict[str, int] = Field(description="How many samples were left out, by reason.")
    candidate_genes: int
    remarks: list[str]
    case_mix: dict[str, dict[str, float]] = Field(description="Shares of each category, for `adapt --match`.")


class Adaptation(BaseModel):
    """The parent's evidence is kept here, apart from the card's own: it was measured on another platform."""

    parent: str
    parent_evidence: Evidence
    reference_samples: int
    effective_samples: float
    matched_on: str | None
    reference_checksum: str
    dropped: dict[str, int]
    genes_absent: list[str]


class ModelCard(BaseModel):
    name: str
    version: int | None = Field(default=None, description="Given by the registry, as are the aliases.")
    aliases: list[str] = Field(default_factory=list)
    task: Task
    method: str
    endpoint: str
    competing: str | None = Field(default=None, description="The column of the competing event, if there is one.")
    genes: list[str]
    covariates: list[str]
    stratum: str | None = Field(default=None, description="A clinical column that each sample must come with.")
    labels: list[str] | None = None
    ordered: bool = False
    clusters: dict[str, list[str]] = Field(default={}, description="Groups of the genes, for `--genes MODEL:CLUSTER`.")
    embeds_samples: bool = Field(default=False, description="Whether the model holds training samples' expression.")
    input: InputScale
    evidence: Evidence
    validations: list[Validation] = Field(default=[], description="Given by the registry.")
    adaptation: Adaptation | None = None
    data: TrainingData
    settings: dict[str, JsonValue]
    tuned: dict[str, float] = Field(description="What the inner folds chose.")
    seed: int
    libraries: dict[str, str]
    created: datetime

    @property
    def probability_kind(self) -> ProbabilityKind:
        """Only death from any cause has nothing that competes with it."""
        if self.competing:
            return "cumulative incidence"
        return "overall survival" if self.endpoint.casefold() == "overall survival" else "net risk"

    @property
    def beats_chance(self) -> bool:
        """An adapted model has no evidence but its validations."""
        if self.adaptation and self.validations:
            return all(one.evidence.beats_chance for one in self.validations)
        return self.evidence.beats_chance

    @property
    def reads_proteins(self) -> bool:
        """Then `genes` are features of a sequence, samples are proteins, and patients are families of homologues."""
        return self.input.units == "protein"

    def stamp(self) -> ModelStamp:
        """The part of the card that heads every answer."""
        stamp = ModelStamp(name=self.name, version=self.version, endpoint=self.endpoint, beats_chance=self.beats_chance)
        if self.task == "survival":
            stamp["probability_kind"] = self.probability_kind
        if self.input.cohort_relative:
            stamp["cohort_relative"] = True
        if self.adaptation:
            stamp["adapted_from"] = self.adaptation.parent
        return stamp


class ModelSummary(BaseModel):
    """One registered name, as `models list` shows it."""

    name: str
    versions: list[int]
    aliases: dict[str, int]


class ModelList(BaseModel):
    models: list[ModelSummary]
