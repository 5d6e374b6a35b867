"""`celltype`."""

from sklearn.base import BaseEstimator

from prognosig_contracts.recipe import Recipe
from prognosig_training.cohort import Cohort
from prognosig_training.learners.svm import MarkerSvm
from prognosig_training.methods.base import Count, LabelMethod, Numbers
from prognosig_training.steps import ExpressedGenes, Standardise, VariableGenes


class CellType(LabelMethod):
    primary_metric = "balanced_accuracy"
    cells = True

    max_genes: Count = 1000
    cost: Numbers = [0.1, 1]
    candidates: Count = 5000
    min_cells: Count = 3

    def steps(self, cohort: Cohort, recipe: Recipe) -> list[BaseEstimator]:
        learner = MarkerSvm(self.max_genes, self.cost, self.priors == "equal", self._inner_folds(cohort), recipe.seed)
        return [ExpressedGenes(self.min_cells), VariableGenes(self.candidates), Standardise(), learner]
