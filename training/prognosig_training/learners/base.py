"""What the evaluator and the exporter ask of a learner."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.special import softmax
from sklearn.base import BaseEstimator

from prognosig_contracts.tables import Floats, Ints
from prognosig_training.cohort import Features
from prognosig_training.learners.graph import Graph
from prognosig_training.splits import evenly_spaced

_PROBED_SAMPLES = 1000


class Learner(BaseEstimator):
    """Once fitted, it reads the columns `panel_` of the standardised genes, and the centred clinical terms.

    `tuned_` is what its inner folds chose.
    """

    panel_: Ints
    tuned_: dict[str, float]
    # Whether the graph holds training samples' expression, as a kernel's or a neighbour search's does.
    embeds_samples: bool = False

    def predict(self, features: Features) -> Floats:
        """One column, a risk score, or each class's probability."""
        raise NotImplementedError

    def graph(self) -> bytes:
        """`predict` in ONNX, from the panel's columns and then the clinical terms."""
        raise NotImplementedError

    def sensitivity(self, features: Features) -> Floats:
        """How each panel gene moves the risk score or each class's log odds; here, on average near these samples."""
        near = features[evenly_spaced(len(features), _PROBED_SAMPLES)]
        random = np.random.default_rng(0)
        rounds = -(-10 * max(len(self.panel_), 100) // len(near))
        nudges, changes = random.normal(0, 0.5, (rounds, len(near), len(self.panel_))), []
        for nudge in nudges:
            moved = near.expression.copy()
            moved[:, self.panel_] += nudge
            changes.append(self._linear_scale(replace(near, expression=moved)))
        x, y = np.vstack(list(nudges)), np.vstack(list(changes - self._linear_scale(near)))
        return np.linalg.solve(x.T @ x, x.T @ y)

    def _linear_scale(self, features: Features) -> Floats:
        output = self.predict(features)
        return output if output.shape[1] == 1 else np.log(output + 1e-3)

    def check(self, names: Sequence[str]) -> None:
        """Raises if the fit is not fit to register. `names` are those of the panel's genes and the clinical terms."""

    def statistics(self, spread: Floats) -> dict[str, Floats]:
        """Further columns of the gene table, for terms that were divided by `spread`."""
        return {}


class LinearLearner(Learner):
    """`weights_` has a row for each gene of `panel_` and then for each clinical term.

    It has one column, a risk score, or one for each class, whose softmax is the probabilities.
    """

    weights_: Floats
    intercepts_: Floats

    def predict(self, features: Features) -> Floats:
        panel_and_terms = np.hstack([features.expression[:, self.panel_], features.clinical])
        linear = panel_and_terms @ self.weights_ + self.intercepts_
        return linear if linear.shape[1] == 1 else softmax(linear, axis=1)

    def graph(self) -> bytes:
        inputs, outputs = self.weights_.shape
        graph = Graph(inputs)
        linear = graph("Add", graph("MatMul", graph.input, self.weights_), self.intercepts_)
        return graph.finish(linear if outputs == 1 else graph("Softmax", linear, axis=1), outputs)

    def sensitivity(self, features: Features) -> Floats:
        return self.weights_[: len(self.panel_)]
