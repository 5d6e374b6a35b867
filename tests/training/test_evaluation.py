import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import accuracy_score, balanced_accuracy_score, roc_auc_score

from prognosig_training.cohort import Labels
from prognosig_training.evaluation.intervals import estimate, ratio
from prognosig_training.evaluation.metrics import measure
from prognosig_training.splits import patient_folds
from simulation import SURVIVAL, cells, fitted, patients

seeds = st.integers(0, 2**32 - 1)


@given(seeds, st.integers(2, 8))
def test_folds_test_everyone_once_and_never_split_a_patient(seed, folds):
    random = np.random.default_rng(seed)
    labels = Labels(random.integers(0, 3, 60), "abc", False, random.integers(0, random.integers(3, 60), 60) * 7)
    splits = patient_folds(labels, folds, seed)
    assert sorted(np.concatenate([test for _, test in splits])) == list(range(60))
    for train, test in splits:
        assert len(test)
        assert len(train) + len(test) == 60
        assert not set(labels.patients[train]) & set(labels.patients[test])


def test_folds_share_out_a_rare_class():
    labels = Labels(np.r_[np.ones(5, int), np.zeros(95, int)], "ab", False, np.arange(100))
    assert [labels.codes[test].sum() for _, test in patient_folds(labels, 5, 0)] == [1] * 5


@given(seeds)
def test_label_metrics_agree_with_scikit_learn(seed):
    random = np.random.default_rng(seed)
    codes, chances = np.r_[0:3, random.integers(0, 3, 40)], random.dirichlet(np.ones(3), 43)
    ours = measure(Labels(codes, "123", True, np.arange(43)), chances, [np.arange(43)])
    assert {name: one.value for name, one in ours.items()} == pytest.approx(
        {
            "auc": roc_auc_score(codes, chances, multi_class="ovr"),
            "accuracy": accuracy_score(codes, chances.argmax(axis=1)),
            "balanced_accuracy": balanced_accuracy_score(codes, chances.argmax(axis=1)),
            "auc_2-3_vs_1": roc_auc_score(codes > 0, 1 - chances[:, 0]),
            "auc_3_vs_1-2": roc_auc_score(codes > 1, chances[:, 2]),
        }
    )


def test_copies_of_a_patient_do_not_narrow_the_interval():
    hits = (np.random.default_rng(0).random(50) < 0.7).astype(float)
    once = estimate([ratio(hits, np.ones(50))], np.arange(50), 5)
    tenfold = estimate([ratio(np.tile(hits, 10), np.ones(500))], np.tile(np.arange(50), 10), 5)
    assert tenfold.model_dump() == pytest.approx(once.model_dump())


def test_a_perfect_score_still_has_an_interval():
    assert 0.85 < estimate([ratio(np.ones(40), np.ones(40))], np.arange(40), 5).lower < 0.95


CASES = {
    "cox": SURVIVAL,
    "coxnet": SURVIVAL,
    "svm-rfe": {"label": "er_status"},
    "celltype": {"label": "cell_type"},
}


@pytest.mark.parametrize("method", CASES)
def test_signal_is_found_and_shuffled_outcomes_score_at_chance(method):
    """With 300 genes and 100 samples, selecting before the split would score about 0.7 on noise."""
    expression, clinical = (cells(100), cells(100).obs) if method == "celltype" else patients(100)
    assert fitted(method, expression, clinical, **CASES[method]).card.evidence.beats_chance
    nulls = []
    for seed in range(8):
        shuffled = clinical.sample(frac=1, random_state=seed).set_axis(clinical.index)
        nulls.append(fitted(method, expression, shuffled, **CASES[method], seed=seed).card.evidence)
    assert np.mean([one.metrics[one.primary_metric].value - one.chance for one in nulls]) < 0.04
    assert sum(one.beats_chance for one in nulls) <= 1


@pytest.mark.parametrize("link", ["patient column", "named group", "identical values"])
def test_a_patients_repeated_samples_do_not_leak(link):
    expression, clinical = patients(60)
    clinical["coin"] = np.random.default_rng(1).choice(["heads", "tails"], 60)
    clinical["Patient ID" if link == "patient column" else "who"] = clinical.index
    expression, clinical = (
        pd.concat([table.add_suffix(copy, axis=0) for copy in "abc"]) for table in (expression, clinical)
    )
    if link != "identical values":
        expression += np.random.default_rng(0).normal(0, 0.01, expression.shape)
        assert (
            fitted("svm-rfe", expression, clinical, label="coin", group="none").card.evidence.metrics["auc"].value > 0.9
        )
    evidence = fitted(
        "svm-rfe", expression, clinical, label="coin", group="who" if link == "named group" else None
    ).card.evidence
    assert not evidence.beats_chance


def test_the_seed_alone_decides_the_result():
    expression, clinical = patients(80)

    def evidence(table, seed):
        return fitted("coxnet", table, clinical, **SURVIVAL, seed=seed).card.evidence

    assert evidence(expression, 1) == evidence(expression.iloc[::-1, ::-1], 1) != evidence(expression, 2)
