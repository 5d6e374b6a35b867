from itertools import product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import silhouette_samples

from prognosig_training.stats.hopach import Cluster, Hopach, cosine_distance
from prognosig_training.stats.medoids import partitions

seeds = st.integers(0, 10_000)


@pytest.fixture(scope="module")
def reference(shared):
    """Inputs and outputs of the R package hopach 2.67."""
    folder = shared / "reference-values" / "hopach"
    return {path.name.partition("_")[2][:-7]: pd.read_csv(path, index_col=0) for path in folder.glob("*.csv.gz")}


@pytest.mark.slow
def test_the_tree_is_that_of_the_r_package(reference):
    distance = cosine_distance(reference["expression"].to_numpy())
    np.testing.assert_allclose(distance, reference["distance"], atol=1e-9)
    tree, genes = Hopach(distance), reference["clusters"]
    at_root = [tree.mss(split) for split in tree.splits(Cluster(np.arange(len(genes)), 0))]
    np.testing.assert_allclose(at_root, reference["root_mss"]["mss"], rtol=1e-11)
    levels = list(tree.levels())
    assert [len(level) for level in levels] == reference["levels"]["k_collapsed"].tolist()
    np.testing.assert_allclose([tree.mss(level) for level in levels], reference["levels"]["mss_collapsed"], rtol=1e-11)
    for column, level in {"level1": levels[0], "best": levels[-1]}.items():
        for cluster in level:
            assert set(genes[column].iloc[cluster.members]) == {int("".join(map(str, cluster.label)))}
            assert genes[f"{column}_medoid"].iloc[cluster.medoid]
    assert genes["final_position"].iloc[tree.order(levels[-1])].tolist() == list(range(1, len(genes) + 1))


@pytest.mark.slow
def test_it_stops_at_the_first_level_of_lowest_mss(reference):
    """R returns its last level (72 clusters) as the best, and its greedy rule never leaves the first (2)."""
    tree = Hopach(cosine_distance(reference["expression"].to_numpy()))
    assert [len(tree.best(size)) for size in (1, 5, 100)] == [62, 10, 2]


@given(seeds, st.integers(4, 25))
def test_no_swap_improves_a_partition_and_silhouettes_are_scikit_learns(seed, items):
    distance = cosine_distance(np.random.default_rng(seed).normal(size=(items, 4)))
    medoid_of, widths = partitions(distance, min(5, items - 1))
    assert distance[medoid_of[0, 0]].sum() == pytest.approx(distance.sum(axis=0).min())
    for count, (own, width) in enumerate(zip(medoid_of[1:], widths[1:], strict=True), 2):
        medoids, cost = set(own), distance[own, range(items)].sum()
        assert len(medoids) == count
        for leaving, entering in product(medoids, range(items)):
            assert distance[[*medoids - {leaving}, entering]].min(axis=0).sum() >= cost - 1e-9
        np.testing.assert_allclose(width, silhouette_samples(distance, own, metric="precomputed"), atol=1e-12)


@given(seeds, st.integers(1, 60), st.booleans())
def test_every_level_holds_each_item_once_around_its_true_medoid(seed, items, tied):
    """Merged clusters too, to which R gives their first member."""
    profiles = np.random.default_rng(seed).normal(size=(items, 5))
    distance = cosine_distance(profiles.round()[:, :2] if tied else profiles)
    tree = Hopach(distance)
    for level in tree.levels():
        assert sorted(np.concatenate([cluster.members for cluster in level])) == list(range(items))
        for cluster in level:
            costs = distance[cluster.members].sum(axis=0)
            assert costs[cluster.medoid] <= costs[cluster.members].min() + 1e-9
    assert sorted(tree.order(tree.best())) == list(range(items))


def test_halves_of_one_group_are_merged():
    group = np.arange(90) // 30
    distance = cosine_distance(np.eye(40)[group] * 10 + np.random.default_rng(0).normal(size=(90, 40)))
    parts = np.split(np.arange(90), [30, 60, 75])
    level = [Cluster(own, own[distance[own][:, own].sum(axis=0).argmin()], (at,)) for at, own in enumerate(parts, 1)]
    merged = Hopach(distance)._collapsed(level)
    assert [set(group[cluster.members]) for cluster in merged] == [{0}, {1}, {2}]
    assert merged[2].medoid == 60 + distance[60:, 60:].sum(axis=0).argmin() != 60
