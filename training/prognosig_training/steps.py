"""Pipeline steps that come before the learner. They are fitted to the training fold alone."""

from typing import Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin

from prognosig_contracts.alignment import dense
from prognosig_contracts.errors import InputError
from prognosig_contracts.tables import Ints
from prognosig_registry.scoring.transforms import standardised
from prognosig_training.cohort import Features, Outcome
from prognosig_training.stats.moments import moments


class GeneFilter(TransformerMixin, BaseEstimator):
    """`fit` sets the ascending columns to keep."""

    kept_: Ints

    def transform(self, features: Features) -> Features:
        return features.keeping(self.kept_)


class VariableGenes(GeneFilter):
    """Keeps the genes that vary, and of those the `limit` that vary most."""

    def __init__(self, limit: int | None = None) -> None:
        self.limit = limit

    def fit(self, features: Features, outcome: Outcome | None = None) -> Self:
        summary = moments(features.expression)
        varying = np.flatnonzero(summary.varying)
        if not len(varying):
            raise InputError("No gene is expressed in, and varies between, enough samples. Check the expression data.")
        self.kept_ = np.sort(varying[np.argsort(-summary.deviation[varying], kind="stable")[: self.limit]])
        return self


class Standardise(TransformerMixin, BaseEstimator):
    """Genes to mean 0 and deviation 1, clinical terms to mean 0. A missing value becomes the mean."""

    def fit(self, features: Features, outcome: Outcome | None = None) -> Self:
        summary = moments(features.expression)
        self.genes_, self.centre_, self.spread_ = features.genes, summary.mean, summary.deviation
        self.clinical_means_ = moments(features.clinical).mean
        return self

    def transform(self, features: Features) -> Features:
        values = features.expression
        expression = standardised(
            values if isinstance(values, np.ndarray) else dense(values), self.centre_, self.spread_
        )
        clinical = features.clinical - self.clinical_means_
        expression[np.isnan(expression)] = 0
        clinical[np.isnan(clinical)] = 0
        return Features(expression, features.genes, clinical)
