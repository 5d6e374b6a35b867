from pathlib import Path

import networkx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse, stats
from scipy.special import expit

from prognosig_training.cohort import Features, Survival
from prognosig_training.evaluation.metrics import measure
from prognosig_training.evaluation.nested import gathered
from prognosig_training.learners.cox import PanelCox
from prognosig_training.learners.ranked import search, top_genes
from prognosig_training.splits import patient_folds
from prognosig_training.stats.cox import fit_cox
from prognosig_training.stats.cox_path import cox_path
from prognosig_training.stats.likelihood import risk_sets
from prognosig_training.trajectory.imputation import Diffusion
from prognosig_training.trajectory.lagged import lagged_correlations
from prognosig_training.trajectory.network import CUTOFFS, permutation_fdr, regulator_rank
from prognosig_training.trajectory.ranking import WEIGHTS
from prognosig_training.trajectory.switches import fit_switches
from prognosig_training.trajectory.wanderlust import wanderlust
from simulated_trajectory import REGULATOR, SWITCHES, TARGETS, planted_lags, process

SEEDS = st.integers(0, 10_000)


def reference(shared, name):
    return pd.read_csv(shared / "reference-values" / f"{name}.csv.gz", index_col=0)


def every_lag(values):
    window, genes = len(values) - len(values) // 3, values.shape[1]
    with np.errstate(invalid="ignore", divide="ignore"):
        each = [
            np.corrcoef(values[:window].T, values[lag : lag + window].T)[:genes, genes:]
            for lag in range(len(values) // 3 + 1)
        ]
    return np.nan_to_num(each) * (1 - np.eye(genes))


@given(SEEDS, st.integers(30, 90), st.integers(4, 9))
def test_lagged_correlations_are_the_largest_of_all_lags(seed, cells, genes):
    values = np.random.default_rng(seed).normal(size=(cells, genes))
    # One gene switches on late, one stops early, and one all but does.
    values[: cells - 5, 0], values[5:, 1] = 0, 0
    values[5:, 2] *= 1e-4
    found, each = lagged_correlations(values), every_lag(values)
    assert np.abs(found.correlation) == pytest.approx(np.abs(each).max(axis=0), abs=1e-5)
    assert found.correlation == pytest.approx(np.take_along_axis(each, found.lag[None], 0)[0], abs=1e-6)


def test_leap_matches_its_reference(shared):
    values = reference(shared, "leap/input_expression").T.to_numpy()
    found = lagged_correlations(values)
    assert found.correlation == pytest.approx(reference(shared, "leap/output_mac").fillna(0).to_numpy(), abs=1e-12)
    assert (found.lag == reference(shared, "leap/output_lag").fillna(0).to_numpy()).all()
    fdr = dict(zip(CUTOFFS, permutation_fdr(values, found.correlation, 0), strict=True))
    # LEAP counts only positive correlations, so its table agrees roughly.
    theirs = reference(shared, "leap/output_perm_fdr")["fdr"]
    assert [fdr[0.2], fdr[0.25], fdr[0.3]] == pytest.approx(list(theirs[[0.2, 0.25, 0.3]]), rel=0.5)


def test_no_switch_is_less_likely_than_switchdes(shared):
    values = reference(shared, "switchde/input_expression").T.to_numpy()
    time, theirs = (
        reference(shared, "switchde/input_pseudotime")["pseudotime"],
        reference(shared, "switchde/output_fit"),
    )
    ours = fit_switches(values, time.to_numpy()).set_index(theirs.index)
    mu0, k, t0 = ours[["mu0", "k", "t0"]].to_numpy().T
    errors = np.where(values < 0.01, 0, values) - 2 * mu0 * expit(k * (time.to_numpy()[:, None] - t0))
    likelihood = stats.norm.logpdf(errors, scale=np.sqrt((errors**2).mean(axis=0))).sum(axis=0)
    assert likelihood == pytest.approx(ours["log_likelihood"], abs=1e-6)
    assert (likelihood >= theirs["loglik_sigmoid"] - 1e-7).all()
    assert list(ours.loc[["APOC1", "EFEMP1"], "k"]) == pytest.approx([-35.6, -15.8], abs=0.1)


def test_planted_switches_and_lags_are_recovered():
    values, time, slopes = process(900, 60)
    fits, lagged = fit_switches(values, time), lagged_correlations(values)
    assert set(fits["strength"].nlargest(10).index) == set(SWITCHES)
    assert list(fits["k"][SWITCHES]) == pytest.approx(slopes, rel=0.1)
    assert (fits["q_value"][20:] < 0.05).sum() <= 3
    assert lagged.lag[REGULATOR, TARGETS] == pytest.approx(planted_lags(900), abs=1)
    # The switches lead one another, and so rank high too.
    rank = regulator_rank(np.abs(lagged.correlation) >= 0.9)
    assert rank[REGULATOR] > rank[REGULATOR + 1 :].max()


def test_a_runaway_slope_ranks_below_a_gentle_true_switch():
    random, time = np.random.default_rng(0), np.linspace(0, 1, 400)
    true = 3 * expit(8 * (time - 0.5)) + random.normal(0, 0.3, 400)
    last_cells = np.where(time > 0.995, 9, random.random(400) / 10)
    rare_after_a_step = np.where((time > 0.5) & (np.arange(400) % 40 == 0), 3, 0)
    fits = fit_switches(np.column_stack([true, last_cells, rare_after_a_step, np.zeros(400), np.ones(400)]), time)
    assert (fits["k"][1:3].abs() > 100).all()
    assert fits["strength"].argmax() == 0
    assert list(fits["p_value"][3:]) == [1, 1]
    assert np.isfinite(fits["strength"]).all()


@given(SEEDS)
def test_pagerank_is_that_of_the_reversed_network(seed):
    edges = (np.random.default_rng(seed).random((12, 12)) < 0.15) & ~np.eye(12, dtype=bool)
    expected = networkx.pagerank(networkx.DiGraph(edges.T), alpha=0.85, tol=1e-12, max_iter=1000)
    assert regulator_rank(edges) == pytest.approx(list(expected.values()), abs=1e-9)


@pytest.mark.parametrize("stored", [np.asarray, sparse.csr_array])
def test_imputation_matches_magic(stored):
    counts, expected = np.hsplit(np.loadtxt(Path(__file__).parent / "oracle/magic.csv", delimiter=","), 2)
    values = stored(np.log2(counts + 1))
    diffusion = Diffusion(values, 3, 0)
    assert diffusion.imputed(values) == pytest.approx(expected, abs=1e-8)
    assert diffusion.averages(np.eye(80)[:3], values) == pytest.approx(expected[:3], abs=1e-8)


def test_wanderlust_follows_a_bend_over_a_gap_and_repeats_with_its_seed():
    angle = np.r_[np.linspace(0, 2, 150), np.linspace(2.6, 5, 150)]
    space = np.column_stack([np.sin(angle), np.cos(angle)]) + np.random.default_rng(0).normal(0, 0.02, (300, 2))
    time = wanderlust(space, np.array([0]), 1)
    assert stats.spearmanr(time, angle).statistic > 0.995
    assert (time == wanderlust(space, np.array([0]), 1)).all()


def cohort(seed, patients=120, strata=True):
    random = np.random.default_rng(seed)
    x = random.normal(size=(patients, 9)) + random.normal(size=(patients, 1))
    years, event = np.ceil(random.exponential(20 * np.exp(-x[:, 1] / 2))), random.random(patients) < 0.7
    return x - x.mean(axis=0), Survival(years, event, np.arange(patients), np.arange(patients) % 2 if strata else None)


@given(SEEDS, st.booleans())
def test_each_model_of_a_path_is_newtons(seed, strata):
    x, outcome = cohort(seed, strata=strata)
    x[:, 4] = x[:, 0] - x[:, 2]
    follow_up = outcome.years, outcome.event, outcome.stratum
    sets = risk_sets(*follow_up)
    for size, ours in enumerate(cox_path(np.ascontiguousarray(x[sets.order].T), sets), 1):
        assert x @ ours == pytest.approx(x[:, :size] @ fit_cox(x[:, :size], *follow_up).coefficients, abs=2e-3)


def test_the_search_equals_fitting_each_panel_apart():
    x, outcome = cohort(0)
    features, splits = Features(x[:, 1:], np.arange(8), x[:, :1]), patient_folds(outcome, 3, 0)
    assert WEIGHTS.shape == (66, 3)
    rankings = top_genes(np.random.default_rng(0).random((8, 3)), WEIGHTS[::13], 4)
    for (row, last), found in np.ndenumerate(search(features, outcome, rankings, splits)):
        own = features.keeping(rankings[row, : last + 1])
        scores = gathered((PanelCox().fit(own[a], outcome[a]).predict(own[b]) for a, b in splits), splits)
        assert found == pytest.approx(measure(outcome, scores, [b for _, b in splits])["c_index"].value, abs=2e-3)
