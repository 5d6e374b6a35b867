"""Forward selection, the forest, DeLong's test and ComBat, each against an independent answer."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from prognosig_training.cohort import Context, Features, Survival
from prognosig_training.evaluation.held_out import HeldOut, Trial
from prognosig_training.evaluation.roc import compare
from prognosig_training.learners.combat import ComBat
from prognosig_training.splits import patient_folds
from prognosig_training.stats import forest
from prognosig_training.stats.cox import fit_cox
from prognosig_training.stats.curves import log_rank
from prognosig_training.stats.forward import forward_path

ORACLE = Path(__file__).with_name("oracle")


def cohort(count, seed, effect=lambda x: x[:, 0] - 0.6 * x[:, 1]):
    random = np.random.default_rng(seed)
    x = random.normal(size=(count, 6))
    to_event, to_censoring = random.exponential(20 * np.exp(-effect(x))), random.exponential(40, count)
    return x, Survival(np.ceil(np.minimum(to_event, to_censoring)), to_event <= to_censoring, np.arange(count))


@pytest.mark.slow
@pytest.mark.parametrize("seed", [1, 2, 3])
def test_forward_selection_matches_rbsurv_with_the_right_event_flags(shared, seed):
    def read(name):
        return pd.read_csv(shared / f"reference-values/rbsurv/{name}.csv.gz")

    genes, follow_up = read("input_expression").set_index("sample"), read("input_survival")
    outcome = Survival(follow_up["os_days"].to_numpy(float), follow_up["os_event"].to_numpy(bool), np.arange(200))
    splits = read("input_splits").query("seed == @seed").set_index("step")[genes.index]
    expected = read("output_path_status_corrected").query("seed == @seed")

    def splits_at(step):
        return [(np.flatnonzero(one == 0), np.flatnonzero(one)) for one in splits.loc[step + 1].to_numpy()]

    path = forward_path(genes.to_numpy(), np.zeros((200, 0)), outcome, splits_at)
    assert list(genes.columns[path.order]) == list(expected["Gene"][1:])
    assert_allclose(path.losses, expected["nloglik"], atol=0.0051)
    assert_allclose(path.aic, expected["AIC"], atol=0.0051)
    assert list(genes.columns[path.selected]) == list(expected.query("Order > 0 and Selected == 1")["Gene"])


def test_forward_selection_matches_brute_force_with_a_covariate_and_passes_over_a_copy():
    x, outcome = cohort(120, 0)
    outcome = Survival(outcome.years + np.linspace(0, 0.5, 120), outcome.event, outcome.patients)
    splits = patient_folds(outcome, 3, 0)

    def loss(columns):
        total = 0
        for train, test in splits:
            beta = fit_cox(x[train][:, columns], outcome.years[train], outcome.event[train]).coefficients
            score, years = x[test][:, columns] @ beta, outcome.years[test]
            total += (np.log((years >= years[:, None]) @ np.exp(score)) - score) @ outcome.event[test]
        return total

    chosen = [5]
    while len(chosen) < 6:
        chosen.append(min(set(range(5)) - set(chosen), key=lambda gene: loss([*chosen, gene])))
    path = forward_path(np.c_[x[:, :5], x[:, 5]], x[:, 5:], outcome, lambda step: splits)
    assert path.order.tolist() == chosen[1:]
    assert set(path.selected) >= {0, 1}


@given(st.integers(0, 1000), st.floats(-1, 1))
def test_the_forest_splits_by_the_log_rank_statistic(seed, threshold):
    x, outcome = cohort(40, seed)
    rows = np.lexsort((outcome.event, -outcome.years))
    deaths = forest._deaths(outcome.years, outcome.event, rows)
    expected = log_rank(outcome.years, outcome.event, (x[:, 0] > threshold).astype(int)).chi_square
    assert forest._log_rank(x[:, 0].copy(), threshold, outcome.event, rows, deaths) == pytest.approx(expected)


def test_the_forest_agrees_with_scikit_survivals_out_of_bag():
    from sksurv.ensemble import RandomSurvivalForest
    from sksurv.util import Surv

    x, outcome = cohort(200, 1)
    theirs = RandomSurvivalForest(100, min_samples_split=30, oob_score=True, random_state=0)
    theirs.fit(x, Surv.from_arrays(outcome.event, outcome.years))
    ours = forest.out_of_bag_mortality(x, outcome.years, outcome.event, 500, 0)[-1]
    assert np.corrcoef(ours, theirs.oob_prediction_)[0, 1] > 0.93


def test_importance_finds_an_effect_that_is_not_linear_and_repeats_itself():
    x, outcome = cohort(300, 2, lambda x: 1.5 * np.abs(x[:, 3]) + 0.6 * x[:, 0])
    matters = forest.importance(x, outcome.years, outcome.event, 200)
    assert set(np.argsort(-matters)[:2]) == {0, 3}
    assert np.abs(np.delete(matters, [0, 3])).max() < matters[[0, 3]].min() / 3
    assert_array_equal(matters, forest.importance(x, outcome.years, outcome.event, 200))


def test_areas_intervals_and_delongs_test_match_proc():
    scores, expected = pd.read_csv(ORACLE / "scores.csv"), pd.read_csv(ORACLE / "areas.csv", index_col=0)
    outcome = Survival(np.ones(60), scores["event"].to_numpy(bool), np.arange(60))
    trial = Trial(
        [HeldOut(scores[["model"]].to_numpy(), [np.arange(60)])], outcome, Context([], np.zeros((60, 0))), None
    )
    found = compare(trial, {name: [scores[name].to_numpy()] for name in ("stage", "other")})
    ours = [[one.auc.lower, one.auc.value, one.auc.upper, one.p_value or np.nan] for one in found]
    assert_allclose(ours, expected, atol=1e-10)
    assert [one.samples for one in found] == [60, 57, 60]


def batches():
    table = pd.read_csv(ORACLE / "batches.csv")
    return Features(table.iloc[:, 1:].to_numpy(), np.arange(30), np.zeros((26, 0)), table["batch"].to_numpy())


def test_combat_matches_sva_on_the_references_scale():
    features, theirs = batches(), pd.read_csv(ORACLE / "combat.csv").to_numpy()
    ours, reference = ComBat().fit(features).transform(features).expression, features.batches == 0
    assert_array_equal(ours[reference], features.expression[reference])
    slope = theirs[reference].std(axis=0) / ours[reference].std(axis=0)
    assert_allclose((ours - ours[reference].mean(axis=0)) * slope + theirs[reference].mean(axis=0), theirs, atol=0.02)


def test_combat_corrects_a_sample_alone_and_copes_with_gaps_and_constants():
    features = batches()
    values = features.expression.copy()
    values[features.batches == 1, 0], values[features.batches == 2, 1], values[25, 2] = 3, np.nan, np.nan
    features = Features(values, features.genes, features.clinical, features.batches)
    combat = ComBat().fit(features)
    together = combat.transform(features).expression
    assert_array_equal(np.isnan(together), np.isnan(values))
    assert_allclose(together[features.batches == 1, 0], values[features.batches == 0, 0].mean())
    assert_array_equal(combat.transform(features[np.array([24])]).expression[0], together[24])
