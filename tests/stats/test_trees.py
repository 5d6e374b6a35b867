import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

from prognosig_registry.scoring.learner import OnnxLearner
from prognosig_training.learners.graph import Graph
from prognosig_training.learners.trees import sum_of_trees


def exported(forest, values):
    trees, graph = [one.tree_ for one in forest], Graph(forest.n_features_in_)
    means = [values(tree) / len(trees) for tree in trees]
    return OnnxLearner(graph.finish(sum_of_trees(graph, graph.input, trees, means), means[0].shape[1]))


@given(st.integers(0, 1000), st.sampled_from([1, 4, 100]), st.integers(2, 5))
def test_a_forest_gives_scikit_learns_answers_even_on_its_thresholds(seed, leaf, classes):
    random = np.random.default_rng(seed)
    x, y = random.normal(size=(60, 4)), np.arange(60) % classes
    forest = RandomForestClassifier(3, min_samples_leaf=leaf, random_state=seed).fit(x, y)
    thresholds = np.concatenate([one.tree_.threshold for one in forest])
    probes = np.vstack([x, random.choice(thresholds, (200, 4)) + random.choice([-1e-12, 0, 1e-12], (200, 4))])
    served = exported(forest, lambda tree: tree.value[:, 0])(probes)
    np.testing.assert_allclose(served, forest.predict_proba(probes), rtol=0, atol=1e-13)


def test_one_output():
    x = np.random.default_rng(0).normal(size=(80, 3))
    forest = RandomForestRegressor(5, random_state=0).fit(x, x[:, 0] * x[:, 1])
    served = exported(forest, lambda tree: tree.value[:, 0])(x)
    np.testing.assert_allclose(served[:, 0], forest.predict(x), rtol=0, atol=1e-13)
