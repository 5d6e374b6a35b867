"""`svm-rfe`."""

from collections.abc import Sequence
from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, model_validator
from sklearn.base import BaseEstimator
from sklearn.pipeline import Pipeline

from prognosig_contracts.recipe import Names, Recipe, as_list
from prognosig_contracts.tables import Matrix
from prognosig_training.assembly.patients import patient_column
from prognosig_training.assembly.samples import read_samples
from prognosig_training.assembly.tissues import column_of
from prognosig_training.cohort import Cohort
from prognosig_training.learners.screen import Inputs, Screen, cancer_specific, differential, monotone
from prognosig_training.learners.svm import RecursiveSvm
from prognosig_training.methods.base import Count, LabelMethod, Numbers
from prognosig_training.stats.selection import FDR, FOLD_CHANGE, MAX_OTHERS, TREND_P, Direction
from prognosig_training.steps import Standardise, VariableGenes

Selections = Annotated[list[Literal["differential", "cancer-specific", "monotone"]], BeforeValidator(as_list)]
Share = Annotated[float, Field(gt=0, le=1)]
# Each setting of a selection, and the selections that read it.
_READ_BY = {
    "control": ("differential", "cancer-specific", "monotone"),
    "direction": ("differential",),
    "fold_change": ("differential", "cancer-specific"),
    "fdr": ("differential", "cancer-specific"),
    "cancer": ("cancer-specific",),
    "max_others": ("cancer-specific",),
    "trend_levels": ("monotone",),
    "p_value": ("monotone",),
}


class SvmRfe(LabelMethod):
    max_genes: Count = 100
    cost: Numbers = [0.01, 0.3]
    candidates: Count = 5000

    select: Selections | None = None
    control: str | None = None
    direction: Direction | None = None
    fold_change: Annotated[float, Field(ge=1)] | None = None
    fdr: Share | None = None
    cancer: str | None = None
    max_others: Annotated[int, Field(ge=0)] | None = None
    trend_levels: Names | None = None
    p_value: Share | None = None

    @model_validator(mode="after")
    def _settings_have_their_selection(self) -> Self:
        for setting, readers in _READ_BY.items():
            if getattr(self, setting) is not None and not set(readers) & set(self.select or ()):
                raise ValueError(f"{setting} needs select={' or '.join(readers)}")
        if self.select and self.batch:
            raise ValueError("select compares uncorrected samples, so it does not go with batch")
        if "cancer-specific" in (self.select or ()) and not self.cancer:
            raise ValueError("select=cancer-specific needs the cancer, such as cancer=cancer_type=BRCA")
        return self

    def steps(self, cohort: Cohort, recipe: Recipe) -> list[BaseEstimator]:
        folds, screen = self._inner_folds(cohort), self._screen(cohort, recipe) if self.select else None
        learner = RecursiveSvm(self.max_genes, self.cost, self.priors == "equal", folds, recipe.seed, screen)
        return [VariableGenes(self.candidates), Standardise(), learner]

    def samples_used(self, pipeline: Pipeline, cohort: Cohort, recipe: Recipe) -> tuple[Matrix, Sequence[str]]:
        if not self.select:
            return super().samples_used(pipeline, cohort, recipe)
        samples = pipeline[-1].screen.samples_used()
        group = patient_column(recipe.group, samples.roster)
        return samples.raw.take(samples.roster.rows), samples.roster.cells(group) if group else samples.roster.ids

    def _screen(self, cohort: Cohort, recipe: Recipe) -> Screen:
        columns = [recipe.label, column_of(self.control), column_of(self.cancer)]
        samples = read_samples(recipe, cohort.names(cohort.features.genes), columns, transform=self.transform)
        fold_change, fdr = self.fold_change or FOLD_CHANGE, self.fdr or FDR
        max_others = MAX_OTHERS if self.max_others is None else self.max_others
        inputs = Inputs(samples, recipe.where, self.control)
        makers = {
            "differential": lambda: differential(inputs, self.direction or "both", fold_change, fdr),
            "cancer-specific": lambda: cancer_specific(inputs, self.cancer or "", max_others, fold_change, fdr),
            "monotone": lambda: monotone(inputs, recipe.label or "", self.trend_levels or [], self.p_value or TREND_P),
        }
        return Screen([make() for name, make in makers.items() if name in (self.select or ())], samples, cohort)
