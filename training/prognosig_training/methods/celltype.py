"""`celltype`."""

from typing import TYPE_CHECKING, Annotated, Literal, Self, get_args

import numpy as np
from pydantic import Field, model_validator
from sklearn.base import BaseEstimator
from sklearn.pipeline import make_pipeline

from prognosig_contracts.errors import InputError
from prognosig_contracts.genes.hgnc import biotypes
from prognosig_contracts.recipe import Recipe
from prognosig_contracts.tables import Ints
from prognosig_registry.scoring.transforms import logged
from prognosig_training.cells.filters import DifferentialGenes, ExpressedGenes, LassoGenes, MarkerCandidates
from prognosig_training.cohort import Cohort, Labels
from prognosig_training.draft import Draft
from prognosig_training.learners.base import Learner
from prognosig_training.learners.markers import MarkerRidge, MarkerSvm
from prognosig_training.methods.base import Count, LabelMethod, Numbers
from prognosig_training.steps import Standardise, VariableGenes

if TYPE_CHECKING:
    from prognosig_training.evaluation.nested import Evaluation

AfterLasso = Literal["svm", "neural-network", "random-forest", "boosted-trees", "knn", "naive-bayes", "decision-tree"]
MAX_CELLS_AFTER_LASSO = 10_000
_BIOTYPES = {"protein-coding": {"protein_coding"}, "lncRNA": {"lncRNA"}, "both": {"protein_coding", "lncRNA"}}


class CellType(LabelMethod):
    primary_metric = "balanced_accuracy"
    cells = True

    learner: Literal["ridge", "linear-svm", AfterLasso] = "ridge"
    compare_learners: bool = False
    biotype: Literal["any", "protein-coding", "lncRNA", "both"] = "any"
    max_genes: Count = 1000
    cost: Numbers | None = None
    candidates: Count = 5000
    min_cells: Count = 3
    min_expression: float = Field(default=2, ge=0)
    fdr: float = Field(default=0.05, gt=0, le=1)
    # The fewest that can show a model to be better. More would take most of the job's time.
    random_panels: Annotated[int, Field(ge=0, le=10_000)] | None = 19
    unknown_below: float = Field(default=0.5, ge=0, le=1)

    @model_validator(mode="before")
    @classmethod
    def _implies_the_linear_svm(cls, settings: dict[str, object]) -> dict[str, object]:
        ordered = str(settings.get("ordered")).lower() in ("true", "yes", "1", "on")
        return {"learner": "linear-svm"} | settings if ordered or "cost" in settings else settings

    @model_validator(mode="after")
    def _suits_the_learner(self) -> Self:
        if self.cost and self.learner not in ("svm", "linear-svm"):
            raise ValueError("cost is for learner=svm or learner=linear-svm")
        if self.ordered and self.learner != "linear-svm":
            raise ValueError("ordered classes need learner=linear-svm")
        return self

    def steps(self, cohort: Cohort, recipe: Recipe) -> list[BaseEstimator]:
        after_lasso = self.learner in get_args(AfterLasso)
        if (after_lasso or self.compare_learners) and len(cohort.features) > MAX_CELLS_AFTER_LASSO:
            raise InputError(
                f"The lasso and its seven learners take up to {MAX_CELLS_AFTER_LASSO:,} cells, not "
                f"{len(cohort.features):,}. Use the default learner, or choose fewer cells with --where."
            )
        if after_lasso:
            return [*self._lasso_steps(cohort, recipe), self._after_lasso(self.learner, recipe)]
        equal, folds, filters = self.priors == "equal", self._inner_folds(cohort), self._filters(cohort)
        if self.learner == "linear-svm":
            return [
                *filters,
                Standardise(),
                MarkerSvm(self.max_genes, self.cost or [0.1, 1], equal, folds, recipe.seed),
            ]
        candidates = MarkerCandidates(self.max_genes, folds, recipe.seed)
        return [*filters, candidates, Standardise(), MarkerRidge(self.max_genes, equal, folds, recipe.seed)]

    def _filters(self, cohort: Cohort) -> list[BaseEstimator]:
        floor = None
        if cohort.transform.name not in ("none", "rank"):
            total = None if cohort.transform.name == "log2" else np.array([1e6])
            floor = logged(np.array([[self.min_expression]]), cohort.transform.name, total).item()
        return [ExpressedGenes(self.min_cells, floor, self._of_biotype(cohort)), VariableGenes(self.candidates)]

    def _of_biotype(self, cohort: Cohort) -> Ints | None:
        if self.biotype == "any":
            return None
        genes = cohort.features.genes
        chosen = genes[[biotypes().get(name) in _BIOTYPES[self.biotype] for name in cohort.names(genes)]]
        if not len(chosen):
            raise InputError(
                f"None of the {len(genes):,} genes has biotype={self.biotype} in HGNC, which lists human genes. "
                "Leave the setting out, or name the genes with --genes."
            )
        return chosen

    def _lasso_steps(self, cohort: Cohort, recipe: Recipe) -> list[BaseEstimator]:
        lasso = LassoGenes(self.max_genes, self.inner_folds or 5, recipe.seed)
        return [*self._filters(cohort), DifferentialGenes(self.fdr), lasso, Standardise()]

    def _after_lasso(self, name: str, recipe: Recipe) -> Learner:
        from prognosig_training.learners.oversampled import Oversampled

        costs = self.cost if name == self.learner == "svm" else None
        return Oversampled(name, costs, self.priors == "equal", self.inner_folds or 5, recipe.seed)

    def complete(self, draft: Draft, evaluation: Evaluation, cohort: Cohort, recipe: Recipe) -> Draft:
        # The evaluator imports the methods.
        from prognosig_training.cells.evidence import by_patient, with_learners, with_unknown
        from prognosig_training.markers import describe_markers

        labels = cohort.outcome
        assert isinstance(labels, Labels)
        if lasso := evaluation.fitted.named_steps.get("lassogenes"):
            passed = len(evaluation.fitted["differentialgenes"].kept_)
            draft = draft.with_card(tuned=draft.bundle.card.tuned | {"anova_genes": passed, "penalty": lasso.penalty_})
        if cohort.patients_known:
            draft = by_patient(draft, evaluation, cohort, labels, recipe.seed)
        if self.unknown_below:
            draft = with_unknown(draft, evaluation, cohort, labels, self.unknown_below)
        if self.compare_learners:
            learners = {name: self._after_lasso(name, recipe) for name in get_args(AfterLasso)}
            draft = with_learners(
                draft, evaluation, cohort, make_pipeline(*self._lasso_steps(cohort, recipe)), learners
            )
        return describe_markers(draft, cohort)
