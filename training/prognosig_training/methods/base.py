"""What every method has: its settings and a list of steps. Everything else is shared."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated, ClassVar, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, PositiveFloat, model_validator
from sklearn.base import BaseEstimator
from sklearn.pipeline import Pipeline, make_pipeline

from prognosig_contracts.card import Task, TransformName
from prognosig_contracts.recipe import Names, Recipe, as_list
from prognosig_contracts.tables import Matrix
from prognosig_training.cohort import Cohort
from prognosig_training.draft import Draft
from prognosig_training.learners.combat import ComBat
from prognosig_training.progress import Progress
from prognosig_training.splits import fold_count

if TYPE_CHECKING:
    from prognosig_training.evaluation.nested import Evaluation

HORIZONS = (1, 3, 5, 10)
Count = Annotated[int, Field(ge=1)]
Numbers = Annotated[list[PositiveFloat], BeforeValidator(as_list), Field(min_length=1, max_length=20)]


class Method(BaseModel):
    """The fields are what `--set` accepts."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    task: ClassVar[Task]
    primary_metric: ClassVar[str]
    cells: ClassVar[bool] = False
    takes_covariates: ClassVar[bool] = False
    # False when the score is given, so that samples of different folds can be compared.
    fits_score: ClassVar[bool] = True
    # Its yardsticks then use them too.
    uses_ramps: ClassVar[bool] = False

    folds: Annotated[int, Field(ge=2)] | Literal["loo"] | None = None
    repeats: int = Field(default=3, ge=1, le=100)
    inner_folds: Annotated[int, Field(ge=2, le=20)] | None = None
    transform: Literal["auto"] | TransformName = "auto"
    library_size: str | None = None
    compare_with: Names = []
    signatures: str | None = None
    signature_coverage: Annotated[float, Field(gt=0, le=1)] | None = None
    random_panels: Annotated[int, Field(ge=0, le=10_000)] | None = None
    subgroups: Names = []
    sites: str | None = None
    batch: str | None = None
    reference_batch: Annotated[str, Field(coerce_numbers_to_str=True)] | None = None

    @model_validator(mode="after")
    def _can_correct_batches(self) -> Self:
        if self.reference_batch and not self.batch:
            raise ValueError("reference_batch needs batch=COL or batch=file")
        if self.batch and (self.cells or not self.fits_score):
            raise ValueError("batch is for models that are fitted to tissue samples, so leave it out")
        return self

    def own_cohort(self, recipe: Recipe) -> Cohort | None:
        """For a method whose samples are not expression."""
        return None

    def with_outcome(self, cohort: Cohort, recipe: Recipe, progress: Progress) -> Cohort:
        """Slow work before the folds, such as that of a method that finds its own labels."""
        return cohort

    def steps(self, cohort: Cohort, recipe: Recipe) -> list[BaseEstimator]:
        """The list ends with `Standardise` and a `Learner`."""
        raise NotImplementedError

    def samples_used(self, pipeline: Pipeline, cohort: Cohort, recipe: Recipe) -> tuple[Matrix, Sequence[str]]:
        """Every sample that shapes the model, and its patient. None of them can test it."""
        return cohort.raw, cohort.patient_ids

    def complete(self, draft: Draft, evaluation: Evaluation, cohort: Cohort, recipe: Recipe) -> Draft:
        """Adds what is particular to this method to the model, its files or its report."""
        return draft

    def _inner_folds(self, cohort: Cohort) -> int:
        return fold_count(self.inner_folds, cohort.outcome)

    def pipeline(self, cohort: Cohort, recipe: Recipe) -> Pipeline:
        return make_pipeline(*[ComBat()] * bool(self.batch), *self.steps(cohort, recipe))


class SurvivalMethod(Method):
    task = "survival"
    primary_metric = "c_index"
    takes_covariates = True

    horizons: Numbers = list(HORIZONS)
    censor_at: PositiveFloat | None = None
    strata: str | None = None
    split: PositiveFloat | None = None
    risk_groups: Annotated[int, Field(ge=2, le=3)] | None = None
    cutoff: Annotated[list[float], BeforeValidator(as_list)] = []
    cutoff_percentile: Annotated[list[Annotated[float, Field(ge=1, le=99)]], BeforeValidator(as_list)] = []

    @model_validator(mode="after")
    def _cuts_one_way(self) -> Self:
        cuts = self.cutoff or self.cutoff_percentile
        if self.cutoff and self.cutoff_percentile:
            raise ValueError("give cutoff or cutoff_percentile, not both")
        if len(set(cuts)) != len(cuts) or len(cuts) > 2 or (cuts and self.risk_groups not in (None, len(cuts) + 1)):
            raise ValueError("give one cut-off for two risk groups, or two different ones for three")
        return self


class LabelMethod(Method):
    task = "classification"
    primary_metric = "auc"

    ordered: bool | None = None
    priors: Literal["cohort", "equal"] = "cohort"
