import io
import tracemalloc
from functools import cache

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression
from sksurv.linear_model import CoxPHSurvivalAnalysis
from sksurv.util import Surv

from prognosig_training.cohort import Features, Labels, Survival
from prognosig_training.learners.blend import Blend
from prognosig_training.stats import imitation, objectives, penalised
from prognosig_training.stats.concordance import c_index
from prognosig_training.stats.imitation import imitate
from prognosig_training.stats.objectives import EarlyCox, Logistic
from prognosig_training.stats.penalised import Part, Ridge
from simulation import DRIVERS, GENES, SURVIVAL, fitted, patients

QUICK = {"folds": 3, "inner_folds": 3, "random_panels": 0, "max_genes": 12}


@cache
def risk_model():
    return fitted("auto", *patients(), **SURVIVAL, covariates="age,site", set=QUICK)


def on_paper(model, values):
    table = pd.read_csv(io.BytesIO(model.files["genes.csv"]), index_col="gene")
    ramps, weights = table.drop("(intercept)"), table.filter(like="coefficient")
    held = values[ramps.index].to_numpy(float).clip(ramps["lowest"].to_numpy(), ramps["highest"].to_numpy())
    return (held - ramps["mean"].to_numpy()) @ weights[:-1].to_numpy() + weights.loc["(intercept)"].to_numpy()


def features_of(genes, clinical=None):
    clinical = np.empty((len(genes), 0)) if clinical is None else clinical
    return Features(genes, np.arange(genes.shape[1]), clinical)


def follow_up(risk, random):
    return Survival(random.exponential(np.exp(-risk)), random.random(len(risk)) < 0.8, np.arange(len(risk)))


def efron_by_hand(score, time, event, stratum, weight):
    total = 0.0
    for level, at in set(zip(stratum[event], time[event], strict=True)):
        at_risk = (stratum == level) & (time >= at)
        tied, risk = at_risk & event & (time == at), np.exp(score)
        left = risk[at_risk].sum() - np.arange(tied.sum()) / tied.sum() * risk[tied].sum()
        total += weight[tied][0] * (score[tied].sum() - np.log(left).sum())
    return total


@given(st.integers(0, 10_000), st.integers(1, 3))
def test_the_early_likelihood_weighs_each_quarter_of_events_by_squared_survival(seed, strata):
    random = np.random.default_rng(seed)
    time, event = random.integers(1, 15, 30).astype(float), np.r_[True, random.random(29) < 0.7]
    score, stratum = random.normal(size=30), random.integers(0, strata, 30)
    falls = {at: 1 - (event & (time == at)).sum() / (time >= at).sum() for at in time}
    alive = np.array([np.prod([fall for before, fall in falls.items() if before < at]) for at in time])
    quarter = np.array([4 * (time[event] < at).sum() // event.sum() for at in time])
    weight = np.zeros(30)
    weight[event] = pd.Series(alive[event] ** 2).groupby(quarter[event]).transform("mean")
    weight /= weight[event].mean()

    def expected(score):
        return efron_by_hand(score, time, event, stratum, weight)

    value, gradient = EarlyCox(time, event, stratum)(score[:, None])
    step = 1e-6 * random.normal(size=30)
    assert value == pytest.approx(expected(score), abs=1e-9)
    assert gradient[:, 0] @ step == pytest.approx((expected(score + step) - expected(score - step)) / 2, abs=1e-11)


@pytest.mark.parametrize("genes", [8, 90])
def test_ridge_agrees_with_scikit_survival_and_scikit_learn(genes, monkeypatch):
    monkeypatch.setattr(objectives, "_PERIODS", 1)
    random = np.random.default_rng(0)
    x, clinical = random.normal(size=(60, genes)), random.normal(size=(60, 2))
    outcome, codes = follow_up(x[:, 0] + clinical[:, 0], random), np.digitize(x[:, 0] + clinical[:, 0], [-1, 1])
    time = outcome.years.round(1) + 0.1

    fit = Ridge(x, clinical, EarlyCox(time, outcome.event), tolerance=1e-7).fit(0.04)
    peer = CoxPHSurvivalAnalysis(alpha=np.r_[np.full(genes, 25.0), 1, 1], ties="efron", tol=1e-13)
    peer.fit(np.hstack([x, clinical]), Surv.from_arrays(outcome.event, time))
    assert_allclose(np.vstack([fit.genes, fit.clinical])[:, 0], peer.coef_, atol=1e-5)

    for classes in (2, 3):
        own, both = codes.clip(max=classes - 1), np.hstack([0.2 * x, clinical])
        objective = Logistic(own, classes, ordered=False)
        outputs = Ridge(x, clinical, objective, tolerance=1e-7).fit(0.04).outputs(x, clinical, objective)
        peer = LogisticRegression(tol=1e-10, max_iter=1000).fit(both, own)
        assert_allclose(softmax(outputs, axis=1), peer.predict_proba(both), atol=1e-5)


def test_a_small_panel_finds_the_genes_behind_a_score():
    columns = np.random.default_rng(0).normal(size=(150, 2, 400))
    scores = (columns[:, 0, [3, 50]].sum(axis=1) - columns[:, 1, [120, 399]].sum(axis=1))[:, None]
    kept, weights = imitate(columns, scores, 4)
    assert kept.tolist() == [3, 50, 120, 399]
    assert_allclose(weights[:, 0], [1, 1, 0, 0, 0, 0, -1, -1], atol=0.25)


@pytest.mark.parametrize("largest_square", [0, 100])
def test_a_part_of_a_matrix_is_fitted_as_its_copy_is(largest_square, monkeypatch):
    random = np.random.default_rng(0)
    x, scale, rows = random.normal(size=(60, 90)), random.random(90), np.flatnonzero(np.arange(60) % 4)
    clinical, objective = random.normal(size=(45, 2)), Logistic(np.digitize(x[rows, 0], [-1, 1]), 3, ordered=False)
    expected = Ridge(x[rows] * scale, clinical, objective, tolerance=1e-7).fit(0.1)
    monkeypatch.setattr(penalised, "LARGEST_SQUARE", largest_square)
    fit = Ridge(Part(x, rows, scale), clinical, objective, tolerance=1e-7).fit(0.1)
    assert_allclose(fit.genes, expected.genes * scale[:, None], atol=1e-6)
    assert_allclose(fit.clinical, expected.clinical, atol=1e-5)


def test_a_large_cohort_gets_the_same_panel_without_a_square_matrix(monkeypatch):
    columns = np.random.default_rng(0).normal(size=(80, 2, 100))
    scores = columns[:, 0, :3] + columns[:, 1, 50:53]
    panel, weights = imitate(columns, scores, 10)
    monkeypatch.setattr(imitation, "LARGEST_SQUARE", 0)
    kept, found = imitate(columns, scores, 10)
    assert kept.tolist() == panel.tolist()
    assert_allclose(found, weights, atol=1e-5)


def test_a_large_cohort_takes_a_few_copies_of_its_genes_whatever_the_inner_folds(monkeypatch):
    for module in (penalised, imitation):
        monkeypatch.setattr(module, "LARGEST_SQUARE", 100)
    random = np.random.default_rng(0)
    genes = random.normal(size=(700, 500))
    features, labels = features_of(genes), Labels((genes[:, 0] > 0) * 1, list("ab"), False, np.arange(700))
    # Loads the kernels, which is no part of the measurement.
    Blend(2, inner_folds=2).fit(features_of(genes[:20, :3]), labels[np.arange(20)])
    tracemalloc.start()
    try:
        Blend(20).fit(features, labels)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 6 * genes.nbytes


def test_a_panel_of_every_gene_has_no_random_panels_and_says_why():
    expression, clinical = patients(80)
    settings = QUICK | {"random_panels": 19}
    yardsticks = fitted("auto", expression[DRIVERS], clinical, **SURVIVAL, set=settings).card.evidence.yardsticks
    [panels] = [one for one in yardsticks if one.kind == "random"]
    assert panels.result == "not evaluable"
    assert "no other genes" in panels.note


def test_the_gene_table_reproduces_the_risk_score():
    model, (new, known) = risk_model(), patients(30, seed=1)
    values = new.assign(age=known["age"], **{f"site={site}": known["site"] == site for site in ("left", "right")})
    assert len(model.card.genes) == 12
    assert len(set(model.card.genes) & set(DRIVERS)) >= 8
    assert model.card.evidence.metrics["c_index"].value > 0.7
    assert_allclose(model.predict(new, clinical=known)["risk_score"], on_paper(model, values)[:, 0], atol=1e-10)


def test_a_clinical_term_is_flat_beyond_the_training_range():
    new, known = (one.iloc[:1] for one in patients(5, seed=1))
    scores = [risk_model().predict(new, clinical=known.assign(age=age))["risk_score"][0] for age in (50, 70, 95, 110)]
    assert scores[0] < scores[1] < scores[2] == scores[3]


def test_a_u_shaped_clinical_term_is_learnt():
    random = np.random.default_rng(0)
    genes, age = random.normal(size=(600, 5)), random.normal(size=(600, 1))
    model = Blend().fit(features_of(genes, age), follow_up(np.abs(age[:, 0]), random))
    young, middle, old = model.predict(features_of(np.zeros((3, 5)), np.array([[-2.0], [0], [2]])))[:, 0]
    assert min(young, old) > middle + 1


def test_a_gene_that_only_marks_the_stratum_gets_no_weight():
    random = np.random.default_rng(0)
    genes, stratum = random.normal(size=(400, 4)), np.arange(400) % 2
    genes[:, 0] = 2 * stratum - 1 + random.normal(0, 0.5, 400)
    pooled = follow_up(2 * stratum + genes[:, 1], random)
    stratified = Survival(pooled.years, pooled.event, pooled.patients, stratum)
    features = features_of(genes)
    slopes = [Blend().fit(features, outcome).sensitivity(features)[:2, 0] for outcome in (pooled, stratified)]
    assert slopes[0][0] > 0.5
    assert_allclose(slopes[1], [0, 1], atol=0.2)


def test_ordered_labels_with_a_covariate_are_calibrated_move_in_order_and_follow_the_table():
    model = fitted("auto", *patients(), label="grade", covariates="age", set=QUICK)
    new, known = patients(1000, seed=5)
    answers = model.predict(new, clinical=known).query("status == 'ok'").set_index("id").sort_values("probability_3")
    chances, truth = answers.filter(like="probability_"), known.loc[answers.index, "grade"].astype(str)
    assert (np.diff(chances["probability_1"]) <= 0).all()
    assert chances.max(axis=1).mean() == pytest.approx((answers["label"] == truth).mean(), abs=0.06)
    values = new.assign(age=known["age"]).loc[answers.index]
    assert_allclose(chances, softmax(on_paper(model, values), axis=1), atol=1e-10)


def test_unordered_labels_use_covariates_and_equal_priors_shift_their_odds():
    random = np.random.default_rng(0)
    codes = random.choice(3, 300, p=[0.6, 0.3, 0.1])
    genes, clinical = random.normal(size=(300, 20)), random.normal(size=(300, 1))
    genes[:, 0] += 3 * (codes == 1) - 1
    clinical[:, 0] += 4 * (codes == 2) - 0.4
    features, labels = features_of(genes, clinical), Labels(codes, list("abc"), False, np.arange(300))
    cohort, equal = (Blend(5, priors).fit(features, labels).predict(features) for priors in (False, True))
    assert all((cohort.argmax(axis=1)[codes == code] == code).mean() > 0.75 for code in range(3))
    assert_allclose(equal, softmax(np.log(cohort / np.bincount(codes)), axis=1))


@given(st.integers(0, 10_000), st.integers(4, 12), st.integers(1, 3), st.sampled_from([0, 2, 3]))
def test_a_tiny_or_degenerate_fold_still_gives_finite_answers(seed, samples, genes, classes):
    random = np.random.default_rng(seed)
    features = features_of(random.integers(-1, 2, (samples, genes)) * 1.0, random.integers(0, 2, (samples, 1)) - 0.5)
    ids, codes = np.arange(samples), random.integers(0, max(classes, 2), samples)
    time = random.integers(1, 4, samples) * 1.0
    outcome = Labels(codes, list("abc")[:classes], seed % 2 == 0, ids) if classes else Survival(time, codes > 0, ids)
    assert np.isfinite(Blend(2, inner_folds=2).fit(features, outcome).predict(features)).all()


def test_noise_is_fitted_in_sample_but_not_credited():
    expression, clinical = patients()
    noise = expression[GENES[10:]]
    model = fitted("auto", noise, clinical, **SURVIVAL, set=QUICK)
    scores = model.predict(noise)["risk_score"].to_numpy()
    assert c_index(scores, clinical["os_months"].to_numpy(), clinical["os_event"].to_numpy() == 1) > 0.55
    assert not model.card.evidence.beats_chance


def test_genes_get_no_credit_for_the_curve_of_a_clinical_term():
    expression, clinical = patients(400)
    risk = np.abs(clinical["age"] - 60) / 7
    clinical["os_months"] = np.random.default_rng(0).exponential(100 * np.exp(-risk)) + 0.01
    clinical["os_event"] = np.arange(400) % 4 > 0
    settings = QUICK | {"random_panels": 19}
    evidence = fitted("auto", expression, clinical, **SURVIVAL, covariates="age", set=settings).card.evidence
    assert evidence.metrics["c_index"].value > 0.65
    for yardstick in evidence.yardsticks:
        assert yardstick.result != "better"
        assert yardstick.difference.value == pytest.approx(0, abs=0.02)


@pytest.mark.slow
def test_auto_is_ahead_of_coxnet_on_the_same_folds_of_bladder_cancer(shared):
    files = [shared / "data/bladder/tcga-blca" / name for name in ("expression.parquet", "clinical.csv")]
    ours, usual = (
        fitted(method, *files, time="os_days", event="os_event", set={"random_panels": 0}).card
        for method in ("auto", "coxnet")
    )
    assert len(ours.genes) == 500
    # Genes alone do not reach 0.70 in this cancer without a leak.
    assert usual.evidence.metrics["c_index"].value < ours.evidence.metrics["c_index"].value < 0.7
