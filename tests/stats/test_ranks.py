from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import stats

from prognosig_training.stats.ranks import rank_sum, signed_rank, spearman


@pytest.mark.parametrize("case", pd.read_csv(Path(__file__).with_name("oracle") / "ranks.csv").to_dict("records"))
def test_p_values_agree_with_r(case):
    x, y = (np.array(case[name].split(), dtype=float)[:, None] for name in "xy")
    ours = [signed_rank(x - y)[1], rank_sum(x, y[1:])[1], *spearman(x, y[:, 0])]
    assert_allclose(np.ravel(ours), [case[name] for name in ("signed_rank", "rank_sum", "rho", "rho_p")], rtol=1e-9)


@given(st.integers(0, 999), st.integers(15, 70), st.sampled_from([0, 1, 9]))
def test_each_gene_agrees_with_scipy_on_its_measured_samples(seed, samples, decimals):
    random = np.random.default_rng(seed)
    values, others = random.normal(0.5, 3, (2, samples, 3)).round(decimals)
    values[random.random(values.shape) < 0.15] = np.nan
    levels = np.arange(samples) % 3
    ours = np.array([signed_rank(values), rank_sum(values, others), spearman(values, levels)])
    for gene, (column, other) in enumerate(zip(values.T, others.T, strict=True)):
        x = column[known := ~np.isnan(column)]
        untied = len(set(np.abs(x)) - {0}) == len(x) < 50
        paired = stats.wilcoxon(x, correction=True, method="exact" if untied else "asymptotic")
        untied = len({*x, *other}) == len(x) + samples and samples < 50
        unpaired = stats.mannwhitneyu(x, other, method="exact" if untied else "asymptotic")
        assert_allclose(ours[0, 1, gene], paired.pvalue)
        assert_allclose(ours[1:, :, gene], [unpaired, stats.spearmanr(x, levels[known])], atol=1e-12)


def test_genes_keep_their_order_across_chunks_and_threads():
    values = np.random.default_rng(0).normal(size=(60, 1100)).round(1)
    assert_allclose(signed_rank(values)[1], stats.wilcoxon(values, correction=True).pvalue)


def test_a_gene_with_nothing_to_compare_is_not_significant():
    values = np.array([[0, np.nan]] * 8)
    for _, p_values in (signed_rank(values), rank_sum(values, values), spearman(values, np.arange(8))):
        assert p_values.tolist() == [1, 1]
