"""`formula`: a published signature. Its weights are never refitted."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Self

import numpy as np
from sklearn.base import BaseEstimator

from prognosig_contracts.errors import InputError, some
from prognosig_contracts.files.weights import read_weights
from prognosig_contracts.genes import find_features
from prognosig_contracts.recipe import File, Recipe
from prognosig_contracts.tables import Floats, Ints
from prognosig_training.cohort import Cohort, Features, Outcome, Survival
from prognosig_training.draft import Draft
from prognosig_training.learners.base import LinearLearner
from prognosig_training.methods.base import SurvivalMethod
from prognosig_training.steps import Standardise

if TYPE_CHECKING:
    from prognosig_training.evaluation.nested import Evaluation

# The bladder paper's five RNAs. TCGA measures the precursor of its miR-497-5p.
BLADDER = "bladder-five-rna"
BUILT_IN = {BLADDER: {"ANXA1": 0.3024, "TPST1": 0.1494, "PSMB10": -0.4377, "DLEU1": 0.4875, "hsa-mir-497": 0.4262}}


class _Panel(Standardise):
    """The formula's genes, by the whole cohort's centres and spreads. The weights undo these, so nothing leaks."""

    def __init__(self, columns: Ints, whole: Features) -> None:
        self.columns, self.whole = columns, whole

    def fit(self, features: Features, outcome: Outcome | None = None) -> Self:
        return super().fit(self.whole)

    def transform(self, features: Features) -> Features:
        return super().transform(features.keeping(self.columns))


class _GivenScore(LinearLearner):
    def __init__(self, weights: Floats, intercept: float) -> None:
        self.weights, self.intercept = weights, intercept

    def fit(self, features: Features, outcome: Survival) -> Self:
        self.panel_, self.tuned_ = np.arange(len(self.weights)), {}
        self.weights_, self.intercepts_ = self.weights[:, None], np.array([self.intercept])
        return self


class Formula(SurvivalMethod):
    fits_score = False
    takes_covariates = False

    weights: File

    @property
    def _name(self) -> str:
        return self.weights if isinstance(self.weights, str) else ""

    def steps(self, cohort: Cohort, recipe: Recipe) -> list[BaseEstimator]:
        """The score is the formula as printed, on the model's scale."""
        weights = BUILT_IN.get(self._name) or read_weights(self.weights)
        columns = self._columns(list(weights), cohort)
        order = np.argsort(columns)
        given, panel = np.array(list(weights.values()))[order], cohort.features.keeping(columns[order])
        scaler = Standardise().fit(panel)
        learner = _GivenScore(given * scaler.spread_, float(given @ scaler.centre_))
        return [_Panel(columns[order], panel), learner]

    def _columns(self, genes: Sequence[str], cohort: Cohort) -> Ints:
        found = find_features(genes, cohort.names(cohort.features.genes))
        if absent := [gene for gene, positions in zip(genes, found, strict=True) if not positions]:
            raise InputError(
                f"The cohort lacks {len(absent):,} of the formula's {len(genes):,} genes, or they are constant or "
                f"mostly missing: {some(absent)}. Add their layer with another --expression, or remove them from the "
                "weights, which makes it another formula."
            )
        columns = np.array([positions[0] for positions in found])
        if twice := [gene for gene, column in zip(genes, columns, strict=True) if np.sum(columns == column) > 1]:
            raise InputError(f"The formula has one gene under several names: {some(twice)}. Keep one.")
        return columns

    def complete(self, draft: Draft, evaluation: Evaluation, cohort: Cohort, recipe: Recipe) -> Draft:
        caveat = "These figures are optimistic if the weights were fitted to any of these patients."
        if self._name == BLADDER:
            caveat = "The weights were fitted to half of TCGA-BLCA, so on that cohort these figures are optimistic."
        return draft.with_evidence(caveats=[*draft.bundle.card.evidence.caveats, caveat], in_sample={})
