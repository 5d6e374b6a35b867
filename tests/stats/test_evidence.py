"""The evidence against R (oracle/evidence.R), scikit-survival and scikit-learn."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.special import expit, stdtrit
from sklearn.linear_model import Ridge
from sklearn.metrics import brier_score_loss, confusion_matrix
from sksurv.linear_model import CoxPHSurvivalAnalysis
from sksurv.metrics import brier_score, concordance_index_ipcw, cumulative_dynamic_auc
from sksurv.util import Surv

from prognosig_registry.scoring.probabilities import EventFree
from prognosig_training.cohort import Context, Labels, Survival
from prognosig_training.evaluation.assess import assess
from prognosig_training.evaluation.held_out import HeldOut, Trial
from prognosig_training.evaluation.metrics import auc
from prognosig_training.evaluation.survival import status_at
from prognosig_training.export.hazards import fit_hazards
from prognosig_training.stats.cox import fit_cox
from prognosig_training.stats.curves import cumulative_incidence, kaplan_meier
from prognosig_training.stats.residuals import Residuals
from prognosig_training.stats.ridge import CoxRidge, PanelRidge

ORACLE = Path(__file__).with_name("oracle")
COHORT, ANSWERS = pd.read_csv(ORACLE / "cohort.csv"), pd.read_csv(ORACLE / "evidence.csv")
X, EVENT, STRATUM = COHORT[["a", "b"]].to_numpy(), COHORT["event"].to_numpy() == 1, COHORT["c"].to_numpy()
SCORE, EVERYONE, COMPETING = X[:, 0], np.arange(len(X)), ~EVENT & (COHORT["e"].to_numpy() > 0)
RISK = expit(SCORE)
HORIZON = {"distinct": 0.7, "tied": 3.0}
both_times = pytest.mark.parametrize("times", HORIZON)
seeds = st.integers(0, 2**32 - 1)


def from_r(times, what):
    return ANSWERS.query("times == @times and what == @what")["value"].to_numpy()


def outcome_of(times, **fields):
    return Survival(COHORT[times].to_numpy(float), EVENT, EVERYONE, **fields)


def evidence_of(times, **fields):
    held_out = HeldOut(X[:, :1], [EVERYONE], np.digitize(SCORE, [-0.4, 0.4]), {HORIZON[times]: RISK})
    names, context = ["low", "intermediate", "high"], Context(["b"], X[:, 1:])
    trial = Trial([held_out], outcome_of(times, **fields), context, None, names, [HORIZON[times]])
    return assess(trial, "c_index", "", patients_known=True)


@both_times
def test_ratios_and_tests_agree_with_r(times):
    evidence = evidence_of(times)
    assert_allclose([one.alone.value for one in evidence.hazard_ratios[:2]], from_r(times, "hazard_ratios"))
    assert_allclose([one.adjusted.value for one in evidence.hazard_ratios], from_r(times, "adjusted_hazard_ratios"))
    assert_allclose(evidence.tests["log_rank"].statistic, from_r(times, "log_rank"))
    assert evidence.tests["log_rank"].degrees == 2
    assert_allclose(evidence.tests["proportional_hazards"].statistic, from_r(times, "zph"), rtol=1e-6)
    assert_allclose(evidence.metrics["uno_c"].value, from_r(times, "uno"))
    slope, (value, error) = evidence.metrics["calibration_slope"], from_r(times, "slope")
    assert_allclose([slope.value, slope.upper], [value, value + stdtrit(119, 0.975) * error * np.sqrt(120 / 119)])


@both_times
def test_strata_agree_with_r(times):
    outcome = outcome_of(times, stratum=STRATUM)
    fit = fit_cox(X, outcome.years, EVENT, STRATUM)
    residuals = Residuals(X, X @ fit.coefficients, outcome.years, EVENT, STRATUM)
    evidence = evidence_of(times, stratum=STRATUM)
    hazards = fit_hazards(SCORE[None], X[:, :0], outcome, np.array([HORIZON[times]]), 2)
    ours = {
        "coefficients": fit.coefficients,
        "errors": fit.standard_errors,
        "dfbeta": residuals.influence()[:8],
        "zph": residuals.drift(),
        "c": evidence.metrics["c_index"].value,
        "log_rank": evidence.tests["log_rank"].statistic,
        "survival": EventFree(hazards)(np.full(2, 0.3), X[:2, :0], np.arange(2)).transpose(2, 0, 1),
    }
    for what, value in ours.items():
        assert_allclose(np.ravel(value), from_r(times, f"stratified_{what}"), atol=1e-6, err_msg=what)


def test_weighted_metrics_agree_with_scikit_survival():
    metrics, y = evidence_of("distinct").metrics, Surv.from_arrays(EVENT, COHORT["distinct"])
    assert_allclose(metrics["uno_c"].value, concordance_index_ipcw(y, y, SCORE, tau=0.7)[0])
    assert_allclose(metrics["auc_0.7y"].value, cumulative_dynamic_auc(y, y, SCORE, [0.7])[1])
    assert_allclose(metrics["brier_0.7y"].value, brier_score(y, y, 1 - RISK, [0.7])[1])


@both_times
def test_curves_agree_with_r(times):
    outcome, at = outcome_of(times, competing=COMPETING), HORIZON[times]
    curve = kaplan_meier(outcome.years, EVENT)
    step = curve.times.searchsorted(at, side="right") - 1
    assert_allclose([curve.at(at), *(bound[step] for bound in curve.band())], from_r(times, "kaplan_meier"))
    assert_allclose(cumulative_incidence(outcome.years, EVENT, COMPETING)[1][step], from_r(times, "incidence"))


def test_a_patients_incidence_agrees_with_rs_two_cause_model():
    hazards = fit_hazards(SCORE[None], X[:, :0], outcome_of("distinct", competing=COMPETING), np.array([0.7]))
    incidence = 1 - EventFree(hazards)(np.array([-1, 0.3, 1]), X[:3, :0], None)[0].T
    # R steps at every event, where the model keeps 30 periods.
    assert_allclose(incidence[:, 0], from_r("distinct", "cox_incidence"), atol=2e-3)
    assert (incidence[:, 2] < incidence[:, 0]).all()
    assert (incidence[:, 0] < incidence[:, 1]).all()


@given(seeds)
def test_weighted_cases_add_up_to_the_cumulative_incidence(seed):
    random = np.random.default_rng(seed)
    years, cause = np.r_[random.integers(1, 7, 25), 7.0], random.integers(0, 3, 26)
    outcome = Survival(years, cause == 1, np.arange(26), competing=cause == 2)
    case, weight = status_at(4.5, outcome)
    times, incidence = cumulative_incidence(years, outcome.event, outcome.competing)
    assert_allclose([weight.mean(), (case * weight).mean()], [1, np.r_[0, incidence][times.searchsorted(4.5)]])


def test_calibration_and_net_benefit_follow_their_definitions():
    evidence, years = evidence_of("distinct"), COHORT["distinct"].to_numpy()
    bins = np.array_split(np.argsort(RISK), 3)
    observed = [1 - kaplan_meier(years[rows], EVENT[rows]).at(0.7) for rows in bins]
    assert_allclose([point.observed.value for point in evidence.calibration[0].points], observed)
    incidence = 1 - kaplan_meier(years, EVENT).at(0.7)
    lowest, *_, highest = evidence.decision_curve.points
    assert_allclose([lowest.model.value, lowest.treat_all], incidence - (1 - incidence) * 0.02 / 0.98)
    assert highest.model.value > highest.treat_all


def test_label_evidence_agrees_with_proc_and_scikit_learn():
    output, labels = np.column_stack([1 - RISK, RISK]), Labels(EVENT.astype(int), ["no", "yes"], False, EVERYONE)
    trial = Trial([HeldOut(output, [EVERYONE], plausible=output > 0.3)], labels, Context([], X[:, :0]), None)
    evidence = assess(trial, "auc", "", patients_known=True)
    area, variance = from_r("labels", "auc")
    (true_no, false_yes), (false_no, true_yes) = table = confusion_matrix(EVENT, RISK > 0.5)
    assert {
        name: evidence.metrics[name].value
        for name in ("auc", "calibration_slope", "brier", "sensitivity", "specificity")
    } == pytest.approx(
        {
            "auc": area,
            "calibration_slope": from_r("labels", "slope")[0],
            "brier": brier_score_loss(EVENT, RISK),
            "sensitivity": true_yes / (true_yes + false_no),
            "specificity": true_no / (true_no + false_yes),
        }
    )
    assert [list(one.called.values()) for one in evidence.classes.values()] == table.tolist()
    # DeLong divides each class's sum by one less than its size.
    assert np.sum(auc(RISK, EVENT, [EVERYONE]).influence ** 2) == pytest.approx(variance, rel=0.03)
    refitted = assess(replace(trial, folds=5), "auc", "", patients_known=True)
    assert refitted.metrics["auc"].lower < evidence.metrics["auc"].lower - 0.02


@pytest.mark.parametrize("genes", [20, 200])
def test_the_yardsticks_ridge_agrees_with_libraries(genes):
    x = np.random.default_rng(0).normal(size=(len(X), genes)) + X[:, :1] / 3
    panel, none, years = np.arange(genes), X[:, :0], COHORT["distinct"].to_numpy()
    squares = PanelRidge(x, none, X[:, :1], np.ones(len(X))).fit(panel, 50)(x, none)
    assert_allclose(squares[:, 0], Ridge(50).fit(x, SCORE).predict(x))
    ridge = CoxRidge(x, none, years, EVENT, None)
    penalty = ridge.best_penalty(panel)
    theirs = CoxPHSurvivalAnalysis(penalty).fit(x, Surv.from_arrays(EVENT, years)).predict(x)
    assert np.corrcoef(ridge.fit(panel, penalty)(x, none)[:, 0], theirs)[0, 1] > 0.9995


@pytest.mark.parametrize("genes", [60, 500])
def test_the_ridge_penalty_is_near_the_true_one(genes):
    random = np.random.default_rng(1)
    x = random.normal(size=(400, genes))
    y = x @ random.normal(0, 0.1, (genes, 1)) + random.normal(size=(400, 1))
    assert 50 < PanelRidge(x, x[:, :0], y, np.ones(400)).best_penalty(np.arange(genes)) < 200
