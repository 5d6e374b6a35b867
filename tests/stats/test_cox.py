from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from lifelines import CoxPHFitter
from lifelines.utils import concordance_index
from numpy.testing import assert_allclose

from prognosig_registry.scoring.probabilities import EventFree
from prognosig_training.cohort import Survival
from prognosig_training.evaluation.intervals import ratio
from prognosig_training.export.hazards import fit_hazards, supported
from prognosig_training.stats.concordance import c_index, pair_counts
from prognosig_training.stats.cox import fit_cox, screen_genes
from prognosig_training.stats.likelihood import log_likelihood, new_terms, risk_sets

ORACLE = Path(__file__).with_name("oracle")
COHORT = pd.read_csv(ORACLE / "cohort.csv")
X, EVENT = COHORT[list("abcde")].to_numpy(), COHORT["event"].to_numpy() == 1
both_times = pytest.mark.parametrize("times", ["distinct", "tied"])
seeds = st.integers(0, 2**32 - 1)


def from_r(file, times):
    table = pd.read_csv(ORACLE / file)
    return table[table["times"] == times], COHORT[times].to_numpy(float)


def tied_sample(seed):
    random = np.random.default_rng(seed)
    size = random.integers(2, 30)
    return random.integers(0, 4, size) / 2, random.integers(1, 6, size).astype(float), random.random(size) < 0.6


@both_times
@pytest.mark.parametrize("model", ["joint", "alone", "offset"])
def test_fits_agree_with_r(times, model):
    fits, time = from_r("fits.csv", times)
    expected = fits[fits["model"] == model]
    offset = 0.5 * X[:, 0] if model == "offset" else None
    fit = fit_cox(X, time, EVENT) if model == "joint" else screen_genes(X, time, EVENT, offset=offset)
    assert_allclose(fit.coefficients, expected["coefficient"], atol=1e-8)
    assert_allclose(fit.standard_errors, expected["error"], atol=2e-7, rtol=0)
    assert_allclose(fit.p_values, expected["p"], atol=1e-7)


@both_times
def test_fit_agrees_with_lifelines(times):
    strict = {"precision": 1e-12, "r_precision": 1e-15}
    theirs = CoxPHFitter().fit(COHORT[[*"abcde", times, "event"]], times, "event", fit_options=strict).summary
    fit = fit_cox(X, COHORT[times].to_numpy(float), EVENT)
    ours = np.column_stack([fit.coefficients, fit.standard_errors, fit.p_values])
    assert_allclose(ours, theirs[["coef", "se(coef)", "p"]], atol=1e-6, rtol=0)


def test_three_patients_worked_on_paper():
    # The likelihood is 1/(r + 2) * r/(r + 1) with r = exp(b), which peaks at r = sqrt(2).
    fit = fit_cox(np.array([[0.0], [1], [0]]), np.array([1.0, 2, 3]), np.array([True, True, False]))
    assert_allclose(fit.coefficients, np.log(2) / 2)


@given(seeds)
def test_likelihood_and_gradient_equal_efrons_definition(seed):
    eta, time, event = tied_sample(seed)

    def by_definition(eta):
        value = eta[event].sum()
        for moment in np.unique(time[event]):
            at_risk, tied = np.exp(eta[time >= moment]), np.exp(eta[(time == moment) & event])
            value -= sum(np.log(at_risk.sum() - k / len(tied) * tied.sum()) for k in range(len(tied)))
        return value

    sets = risk_sets(time, event)
    terms = new_terms(sets)
    assert log_likelihood(eta[sets.order], sets, terms) == pytest.approx(by_definition(eta), abs=1e-9)
    slopes = [(by_definition(eta + step) - by_definition(eta - step)) / 2e-5 for step in np.eye(len(eta)) * 1e-5]
    assert_allclose(sets.event - terms.expected, np.array(slopes)[sets.order], atol=1e-6)


@given(seeds, st.sampled_from([1e-4, 1, 1e5]))
def test_screen_is_one_fit_a_gene_whatever_the_units_or_threads(seed, unit):
    x = np.random.default_rng(seed).lognormal(size=(len(X), 150))
    time = COHORT["tied"].to_numpy(float)
    screen = screen_genes(x * unit + 1000 * unit, time, EVENT, threads=2)
    singly = [fit_cox(x[:, [gene]], time, EVENT).coefficients[0] for gene in range(0, 150, 13)]
    assert_allclose(screen.coefficients[::13] * unit, singly, atol=1e-8)


def test_columns_without_a_coefficient_are_marked():
    time = COHORT["distinct"].to_numpy()
    never_fails = (~EVENT & (np.arange(len(X)) < 20)).astype(float)
    fit = fit_cox(np.column_stack([X[:, :2], X[:, 0] - 2 * X[:, 1], np.full(len(X), 0.1), never_fails]), time, EVENT)
    assert fit.redundant.tolist() == [False, False, True, True, False]
    assert fit.unbounded.tolist() == [False, False, False, False, True]


@both_times
def test_concordance_and_its_variance_agree_with_r(times):
    expected, time = from_r("concordances.csv", times)
    for score, row in zip(X.T, expected.itertuples(), strict=True):
        measured = ratio(*pair_counts(score, time, EVENT), samples_per_trial=2)
        assert c_index(score, time, EVENT) == pytest.approx(row.c) == measured.value
        assert np.sum(measured.influence**2) == pytest.approx(row.variance)
        assert concordance_index(time, -score, EVENT) == pytest.approx(row.c)


@given(seeds)
def test_pair_counts_equal_brute_force(seed):
    score, time, event = tied_sample(seed)
    first = event[:, None] & ((time[:, None] < time) | ((time[:, None] == time) & ~event))
    agrees = first * (np.sign(score[:, None] - score) + 1) / 2
    concordant, comparable = pair_counts(score, time, event)
    assert_allclose(concordant, agrees.sum(axis=0) + agrees.sum(axis=1))
    assert_allclose(comparable, first.sum(axis=0) + first.sum(axis=1))


@both_times
def test_survival_and_its_interval_agree_with_r(times):
    expected, time = from_r("curves.csv", times)
    hazards = fit_hazards(X[None, :, 0], X[:, :0], Survival(time, EVENT, np.arange(len(X))), expected["at"].unique())
    ours = EventFree(hazards)(expected["score"].unique(), X[:3, :0], None).transpose(2, 0, 1)
    assert_allclose(ours.reshape(-1, 3), expected[["probability", "lower", "upper"]], atol=1e-6)


def test_a_reversed_score_is_not_turned_round():
    outcome = Survival(COHORT["distinct"].to_numpy(), EVENT, np.arange(len(X)))
    head = fit_hazards(-X[None, :, 0], X[:, :0], outcome, supported([0.5, 100], outcome))
    assert head.slope == 0
    assert [horizon.years for horizon in head.horizons] == [0.5]


@given(st.integers(0, 1000))
def test_genes_side_by_side_get_their_own_fits_with_ties_strata_and_wild_values(seed):
    random = np.random.default_rng(seed)
    time, event, stratum = random.integers(1, 12, 90).astype(float), random.random(90) < 0.6, random.integers(0, 3, 90)
    x = random.normal(size=(90, 130)) - np.linspace(0, 1, 130) * time[:, None]
    x[:, 0], x[:, 1], x[:, 2], x[0, 3] = 4.0, -time + event / 2, np.arange(90) == 5, 500
    screen, alone = (
        screen_genes(x, time, event, stratum),
        [fit_cox(x[:, [j]], time, event, stratum) for j in range(130)],
    )
    bounded = ~screen.unbounded
    assert list(screen.unbounded) == [one.unbounded[0] for one in alone]
    for field in ("coefficients", "standard_errors"):
        expected = np.array([getattr(one, field)[0] for one in alone])
        assert_allclose(getattr(screen, field)[bounded], expected[bounded], rtol=1e-6, atol=1e-9)
    assert np.array_equal(screen.coefficients[67:], screen_genes(x[:, 67:].copy(), time, event, stratum).coefficients)
