"""How well a model does on samples that it had not seen, and against what."""

from datetime import datetime
from typing import Literal

from pydantic import BaseModel, Field


class Estimate(BaseModel):
    """A figure with its 95% interval."""

    value: float
    lower: float
    upper: float

    def __str__(self) -> str:
        return f"{self.value:.3f} (95% interval {self.lower:.3f} to {self.upper:.3f})"


class ChiSquare(BaseModel):
    statistic: float
    degrees: int
    p_value: float


class HazardRatio(BaseModel):
    """Null where it cannot be estimated. `adjusted` holds all the other terms fixed."""

    term: str
    alone: Estimate | None
    adjusted: Estimate | None


class CalibrationPoint(BaseModel):
    predicted: float
    observed: Estimate
    samples: int


class Calibration(BaseModel):
    """`of` names the probability: an event by a horizon, a class, or the label that was given."""

    of: str
    points: list[CalibrationPoint]


class NetBenefit(BaseModel):
    """True positives less weighted false positives, per patient, of treating those above the threshold."""

    threshold: float
    model: Estimate
    treat_all: float


class DecisionCurve(BaseModel):
    years: float
    points: list[NetBenefit]


class GroupCurve(BaseModel):
    """What became of a risk group: Kaplan-Meier, or with a competing event one less the cumulative incidence."""

    group: str
    samples: int
    years: list[float] = Field(description="Evenly spaced, up to the last horizon while 10 patients are at risk.")
    event_free: list[float]


class ClassResult(BaseModel):
    """`called` is this class's row of the confusion matrix, as the mean over the repeats."""

    samples: int
    called: dict[str, float]
    sensitivity: Estimate | None
    specificity: Estimate | None
    auc: Estimate | None


class Subgroup(BaseModel):
    """`estimate` is of the primary metric, and null where there are too few samples."""

    column: str
    level: str
    samples: int
    estimate: Estimate | None


class Yardstick(BaseModel):
    """The primary metric of something simpler, refitted on the model's own folds."""

    kind: Literal["clinical", "random", "signature"]
    name: str
    estimate: Estimate | None = Field(default=None, description="Null when it is not evaluable.")
    difference: Estimate | None = Field(default=None, description="The model less the yardstick, paired by patient.")
    result: Literal["better", "no clear difference", "worse", "not evaluable"] = Field(description="Of the model.")
    note: str = ""
    genes: int | None = None
    genes_found: int | None = None
    hazard_ratio: Estimate | None = Field(default=None, description="Of a signature's risk groups, high against low.")
    weights: dict[str, float] = Field(
        default={}, description="A signature's, for standardised genes and fitted to all samples. `validate` uses them."
    )
    panels: list[float] = Field(default=[], description="Each random panel's figure.")
    share_as_good: float | None = Field(default=None, description="Of the random panels, counting the model as one.")


class Roc(BaseModel):
    """The area under one score's ROC curve, and DeLong's test of the model against that score."""

    outcome: str
    score: str
    samples: int
    auc: Estimate
    difference: Estimate | None = Field(default=None, description="The model less this score, on the same samples.")
    p_value: float | None = None


class Evidence(BaseModel):
    """Accuracy on samples that the model under test had not seen."""

    scheme: str
    samples: int
    patients: int | None = Field(default=None, description="Null when no patient column was known.")
    events: int | None = None
    beats_chance: bool = Field(
        description="Whether the primary metric's lower bound is above `chance`. In training, subtypes must also be "
        "tighter than one Gaussian cloud's clusters."
    )
    primary_metric: str | None = None
    chance: float | None = None
    metrics: dict[str, Estimate]
    caveats: list[str] = Field(default=[], description="What limits these figures; the verdict repeats them.")
    in_sample: dict[str, float] = Field(default={}, description="On the training samples: optimistic, not evidence.")
    tests: dict[str, ChiSquare] = {}
    hazard_ratios: list[HazardRatio] = []
    calibration: list[Calibration] = []
    decision_curve: DecisionCurve | None = None
    group_curves: list[GroupCurve] = []
    classes: dict[str, ClassResult] = {}
    subgroups: list[Subgroup] = []
    sites: list[Subgroup] = Field(default=[], description="Each scored by a model fitted to the other sites.")
    yardsticks: list[Yardstick] = []
    roc: list[Roc] = []
    learners: dict[str, dict[str, Estimate]] = Field(default={}, description="Other learners on the same folds.")
    selection: dict[str, float] = Field(default={}, description="The share of the folds that chose each gene.")
    left_out: dict[str, int] = Field(default={}, description="Of a validation cohort, by reason.")
    refused: int = Field(default=0, description="Validation samples that the model would not score.")
    training_samples: int = Field(default=0, description="Validation samples left out as the model's own.")

    @property
    def headline(self) -> str:
        if self.primary_metric is None:
            return "not measured"
        return f"{self.primary_metric} {self.metrics[self.primary_metric]}"


class Validation(BaseModel):
    """An external cohort's result. `checksum` covers its files and options; the run has the whole evidence."""

    cohort: str
    checksum: str
    endpoint: str
    evidence: Evidence
    run_id: str
    created: datetime
