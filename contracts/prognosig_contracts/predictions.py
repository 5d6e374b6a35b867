"""What the scorer answers. These are typed dictionaries, so that an answer costs no more than its JSON."""

from typing import Literal, NotRequired

# Pydantic cannot read the standard library's TypedDict before Python 3.12.
from typing_extensions import TypedDict

NoteCode = Literal[
    "missing_genes",
    "imputed_genes",
    "wrong_scale",
    "empty_sample",
    "bad_value",
    "bad_covariate",
    "missing_covariates",
    "imputed_covariate",
    "unknown_cell",
    "other_protocol",
]
# The label of a cell that resembles no trained class.
UNKNOWN = "unknown"
ProbabilityKind = Literal["overall survival", "net risk", "cumulative incidence"]
RiskGroup = Literal["low", "intermediate", "high"]


class Note(TypedDict):
    code: NoteCode
    message: str


class SurvivalPoint(TypedDict):
    """A probability at `years`, with its 95% interval."""

    years: float
    probability: float
    lower: float
    upper: float


class Driver(TypedDict):
    """A gene's part in the risk score, or in the log odds of the label against the next most probable."""

    gene: str
    contribution: float
    z_score: float


class Answer(TypedDict, total=False):
    """A survival model fills the fields before `label`, and a label model the rest. `drivers` come on request."""

    risk_score: float
    risk_percentile: int
    risk_group: RiskGroup
    borderline: bool
    survival: list[SurvivalPoint]
    cumulative_incidence: list[SurvivalPoint]
    label: str
    probabilities: dict[str, float]
    plausible_labels: list[str]
    drivers: list[Driver]


class Prediction(Answer):
    """A refused sample has no answer, and its notes say why."""

    id: str
    status: Literal["ok", "refused"]
    notes: list[Note]


class ModelStamp(TypedDict):
    name: str
    version: int | None
    endpoint: str
    beats_chance: bool
    probability_kind: NotRequired[ProbabilityKind]
    cohort_relative: NotRequired[bool]
    adapted_from: NotRequired[str]


class PredictResponse(TypedDict):
    model: ModelStamp
    predictions: list[Prediction]


class ProfileResponse(TypedDict):
    results: list[PredictResponse]
