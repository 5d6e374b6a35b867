"""Seven of scikit-learn's classifiers: the settings tried for each, its class scores, and those scores in ONNX."""

from collections.abc import Sequence
from typing import ClassVar

import numpy as np
from scipy.special import softmax
from sklearn.ensemble import GradientBoostingClassifier, RandomForestClassifier
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import NearestNeighbors
from sklearn.neural_network import MLPClassifier
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from prognosig_contracts.tables import Floats, Ints
from prognosig_training.learners.graph import Graph
from prognosig_training.learners.trees import sum_of_trees


class Classifier:
    """Fitted when made. `codes` has every class from 0 up, and at least two."""

    setting: ClassVar[str]
    values: ClassVar[Sequence[float]]
    embeds_samples: ClassVar[bool] = False

    def __init__(self, x: Floats, codes: Ints, value: float, seed: int) -> None:
        raise NotImplementedError

    def scores(self, x: Floats) -> Floats:
        """A column for each class or, of two classes, perhaps only the second's."""
        raise NotImplementedError

    def nodes(self, graph: Graph) -> str:
        raise NotImplementedError


def _squared_distances(graph: Graph, points: Floats) -> str:
    own = graph("ReduceSumSquare", graph.input, axes=[1])
    return graph("Add", graph("Add", graph("MatMul", graph.input, -2 * points.T), (points**2).sum(axis=1)), own)


class KernelSvm(Classifier):
    """A radial kernel, each class against the rest."""

    setting, values, embeds_samples = "cost", (0.3, 3, 30), True

    def __init__(self, x: Floats, codes: Ints, value: float, seed: int) -> None:
        self._gamma = 0.25 / x.shape[1]
        kernel = rbf_kernel(x, gamma=self._gamma)
        machines = [SVC(C=value, kernel="precomputed").fit(kernel, codes == code) for code in np.unique(codes)]
        duals = np.zeros((len(x), len(machines)))
        for own, machine in zip(duals.T, machines, strict=True):
            own[machine.support_] = machine.dual_coef_[0]
        self._support, self._duals = x[duals.any(axis=1)], duals[duals.any(axis=1)]
        self._intercepts = np.concatenate([machine.intercept_ for machine in machines])

    def scores(self, x: Floats) -> Floats:
        return rbf_kernel(x, self._support, gamma=self._gamma) @ self._duals + self._intercepts

    def nodes(self, graph: Graph) -> str:
        kernel = graph("Exp", graph("Mul", _squared_distances(graph, self._support), -self._gamma))
        return graph("Add", graph("MatMul", kernel, self._duals), self._intercepts)


class Network(Classifier):
    """One hidden layer."""

    setting, values = "weight_decay", (0.01, 1)

    def __init__(self, x: Floats, codes: Ints, value: float, seed: int) -> None:
        network = MLPClassifier((64,), alpha=value, learning_rate_init=0.01, random_state=np.random.RandomState(seed))
        # About a hundred batches and at least ten passes, where `fit` would warn that it could go on.
        for _ in range(max(10, 100 // -(-len(x) // 200))):
            network.partial_fit(x, codes, classes=np.unique(codes))
        self._weights, self._biases = network.coefs_, network.intercepts_

    def scores(self, x: Floats) -> Floats:
        return np.maximum(x @ self._weights[0] + self._biases[0], 0) @ self._weights[1] + self._biases[1]

    def nodes(self, graph: Graph) -> str:
        hidden = graph("Max", graph("Add", graph("MatMul", graph.input, self._weights[0]), self._biases[0]), 0.0)
        return graph("Add", graph("MatMul", hidden, self._weights[1]), self._biases[1])


class Forest(Classifier):
    setting, values = "features_power", [0.3, 0.5]

    def __init__(self, x: Floats, codes: Ints, value: float, seed: int) -> None:
        tried = round(x.shape[1] ** value)
        self._model = RandomForestClassifier(100, max_features=tried, random_state=seed).fit(x, codes)

    def scores(self, x: Floats) -> Floats:
        return self._model.predict_proba(x)

    def nodes(self, graph: Graph) -> str:
        trees = [one.tree_ for one in getattr(self._model, "estimators_", [self._model])]
        return sum_of_trees(graph, graph.input, trees, [tree.value[:, 0] / len(trees) for tree in trees])


class Tree(Forest):
    setting, values = "smallest_leaf", [1, 3, 10]

    def __init__(self, x: Floats, codes: Ints, value: float, seed: int) -> None:
        self._model = DecisionTreeClassifier(min_samples_leaf=int(value), random_state=seed).fit(x, codes)


class Boosting(Classifier):
    setting, values = "depth", (2, 4)

    def __init__(self, x: Floats, codes: Ints, value: float, seed: int) -> None:
        self._model = GradientBoostingClassifier(
            n_estimators=40, learning_rate=0.2, max_depth=int(value), max_features="sqrt", init="zero"
        )
        self._model.set_params(random_state=seed).fit(x, codes)

    def scores(self, x: Floats) -> Floats:
        return self._model.decision_function(x).reshape(len(x), -1)

    def nodes(self, graph: Graph) -> str:
        rounds = self._model.estimators_
        steps = np.tile(np.eye(rounds.shape[1]) * self._model.learning_rate, (len(rounds), 1))
        trees = [one.tree_ for one in rounds.flat]
        values = [tree.value[:, 0] * step for tree, step in zip(trees, steps, strict=True)]
        return sum_of_trees(graph, graph.input, trees, values)


class Neighbours(Classifier):
    """A neighbour's vote fades to nothing at the distance of the first one left out, so ties change no answer."""

    setting, values, embeds_samples = "neighbours", (3, 7, 15), True

    def __init__(self, x: Floats, codes: Ints, value: float, seed: int) -> None:
        self._points, self._member = x, np.eye(codes.max() + 1)[codes]
        self._search = NearestNeighbors(n_neighbors=min(int(value) + 1, len(x)), algorithm="brute").fit(x)

    def scores(self, x: Floats) -> Floats:
        distances, nearest = self._search.kneighbors(x)
        votes = np.einsum("sn,snc->sc", distances[:, -1:] ** 2 - distances**2, self._member[nearest])
        return votes / (votes.sum(axis=1, keepdims=True) + 0.1)

    def nodes(self, graph: Graph) -> str:
        distances = _squared_distances(graph, self._points)
        nearest, _ = graph.several(2, "TopK", distances, np.array([self._search.n_neighbors]), largest=0)
        margins = graph("Sub", graph("ReduceMax", nearest, axes=[1]), distances)
        votes = graph("MatMul", graph("Max", margins, 0.0), self._member)
        return graph("Div", votes, graph("Add", graph("ReduceSum", votes, np.array([1])), 0.1))


class NaiveBayes(Classifier):
    """Gaussian. The likelihood is taken per gene, since a product over related genes would be all or nothing."""

    setting, values = "smoothing", (0.01, 0.1, 1)

    def __init__(self, x: Floats, codes: Ints, value: float, seed: int) -> None:
        self._model = GaussianNB(var_smoothing=value).fit(x, codes)
        # Without this, a panel that is constant in a fold would have no variance at all.
        self._model.var_ += 1e-6

    def scores(self, x: Floats) -> Floats:
        return softmax(self._model.predict_joint_log_proba(x) / x.shape[1], axis=1)

    def nodes(self, graph: Graph) -> str:
        means, variances = self._model.theta_.T, self._model.var_.T
        squares = graph("MatMul", graph("Mul", graph.input, graph.input), -0.5 / variances / len(means))
        linear = graph("MatMul", graph.input, means / variances / len(means))
        at_zero = self._model.predict_joint_log_proba(np.zeros((1, len(means)))) / len(means)
        return graph("Softmax", graph("Add", graph("Add", squares, linear), at_zero), axis=1)


CLASSIFIERS: dict[str, type[Classifier]] = {
    "svm": KernelSvm,
    "neural-network": Network,
    "random-forest": Forest,
    "boosted-trees": Boosting,
    "knn": Neighbours,
    "naive-bayes": NaiveBayes,
    "decision-tree": Tree,
}
