import numpy as np
import pytest
from scipy import sparse
from sklearn.linear_model import Ridge

import prognosig
from prognosig import PrognosigError
from prognosig_contracts.genes.hgnc import biotypes
from prognosig_registry.scoring.learner import OnnxLearner
from prognosig_training.cells.filters import ExpressedGenes
from prognosig_training.cohort import Features, Labels
from prognosig_training.learners.classifiers import CLASSIFIERS
from prognosig_training.learners.markers import PENALTIES, MarkerRidge, balanced_ridge
from prognosig_training.learners.oversampled import Oversampled, oversampled
from prognosig_training.methods import method_for
from prognosig_training.steps import Standardise
from simulation import cell_model, cells, cohort_of, fitted, recipe_for

QUICK = {"folds": 2, "inner_folds": 2, "max_genes": 20}


def blobs(sizes, genes=6):
    codes = np.repeat(np.arange(len(sizes)), sizes)
    x = np.random.default_rng(0).normal(size=(len(codes), genes)) + 4 * np.eye(len(sizes), genes)[codes]
    features = Features(x, np.arange(genes), np.zeros((len(x), 0)))
    return features, Labels(codes, list("abcd"[: len(sizes)]), False, np.arange(len(x)))


@pytest.mark.parametrize("sizes", [(30, 12), (30, 0, 15, 2)], ids=["two classes", "an absent and a tiny class"])
@pytest.mark.parametrize("name", CLASSIFIERS)
def test_each_learner_learns_and_its_graph_gives_the_same_answers(name, sizes):
    features, labels = blobs(sizes)
    learner = Oversampled(name, CLASSIFIERS[name].values[:1], inner_folds=2).fit(features, labels)
    assert np.mean(learner.predict(features).argmax(axis=1) == labels.codes) > 0.85
    probes = np.vstack([features.expression, np.random.default_rng(1).normal(0, 3, (200, 6))])
    expected = learner.predict(Features(probes, features.genes, np.zeros((len(probes), 0))))
    np.testing.assert_allclose(OnnxLearner(learner.graph())(probes), expected, rtol=0, atol=1e-11)
    assert learner.embeds_samples == (name in ("svm", "knn"))


@pytest.mark.parametrize("genes", [6, 80])
def test_the_ridge_is_scikit_learns_with_balanced_classes(genes):
    features, labels = blobs((30, 12, 6), genes)
    x, weights = features.expression, 16 / np.bincount(labels.codes)[labels.codes]
    for (own, intercepts), penalty in zip(balanced_ridge(x.copy(), labels), PENALTIES, strict=True):
        expected = Ridge(penalty * genes).fit(x, np.eye(3)[labels.codes], weights).predict(x)
        np.testing.assert_allclose(x @ own + intercepts, expected, atol=1e-10)


def test_smote_evens_the_classes_and_leaves_a_lone_cell():
    features, labels = blobs((30, 3, 1))
    assert np.bincount(oversampled(features.expression, labels.codes, 0)[1]).tolist() == [30, 30, 1]


def test_narrowing_the_sparse_genes_first_changes_no_answer():
    recipe, cohort = (
        recipe_for("celltype", cells(), label="cell_type", set=QUICK),
        cohort_of("celltype", cells(), label="cell_type"),
    )
    pipeline = method_for(recipe).pipeline(cohort, recipe).fit(cohort.features, cohort.outcome)
    narrowed = pipeline[:-2].transform(cohort.features).expression
    assert sparse.issparse(narrowed)
    assert narrowed.shape[1] < 40
    wide = Standardise().fit_transform(pipeline[:2].transform(cohort.features))
    expected = MarkerRidge(20, inner_folds=2).fit(wide, cohort.outcome).predict(wide)
    np.testing.assert_allclose(pipeline.predict(cohort.features), expected, atol=1e-6)


def test_the_papers_chain_finds_nothing_in_shuffled_labels():
    data = cells()[:200].copy()
    data.obs["cell_type"] = np.random.default_rng(0).choice(["a", "b"], 200, p=[0.75, 0.25])
    card = fitted("celltype", data, label="cell_type", set=QUICK | {"learner": "knn", "fdr": 1}).card
    assert (card.evidence.beats_chance, card.embeds_samples) == (False, True)
    assert card.evidence.metrics["balanced_accuracy"].value == pytest.approx(0.5, abs=0.1)
    assert len(card.genes) <= 20


def test_low_expression_is_filtered_by_cells_and_by_level():
    x = sparse.csr_array(np.array([[0, 1, 1, 5], [9, 1, 3, 5], [0, 1, 1, 5.0]]))
    features = Features(x, np.arange(4), np.zeros((3, 0)))
    assert ExpressedGenes(2, 2).fit(features).kept_.tolist() == [2, 3]


@pytest.mark.parametrize(
    ("biotype", "kinds"),
    [("protein-coding", {"protein_coding"}), ("lncRNA", {"lncRNA"}), ("both", {"protein_coding", "lncRNA"})],
)
def test_a_biotype_limits_the_panel(biotype, kinds):
    data = cells(90)
    by_kind = [
        [gene for gene, own in biotypes().items() if own == kind] for kind in ("protein_coding", "lncRNA", "miRNA")
    ]
    data.var_names = [gene for genes in by_kind for gene in genes[:100]]
    card = fitted("celltype", data, label="cell_type", set=QUICK | {"biotype": biotype}).card
    assert {biotypes()[gene] for gene in card.genes} == kinds


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"learner": "xgboost"}, "random-forest"),
        ({"learner": "knn", "cost": 1}, "cost is for"),
        ({"biotype": "lncRNA"}, "None of the .* genes has biotype=lncRNA"),
        ({"min_cells": 1000}, "Lower `--set min_cells`"),
    ],
)
def test_a_wrong_setting_is_named(settings, message):
    with pytest.raises(PrognosigError, match=message):
        fitted("celltype", cells(90), label="cell_type", set=settings)


@pytest.mark.parametrize("settings", [{"cost": "0.5"}, {"ordered": "true"}])
def test_the_linear_svms_settings_choose_it(settings):
    card = fitted("celltype", cells(90), label="cell_type", levels="B,T1,T1a", set=QUICK | settings).card
    assert (card.settings["learner"], "cost" in card.tuned) == ("linear-svm", True)
    assert cell_model().card.settings["learner"] == "ridge"


@pytest.mark.slow
def test_comparing_logs_a_run_for_each_of_the_seven(store):
    settings = QUICK | {"compare_learners": True, "repeats": 1}
    model = prognosig.train("celltype", name="m", expression=cells(150), label="cell_type", set=settings)
    client = store.client()
    runs = client.search_runs([one.experiment_id for one in client.search_experiments()])
    assert len({run.info.experiment_id for run in runs}) == 1
    logged = {run.data.params["learner"]: run.data.metrics["accuracy"] for run in runs}
    assert logged.keys() == {"ridge", *CLASSIFIERS}
    assert all(logged[name] == own["accuracy"].value > 0.8 for name, own in model.card.evidence.learners.items())


@pytest.mark.slow
@pytest.mark.parametrize(
    ("cohort", "label", "group", "least"),
    [
        ("chung2017-breast-tumour", "group6", "none", 0.99),
        ("chung2017-breast-all-cells", "cell_type", "patient", 0.91),
        ("zheng2017-pbmc", "cell_type", "none", 0.835),
    ],
)
def test_accuracy_on_real_cells(shared, cohort, label, group, least):
    source = shared / "data/singlecell" / cohort / "cells.h5ad"
    evidence = fitted("celltype", source, label=label, group=group).card.evidence
    assert evidence.metrics["accuracy"].value >= least
    assert evidence.metrics["called_unknown"].value < 0.03
