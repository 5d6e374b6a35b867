"""Additive models of ramps. A ramp follows one input between two bounds, and is flat outside them."""

from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from prognosig_contracts.tables import Floats, Ints
from prognosig_training.cohort import Features
from prognosig_training.learners.base import Learner
from prognosig_training.learners.graph import Graph

# In standard deviations. Beyond this, more of a gene changes nothing, so no outlier can carry a score.
GENE_REACH = 2.0
# A ramp that hardly varies is not magnified to match the others.
_LEAST_SPREAD = 0.2
_CLINICAL_KNOTS = (0.01, 0.2, 0.4, 0.6, 0.8, 0.99)
# Prior deviations of a clinical term's slope, and of each ramp's departure from it, per deviation of the term.
_CLINICAL_SLOPE, _CLINICAL_BEND = 0.5, 0.3


@dataclass(frozen=True)
class Ramps:
    """`source` says which input each ramp follows."""

    source: Ints
    low: Floats
    high: Floats

    def __call__(self, inputs: Floats) -> Floats:
        values = inputs.take(self.source, axis=1)
        return np.clip(values, self.low, self.high, out=values)

    def then(self, other: Ramps, inputs: int) -> Ramps:
        """These, and then `other`, whose inputs come after the first `inputs`."""
        source = np.r_[self.source, other.source + inputs]
        return Ramps(source, np.r_[self.low, other.low], np.r_[self.high, other.high])


def gene_ramps(genes: int) -> Ramps:
    """For standardised genes: every gene below its mean, and then every gene above it."""
    low = np.repeat([-GENE_REACH, 0.0], genes)
    return Ramps(np.tile(np.arange(genes), 2), low, low + GENE_REACH)


def scaled(values: Floats) -> tuple[Floats, Floats, Floats]:
    """The standardised columns, with their means and spreads. Overwrites `values`, which may be gigabytes."""
    means = values.mean(axis=0)
    values -= means
    spread = np.maximum(np.sqrt(np.einsum("ij,ij->j", values, values) / len(values)), _LEAST_SPREAD)
    values /= spread
    return values, means, spread


def clinical_ramps(clinical: Floats) -> Ramps:
    """Up to five for each term, end to end. A category gets one."""
    source, low, high = [], [], []
    for term, values in enumerate(clinical.T):
        knots = np.unique(np.quantile(values, _CLINICAL_KNOTS))
        # Zero is the mean, which stands in for a missing value.
        if len(knots) == 1 or len(np.unique(values[values != 0])) <= 2:
            knots = np.unique([values.min(), values.max()])
        source += [term] * (len(knots) - 1)
        low += knots[:-1].tolist()
        high += knots[1:].tolist()
    return Ramps(np.array(source, dtype=np.intp), np.array(low), np.array(high))


class ClinicalTerms:
    """The clinical terms' ramps, as columns whose weights have prior variance 1.

    A term's ramps share one slope, from which each may depart a little.
    """

    def __init__(self, clinical: Floats) -> None:
        self.ramps = clinical_ramps(clinical)
        self.means = self.ramps(clinical).mean(axis=0)
        shared = self.ramps.source[:, None] == np.arange(clinical.shape[1])
        spread = clinical.std(axis=0)[self.ramps.source, None]
        self.to_slopes = np.hstack([_CLINICAL_SLOPE * shared, _CLINICAL_BEND * np.eye(len(spread))]) / spread

    def __call__(self, clinical: Floats) -> Floats:
        return (self.ramps(clinical) - self.means) @ self.to_slopes


class RampLearner(Learner):
    """`ramps_` follow the panel's genes and then the clinical terms, and `slopes_` has a row for each.

    It has one column, a risk score, or one for each class, whose softmax is the probabilities.
    """

    ramps_: Ramps
    slopes_: Floats
    intercepts_: Floats
    inputs_: int

    def predict(self, features: Features) -> Floats:
        outputs = self.ramps_(self._inputs(features)) @ self.slopes_ + self.intercepts_
        return outputs if outputs.shape[1] == 1 else softmax(outputs, axis=1)

    def _inputs(self, features: Features) -> Floats:
        return np.hstack([features.expression[:, self.panel_], features.clinical])

    def graph(self) -> bytes:
        graph, ramps, columns = Graph(self.inputs_), self.ramps_, self.slopes_.shape[1]
        followed = graph("Gather", graph.input, ramps.source.astype(np.int64), axis=1)
        bounded = graph("Min", graph("Max", followed, ramps.low), ramps.high)
        outputs = graph("Add", graph("MatMul", bounded, self.slopes_), self.intercepts_)
        return graph.finish(outputs if columns == 1 else graph("Softmax", outputs, axis=1), columns)

    def sensitivity(self, features: Features) -> Floats:
        """The slope of the straight line that best fits each gene's part of the score."""
        inputs = self._inputs(features)
        followed, values = (inputs - inputs.mean(axis=0))[:, self.ramps_.source], self.ramps_(inputs)
        share = (followed * values).sum(axis=0) / np.maximum((followed**2).sum(axis=0), 1e-12)
        slopes = np.zeros((self.inputs_, self.slopes_.shape[1]))
        np.add.at(slopes, self.ramps_.source, self.slopes_ * share[:, None])
        return slopes[: len(self.panel_)]
