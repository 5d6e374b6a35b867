"""The parameters that training freezes and scoring applies: the content of a bundle's `scoring.json`."""

from collections.abc import Sequence
from typing import Literal, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from prognosig_contracts.card import TransformName, Units
from prognosig_contracts.clinical import ScaleName
from prognosig_contracts.tables import Ints


class Frozen(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class Transform(Frozen):
    """What is done to each sample first. Totals and ranks are taken over the `basis` genes."""

    name: TransformName
    units: Units
    basis: list[str] = []
    basis_shares: list[float] = Field(default=[], description="Each basis gene's usual share of the total.")
    library_size: Literal["unused", "accepted", "required"] = "unused"
    library_size_column: str = "library_size"
    whole_numbers: bool = Field(description="Whether the training values were all whole numbers.")
    lowest: float
    highest: float
    layers: list[Layer] = Field(default=[], description="If there are several, only their own transforms apply.")

    @classmethod
    def of_layers(cls, layers: list[Layer]) -> Transform:
        """It reads as the first layer's, with the basis genes of all."""
        basis = [gene for layer in layers for gene in layer.transform.basis]
        together = {"layers": layers, "basis": basis, "basis_shares": []}
        return layers[0].transform.model_copy(update=together if len(layers) > 1 else {})

    @property
    def each(self) -> list[Transform]:
        return [layer.transform for layer in self.layers] or [self]

    def reading(self, genes: Sequence[str]) -> Transform:
        """Without the layers' other genes, and so without the layers that have none of these."""
        layers = [one.model_copy(update={"genes": [genes[at] for at in one.positions(genes)]}) for one in self.layers]
        used = [layer for layer in layers if layer.genes]
        return self.of_layers(used) if used else self


class Layer(Frozen):
    name: str
    genes: list[str]
    transform: Transform

    def positions(self, genes: Sequence[str]) -> Ints:
        """Where the layer's genes are among these."""
        return np.flatnonzero(np.isin(genes, self.genes))


class Limits(Frozen):
    """The most that a sample may stray from the training samples; see `Conditional.strangeness`."""

    distance: float
    shift: float
    pattern: float
    extreme: float


class Novelty(Frozen):
    """What a cell must resemble to get a label; see `Resemblance`. The lists have an entry for each class."""

    genes: list[str]
    abundant: int = Field(description="How many of the first genes are there for being high in every class.")
    classes: list[str]
    centroids: list[list[float]]
    least_likeness: list[float]
    least_correlation: list[float]
    least_agreement: float


class Profile(Frozen):
    """The training distribution of the panel genes and then the anchor genes, after the transform.

    A gene is standardised by `centre` and `spread`; a null centre marks one that this platform lacks.
    Standardised genes have covariance `loadings @ loadings.T + diag(noise)`.
    """

    genes: list[str]
    panel_size: int
    centre: list[float | None]
    spread: list[float]
    loadings: list[list[float]]
    noise: list[float]
    sensitivity: list[list[float]] = Field(description="How each panel gene moves each output of the learner.")
    limits: Limits | None = Field(description="Null for cells, which are too varied to judge this way.")
    limits_without_anchors: Limits | None
    novelty: Novelty | None = None
    layer_limits: dict[str, tuple[Limits, Limits]] = Field(default={}, description="With anchors, and without.")

    def of_layer(self, layer: Layer) -> Self:
        at = layer.positions(self.genes).tolist()
        panel = [self.sensitivity[gene] for gene in at if gene < self.panel_size]
        by_gene = ("genes", "centre", "spread", "loadings", "noise")
        limits = dict(zip(("limits", "limits_without_anchors"), self.layer_limits[layer.name], strict=True))
        own = {name: [getattr(self, name)[gene] for gene in at] for name in by_gene}
        return self.model_copy(update=own | limits | {"panel_size": len(panel), "sensitivity": panel})


class Covariate(Frozen):
    """A clinical value is read as itself, as its rank on `scale`, or as indicators of each level but the first."""

    name: str
    logarithm: Literal["log", "log1p"] | None = None
    lowest: float = 0
    highest: float = 0
    scale: ScaleName | None = None
    levels: list[str] = []

    @property
    def terms(self) -> list[str]:
        if self.levels not in ([], ["0", "1"]) and self.scale is None:
            return [f"{self.name}={level}" for level in self.levels[1:]]
        return [f"{self.logarithm}({self.name})" if self.logarithm else self.name]


class Horizon(Frozen):
    years: float
    log_hazard: float
    log_variance: float
    mean_score: float


class CompetingRisk(Frozen):
    """The competing event's own hazard. Its score weighs the risk score and then the centred clinical terms."""

    weights: list[float]
    slope_variance: float
    horizons: list[Horizon]
    timing: list[list[tuple[float, float]]] = Field(
        description="For each horizon, the shares of the two hazards that fall in each short period before it."
    )


class Hazards(Frozen):
    """From a risk score to probabilities. `slope` was fitted to out-of-fold scores."""

    slope: float
    slope_variance: float
    horizons: list[Horizon]
    strata: list[list[Horizon]] = Field(default=[], description="In place of `horizons`, for each level in turn.")
    competing: CompetingRisk | None = None


class RiskHead(Hazards):
    """High risk is above `cutoff`. With three groups, low risk is up to `lower_cutoff`."""

    kind: Literal["risk"] = "risk"
    percentiles: list[float]
    cutoff: float
    lower_cutoff: float | None = None
    score_error: float | None = Field(default=None, description="A score this near a cut-off is borderline.")

    @property
    def cutoffs(self) -> list[float]:
        return [self.cutoff] if self.lower_cutoff is None else [self.lower_cutoff, self.cutoff]


class LabelHead(Frozen):
    kind: Literal["label"] = "label"
    labels: list[str]
    plausible_from: float


class Scoring(Frozen):
    """The learner reads the standardised panel and then the covariates' terms less `covariate_means`."""

    transform: Transform
    profile: Profile
    covariates: list[Covariate]
    covariate_means: list[float]
    stratum: Covariate | None = None
    head: RiskHead | LabelHead = Field(discriminator="kind")
    predicted_genes: dict[str, list[str]] = Field(default={}, description="A protein model's calls, for `--reaches`.")
