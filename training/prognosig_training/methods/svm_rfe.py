"""`svm-rfe`."""

from sklearn.base import BaseEstimator

from prognosig_contracts.recipe import Recipe
from prognosig_training.cohort import Cohort
from prognosig_training.learners.svm import RecursiveSvm
from prognosig_training.methods.base import Count, LabelMethod, Numbers
from prognosig_training.steps import Standardise, VariableGenes


class SvmRfe(LabelMethod):
    max_genes: Count = 100
    cost: Numbers = [0.01, 0.3]
    candidates: Count = 5000

    def steps(self, cohort: Cohort, recipe: Recipe) -> list[BaseEstimator]:
        learner = RecursiveSvm(
            self.max_genes, self.cost, self.priors == "equal", self._inner_folds(cohort), recipe.seed
        )
        return [VariableGenes(self.candidates), Standardise(), learner]
