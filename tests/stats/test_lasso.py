from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse, stats
from scipy.special import log_softmax, softmax

from prognosig_training.stats.anova import class_sums
from prognosig_training.stats.lasso import lasso_path, penalty_grid

ORACLE = Path(__file__).with_name("oracle")


def test_the_path_has_glmnets_penalties_objective_and_genes():
    cells, expected = pd.read_csv(ORACLE / "lasso_cells.csv"), pd.read_csv(ORACLE / "lasso.csv", keep_default_na=False)
    codes, x = cells.pop("y").to_numpy(), cells.to_numpy()
    penalties = penalty_grid(x, codes, 20)
    assert penalties == pytest.approx(expected["penalty"], rel=1e-9)
    for fit, row in zip(lasso_path(x, codes, penalties), expected.itertuples(), strict=True):
        loss = -log_softmax(fit.scores(x), axis=1)[np.arange(len(x)), codes].mean()
        assert loss + row.penalty * np.linalg.norm(fit.weights, axis=1).sum() == pytest.approx(row.objective, rel=1e-5)
        assert fit.genes.tolist() == [int(gene) for gene in row.genes.split()]


@given(st.integers(0, 1000), st.integers(2, 5), st.integers(1, 60))
def test_every_fit_meets_the_optimality_conditions(seed, classes, genes):
    random, codes = np.random.default_rng(seed), np.arange(30) % classes
    x = stats.zscore(random.normal(size=(30, genes)) + random.normal(size=(classes, genes))[codes])
    penalties = penalty_grid(x, codes, 6)
    for fit, penalty in zip(lasso_path(x, 2 * codes + 1, penalties, 1e-5), penalties, strict=True):
        pull = x.T @ (np.eye(classes)[codes] - softmax(fit.scores(x), axis=1)) / len(x) / penalty
        assert np.linalg.norm(pull, axis=1).max() < 1.001
        directions = fit.weights / np.linalg.norm(fit.weights, axis=1, keepdims=True)
        np.testing.assert_allclose(pull[fit.genes], directions, atol=1e-3)


@given(st.integers(0, 1000), st.sampled_from([np.asarray, sparse.csr_array]))
def test_the_anova_is_scipys_with_missing_values_and_an_absent_class(seed, stored):
    random, codes = np.random.default_rng(seed), np.arange(48) % 4
    x = random.poisson(1 + codes[:, None] * random.random(6)) * np.where(random.random((48, 6)) < 0.05, np.nan, 1)
    rows = np.flatnonzero(codes != 1)
    expected = stats.f_oneway(*(x[codes == code] for code in (0, 2, 3)), nan_policy="omit").pvalue
    assert class_sums(stored(x), codes, rows).anova() == pytest.approx(expected)


def test_each_class_gives_its_best_marker_first():
    codes = np.arange(90) % 3
    x = np.random.default_rng(0).normal(size=(90, 30))
    x[:, [7, 8, 9, 20, 4]] += (codes[:, None] == [0, 0, 0, 1, 2]) * np.array([30, 6, 6, 3, 3])
    assert class_sums(x, codes).markers(3).tolist() == [7, 20, 4]
