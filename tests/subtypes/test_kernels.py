"""The numerics of subtypes and GSVA, against R, libraries and brute force."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import pdist, squareform
from scipy.stats import pearsonr, zscore
from sklearn.cluster import KMeans

from prognosig_training.stats import fusion, nmf
from prognosig_training.stats.correlation import pearson
from prognosig_training.stats.gsva import gsva
from prognosig_training.stats.sigclust import cluster_index, rotation_test, sigclust

R = json.loads((Path(__file__).parents[1] / "stats/oracle/subtypes.json").read_text())
VALUES, START = np.array(R["values"]), np.array(R["start"])
SEEDS = st.integers(0, 10_000)


@pytest.mark.parametrize(("precision", "tolerance"), [(np.float64, 1e-9), (np.float32, 1e-3)])
def test_nmf_ends_where_r_does_from_the_same_start(precision, tolerance):
    fit = nmf.Factoriser(VALUES, precision).from_start(START[: len(VALUES)], START[len(VALUES) :].T)
    assert fit.iterations == R["iterations"] < nmf.MAX_ITERATIONS
    for ours, theirs in ((fit.basis, R["basis"]), (fit.coefficients, R["coefficients"])):
        np.testing.assert_allclose(ours, theirs, atol=tolerance * np.max(theirs))
    assert fit.divergence(VALUES) == pytest.approx(R["divergence"], rel=tolerance)


def test_extracted_features_and_cophenetic_coefficient_are_rs():
    score, extracted = nmf.specific_features(np.array(R["basis"]))
    np.testing.assert_allclose(score, R["score"], atol=1e-9)
    assert (np.flatnonzero(extracted) + 1).tolist() == R["extracted"]
    runs = [nmf.Factors(START, np.eye(3)[:, np.array(labels) - 1], 0) for labels in R["labels"]]
    # R and SciPy join tied samples in different orders.
    assert nmf.cophenetic(nmf.consensus(runs)) == pytest.approx(R["cophenetic"], abs=1e-3)
    assert nmf.cophenetic(np.corrcoef(VALUES.T)) == pytest.approx(R["untied_cophenetic"], abs=1e-9)


@pytest.mark.parametrize(
    ("coefficients", "position"),
    [([0.9], 0), ([1, 0.9, 1], 0), ([0.8, 1, 0.995, 0.9], 2), ([1, 0.994, 0.988], 1), ([0.8, 0.9, 1], 2)],
)
def test_the_rank_is_the_last_before_the_fall(coefficients, position):
    assert nmf.before_the_fall(coefficients, [True] * len(coefficients)) == position


def test_a_rank_with_an_idle_metagene_is_not_level_with_the_one_before():
    runs = [nmf.Factors(START, np.eye(rank)[:, np.arange(30) % 3], 0) for rank in (3, 4)]
    assert nmf.before_the_fall([1, 1], [nmf.uses_every_metagene([run]) for run in runs]) == 0


def test_a_sample_or_feature_of_zeros_leaves_nmf_finite():
    values = VALUES.copy()
    values[:, 0] = values[0] = 0
    assert np.isfinite(nmf.Factoriser(values).from_random(3, [0]).divergence(values))


def test_fusion_and_its_clusters_are_snftools(shared):
    def read(name):
        return pd.read_csv(shared / f"reference-values/snf/{name}.csv.gz", index_col=0)

    layers, labels = [read(f"input_{name}") for name in ("mrna", "mirna")], read("output_labels")
    standardised = [fusion.affinity(squareform(pdist(zscore(one, ddof=1)))) for one in layers]
    squared = [fusion.affinity(squareform(pdist(one, "sqeuclidean"))) for one in layers]
    for ours, name in zip(standardised, ("mrna", "mirna"), strict=True):
        np.testing.assert_allclose(ours, read(f"output_affinity_{name}"), rtol=1e-9)
    for affinities, variant in ((standardised, ""), (squared, "_raw_squared")):
        fused = fusion.fuse(affinities)
        np.testing.assert_allclose(fused, read(f"output_fused{variant}"), rtol=1e-9)
        assert (fusion.spectral_clusters(fused, 3) + 1).tolist() == labels[f"label{variant}"].tolist()


def test_network_silhouettes_of_a_case_worked_on_paper():
    network = np.array([[9, 4, 1, 1], [4, 9, 2, 8], [1, 2, 9, 3], [1, 8, 3, 9]], dtype=float)
    widths = fusion.network_silhouettes(network, np.array([0, 0, 1, 1]))
    np.testing.assert_allclose(widths, [3 / 4, -1 / 5, 1.5 / 3, -1.5 / 4.5])


def cloud(seed, samples=60):
    return np.random.default_rng(seed).normal(size=(samples, 8)) * [4, 3, 1, 1, 1, 1, 1, 1]


def test_sigclusts_clouds_have_the_index_that_scikit_learn_finds():
    points = cloud(0)
    fit = KMeans(2, n_init=5, random_state=0).fit(points)
    assert cluster_index(points, fit.labels_) == pytest.approx(fit.inertia_ / np.sum((points - points.mean(0)) ** 2))
    noise = (1.4826 * np.median(np.abs(points - np.median(points)))) ** 2
    spreads = np.maximum(np.linalg.eigvalsh(np.cov(points.T)), noise) ** 0.5
    clouds = np.random.default_rng(1).normal(size=(100, *points.shape)) * spreads
    theirs = np.mean([cluster_index(one, KMeans(2, n_init=2, random_state=0).fit_predict(one)) for one in clouds])
    assert sigclust(points, fit.labels_, 400, [0]).expected == pytest.approx(theirs, abs=0.015)


def test_the_rotation_test_tells_clusters_from_a_cloud_cut_in_three():
    def p_value(points):
        return rotation_test(points, KMeans(3, n_init=3, random_state=0).fit_predict(points), 49, [0]).p_value

    of_clouds = np.array([p_value(cloud(seed)) for seed in range(40)])
    assert np.mean(of_clouds <= 0.1) <= 0.2
    assert 0.35 < of_clouds.mean() < 0.7
    assert p_value(cloud(0) + 16 * np.eye(8)[np.arange(60) % 3]) == 1 / 50


def test_gsva_is_rs_even_where_genes_tie():
    np.testing.assert_allclose(gsva(VALUES.T, [np.array(one) - 1 for one in R["sets"]]), R["gsva"], atol=1e-9)


@given(SEEDS)
def test_gsva_ignores_the_order_of_samples_and_sets_and_each_genes_scale(seed):
    random = np.random.default_rng(seed)
    values, order = random.normal(size=(12, 30)), random.permutation(12)
    sets = [random.choice(30, size, replace=False) for size in (2, 7, 29)]
    scores = gsva(values, sets)
    assert np.abs(scores).max() <= 1 + 1e-12
    np.testing.assert_allclose(gsva(values[order] * 2.0 ** random.integers(-3, 4, 30), sets[::-1]), scores[order, ::-1])


@given(SEEDS)
def test_pearson_is_scipys_on_the_samples_that_both_genes_have(seed):
    random = np.random.default_rng(seed)
    values = np.where(random.random((25, 4)) < 0.15, np.nan, 10 + random.normal(size=(25, 4)))
    values[:, 3] = 7
    r, p_values = pearson(values[:, :2], values[:, 2:])
    theirs = pearsonr(*values[~np.isnan(values[:, 1:3]).any(axis=1), 1:3].T)
    assert (r[1, 0], p_values[1, 0]) == pytest.approx(tuple(theirs))
    assert (r[0, 1], p_values[0, 1]) == (0, 1)
