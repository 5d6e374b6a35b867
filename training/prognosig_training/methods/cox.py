"""`cox` and `coxnet`."""

from typing import Annotated

from pydantic import Field
from sklearn.base import BaseEstimator

from prognosig_contracts.errors import InputError
from prognosig_contracts.recipe import Recipe
from prognosig_training.cohort import Cohort
from prognosig_training.learners.cox import PanelCox, ScreenedCox
from prognosig_training.learners.coxnet import Coxnet
from prognosig_training.methods.base import Count, SurvivalMethod
from prognosig_training.steps import Standardise, VariableGenes

_LARGEST_GIVEN_PANEL = 200


class Cox(SurvivalMethod):
    screen: bool | None = None
    max_genes: Annotated[int, Field(ge=1, le=_LARGEST_GIVEN_PANEL)] | None = None
    p_value: float = Field(default=0.05, gt=0, le=1)

    def steps(self, cohort: Cohort, recipe: Recipe) -> list[BaseEstimator]:
        genes = len(cohort.features.genes)
        panel_given = recipe.genes is not None and genes <= (self.max_genes or _LARGEST_GIVEN_PANEL)
        if self.screen or (self.screen is None and not panel_given):
            screened = ScreenedCox(self.max_genes or 30, self.p_value, self._inner_folds(cohort), recipe.seed)
            return [VariableGenes(), Standardise(), screened]
        if genes > (limit := self.max_genes or _LARGEST_GIVEN_PANEL):
            raise InputError(
                f"Without the screen, `cox` fits at most {limit} genes, not {genes:,}. Use --genes or `coxnet`."
            )
        return [VariableGenes(), Standardise(), PanelCox()]


class ElasticNetCox(SurvivalMethod):
    l1_ratio: float = Field(default=0.05, ge=0.001, le=1)
    max_genes: Count | None = None
    candidates: Count = 5000

    def steps(self, cohort: Cohort, recipe: Recipe) -> list[BaseEstimator]:
        learner = Coxnet(self.l1_ratio, self.max_genes, self._inner_folds(cohort), recipe.seed)
        return [VariableGenes(self.candidates), Standardise(), learner]
