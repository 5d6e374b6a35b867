"""`multiomic-cox`, the split, and the ROC comparisons."""

import io
from functools import cache

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

import prognosig
from prognosig import PrognosigError
from prognosig_contracts.files.biotypes import read_biotypes
from prognosig_contracts.recipe import read_recipes
from prognosig_training.assembly.classes import OTHER, UNKNOWN, rna_classes
from prognosig_training.cohort import Context, Features, Survival
from prognosig_training.evaluation.held_out import HeldOut, Trial
from prognosig_training.evaluation.roc import compare
from prognosig_training.figures.roc import roc_figure
from prognosig_training.learners.multiomic import ChangedGenes
from simulated_layers import LNCRNAS, MIRNAS, layers
from simulation import DRIVERS, SURVIVAL, fitted, register, risk_model

GENES, MIRNA, CLINICAL = layers()
QUICK = {"trees": 50, "iterations": 2, "folds": 3, "random_panels": 0}


def trained(genes=GENES, clinical=CLINICAL, **settings):
    return fitted("multiomic-cox", [genes, MIRNA], clinical, **SURVIVAL, set=QUICK | settings)


@cache
def split_model():
    return trained(split=120, auc="vital-status", compare_with="age,stage")


def table(model, name):
    return pd.read_csv(io.BytesIO(model.files[name]))


def test_the_chain_narrows_each_class_and_takes_the_best_significant_subset():
    model = trained(GENES.assign(PROBE_1=GENES["AURKA"]))
    stages, subsets = table(model, "stages.csv").set_index("class"), table(model, "subsets.csv")
    assert list(stages["candidates"][1:]) == [40, 120]
    assert (stages.diff(axis=1).iloc[:, 1:] <= 0).all(axis=None)
    assert stages["forest"].between(1, 3).all()
    assert len(subsets) == 2 ** stages["forest"].sum() - 1
    best = subsets.query("significant").nlargest(1, "training_auc")["genes"].item()
    assert set(best.split(" + ")) == set(model.card.genes)
    assert (table(model, "genes.csv")["p_value"] < 0.05).all()
    assert set(model.card.genes) & {*DRIVERS, LNCRNAS[0], *MIRNAS[:2]}
    assert model.card.evidence.beats_chance
    assert "1 unclassified features were left out (PROBE_1)" in model.card.data.remarks[-1]


def test_shuffled_outcomes_look_good_in_sample_only():
    evidence = trained(clinical=CLINICAL.sample(frac=1, random_state=0).set_axis(CLINICAL.index)).card.evidence
    assert evidence.in_sample["c_index"] > 0.62
    assert not evidence.beats_chance


def test_classes_come_from_a_table_and_then_from_hgnc(tmp_path):
    features = ["TP53", "MALAT1", "hsa-miR-21-5p", "MIR21", "SNORD3A", "probe_7", "AC0001.1", "XIST"]
    assert rna_classes(features).tolist() == [0, 1, 2, 2, OTHER, UNKNOWN, UNKNOWN, 1]
    (path := tmp_path / "types.csv").write_text("Gene name;Gene type\nAC0001.1;lincRNA\nXIST;pseudogene\nprobe_7;\n")
    assert rna_classes(features, str(path)).tolist() == [0, 1, 2, 2, OTHER, UNKNOWN, 1, OTHER]
    path.write_text("gene_type,name\nNA,TP53\nlncRNA,probe_7\n")
    assert rna_classes(features, str(path)).tolist() == [0, 1, 2, 2, OTHER, 1, UNKNOWN, 1]
    path.write_text("gene,weight\nTP53,1\n")
    with pytest.raises(PrognosigError, match="no column called 'gene_type'"):
        rna_classes(features, str(path))


def test_biotypes_go_by_row_names_too():
    genes = pd.DataFrame({"gene_id": ["ENSG1", None], "gene_type": ["lncRNA", "miRNA"]}, index=["probe_1", "probe_2"])
    assert read_biotypes(genes) == {"probe_1": "lncRNA", "ENSG1": "lncRNA", "probe_2": "miRNA"}
    with pytest.raises(PrognosigError, match="gives no gene a biotype"):
        read_biotypes(genes[["gene_type"]].reset_index(drop=True))


def test_biotypes_may_be_a_dataframe():
    model = trained(biotypes=pd.DataFrame({"gene": LNCRNAS[:10], "gene_type": "pseudogene"}))
    assert table(model, "stages.csv").set_index("class")["candidates"]["lncRNA"] == 30
    assert model.card.settings["biotypes"] == "DataFrame"


def test_features_of_no_class_are_refused():
    with pytest.raises(PrognosigError, match="biotypes=FILE"):
        fitted("multiomic-cox", GENES.add_prefix("probe_"), CLINICAL, **SURVIVAL)


@pytest.mark.parametrize("years", [0.001, 36])
def test_subsets_are_not_ranked_at_a_time_that_the_follow_up_does_not_support(years):
    with pytest.raises(PrognosigError, match="another time, in years"):
        trained(auc=years)


def test_the_filters_work_within_each_class():
    noise = np.random.default_rng(0).normal(size=(50, 1))
    values = np.r_[np.arange(10), 100 + np.arange(10)] + (noise - np.median(noise)) * np.tile(np.arange(10, 0, -1), 2)
    values[:20, 15] = np.nan
    step = ChangedGenes(np.repeat([0, 1], 10), 0.2, 0.3, 5).fit(Features(values, np.arange(20), np.zeros((50, 0))))
    assert step.kept_.tolist() == [2, 3, 4, 5, 6, 7, 12, 13, 14, 16, 17]


def test_the_patients_set_aside_have_no_part_in_the_model():
    model = split_model()
    assert (model.card.evidence.samples, sum(model.card.data.dropped.values())) == (120, 80)
    aside = np.sort(np.random.default_rng(0).permutation(200)[120:])
    scores = model.predict(GENES.join(MIRNA))["risk_score"].to_numpy()
    own = {one.outcome: one.auc.value for one in model.card.evidence.roc if one.score == "this model"}
    assert own["event status, set aside"] == pytest.approx(
        roc_auc_score(CLINICAL["os_event"].iloc[aside], scores[aside])
    )
    changed = CLINICAL.copy()
    changed.iloc[aside, :2] = CLINICAL.iloc[aside[::-1], :2].to_numpy()
    other = trained(clinical=changed, split=120, auc="vital-status")
    assert other.files["genes.csv"] == model.files["genes.csv"]
    assert (
        other.card.evidence.metrics["c_index_set_aside"].upper < model.card.evidence.metrics["c_index_set_aside"].value
    )


@pytest.mark.parametrize("split", [1, 0.99, 500])
def test_a_split_that_leaves_too_few_is_refused(split):
    with pytest.raises(PrognosigError, match="each part needs 20 patients"):
        trained(split=split)


def test_any_survival_model_is_compared_with_clinical_terms_and_signatures(tmp_path):
    (known := tmp_path / "known.gmt").write_text("\t".join(["noise", "", *LNCRNAS[1:6]]) + "\n")
    settings = {"compare_with": "age,stage", "signatures": str(known), "random_panels": 0}
    evidence = fitted("cox", GENES, CLINICAL, **SURVIVAL, genes=DRIVERS[:3], set=settings).card.evidence
    timed = {one.score: one for one in evidence.roc if one.outcome == "event by 5 years"}
    assert list(timed) == ["this model", "age", "stage", "noise"]
    assert timed["this model"].auc.model_dump() == pytest.approx(evidence.metrics["auc_5y"].model_dump())
    assert max(timed["stage"].p_value, timed["noise"].p_value, evidence.tests["adds_to_clinical"].p_value) < 0.05


def test_frozen_models_are_compared_on_the_patients_that_none_was_fitted_to(store, tmp_path):
    register(store, split_model(), "half")
    (weights := tmp_path / "weights.csv").write_text("gene,weight\nAURKA,1\nhsa-mir-400,1\n")
    formula = fitted("formula", [GENES, MIRNA], CLINICAL, **SURVIVAL, set={"weights": str(weights), "random_panels": 0})
    register(store, formula, "formula")
    cohort = {"expression": [GENES, MIRNA], "clinical": CLINICAL}
    result = prognosig.analyze.roc(model="half", against="formula", compare_with="stage", **cohort)
    expected = {one.score: one for one in split_model().card.evidence.roc if one.outcome == "event status, set aside"}
    areas = result.table.query("outcome == 'event status'").set_index("score")
    assert list(areas.index) == ["this model", "stage", "formula@1"]
    assert result.summary["samples"] == 80
    assert areas.loc["stage", "p_value"] == pytest.approx(expected["stage"].p_value)
    loaded = prognosig.analyze.roc(model=prognosig.load("half"), against=[prognosig.load("formula")], **cohort)
    assert loaded.summary == result.summary
    assert "formula@1" in set(loaded.table["score"])
    assert prognosig.analyze.correlation(genes=prognosig.load("formula"), **cohort).summary["genes"] == 2
    register(store, risk_model(), "whole")
    with pytest.raises(PrognosigError, match="were in the training set of whole@1"):
        prognosig.analyze.roc(model="half", against="whole", **cohort)


def test_each_curve_has_the_area_that_its_label_gives_even_with_strata(store):
    clinical = CLINICAL.assign(half=np.where(GENES["AURKA"] > GENES["AURKA"].median(), "high", "low"))
    settings = {"strata": "half", "random_panels": 0, "repeats": 1}
    register(store, fitted("cox", GENES[:80], clinical, **SURVIVAL, genes=DRIVERS[:2], set=settings), "strata")
    result = prognosig.analyze.roc(model="strata", compare_with="stage", expression=GENES, clinical=clinical)
    curves = [line for axes in result.figures["curves"].axes for line in axes.lines[1:]]
    areas = [np.trapezoid(line.get_ydata(), line.get_xdata()) for line in curves]
    assert areas == pytest.approx(list(result.table["auc"]), abs=0.005)


def test_no_rivals_curve_looks_like_another_or_like_the_models():
    scores, rows = np.random.default_rng(0).normal(size=(12, 40)), np.arange(40)
    outcome = Survival(np.ones(40), rows < 20, rows)
    trial = Trial([HeldOut(scores[:1].T, [rows])], outcome, Context([], np.zeros((40, 0))), None)
    rivals = {f"rival {number}": [score] for number, score in enumerate(scores[1:])}
    [axes] = roc_figure(trial, rivals, compare(trial, rivals)).axes
    assert len({(line.get_color(), line.get_linestyle()) for line in axes.lines[1:]}) == 12


def test_a_recipe_takes_the_first_column_that_the_cohort_has(tmp_path):
    CLINICAL.to_csv(tmp_path / "c.csv")
    (recipe := tmp_path / "r.yaml").write_text(
        "{method: cox, name: m, expression: x.csv, clinical: c.csv, time: os_days|os_months, event: os_event, "
        "covariates: 'age,figo|Stage|grade,a|b', where: site=age|left, set: {compare_with: [x|grade]}}"
    )
    [read] = read_recipes(recipe)
    assert (read.time, read.covariates) == ("os_months", ["age", "Stage", "a|b"])
    assert (read.where, read.set) == (["site=age|left"], {"compare_with": ["grade"]})
