"""`auto`."""

from sklearn.base import BaseEstimator

from prognosig_contracts.recipe import Recipe
from prognosig_training.cohort import Cohort
from prognosig_training.learners.blend import Blend
from prognosig_training.methods.base import Count, LabelMethod, Method, SurvivalMethod
from prognosig_training.steps import Standardise, VariableGenes


class Auto(Method):
    takes_covariates = True
    uses_ramps = True

    max_genes: Count = 500
    candidates: Count = 5000

    def steps(self, cohort: Cohort, recipe: Recipe) -> list[BaseEstimator]:
        equal_priors = isinstance(self, LabelMethod) and self.priors == "equal"
        learner = Blend(self.max_genes, equal_priors, self._inner_folds(cohort), recipe.seed)
        return [VariableGenes(self.candidates), Standardise(), learner]


class AutoSurvival(Auto, SurvivalMethod):
    pass


class AutoLabels(Auto, LabelMethod):
    pass
