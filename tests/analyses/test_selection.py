from dataclasses import replace

import anndata
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal
from scipy import stats

import prognosig
from prognosig import analyze
from prognosig_contracts.recipe import GeneOptions
from prognosig_training.analyses import analysis_named
from prognosig_training.assembly.cohort import assemble
from prognosig_training.assembly.gene_list import listed_genes
from prognosig_training.gene_sets import panels
from prognosig_training.methods import method_for
from prognosig_training.progress import Progress
from prognosig_training.stats.selection import count_trends, trends
from simulation import DRIVERS, GENES, cohort_of, fitted, grade_model, patients, recipe_for, register

EVERYWHERE, SPECIFIC, GRADED, LOWERED = GENES[:6], GENES[6:12], GENES[12:18], GENES[18:24]
NORMAL = "tissue=normal"
BREAST = {"where": "type=breast", "control": NORMAL}


def pairs(seed=0, genes=100):
    """60 pairs of breast, and 20 each of lung and colon. Only breast tumours raise SPECIFIC and GRADED."""
    random = np.random.default_rng(seed)
    types, grade = np.repeat(["breast", "lung", "colon"], [60, 20, 20]), np.arange(100) % 3 + 1
    shift = np.zeros((100, genes))
    shift[:, :6], shift[:60, 6:12], shift[:60, 12:18], shift[:, 18:24] = 2, 2, grade[:60, None], -2
    own = 8 + random.normal(0, 0.3, (100, genes))
    values = np.vstack([own + shift, own]) + random.normal(0, 0.5, (200, genes))
    ids = pd.Index([f"{side}{number:03}" for side in "tn" for number in range(100)], name="sample")
    clinical = {
        "patient": [f"p{number}" for number in range(100)] * 2,
        "tissue": np.repeat(["tumour", "normal"], 100),
        "type": np.tile(types, 2),
        "grade": np.tile(grade, 2),
        "stage": np.tile(random.choice(["I", "II"], 100), 2),
    }
    return pd.DataFrame(values, ids, GENES[:genes]), pd.DataFrame(clinical, ids)


def run(name, expression, clinical, **options):
    """Without the store."""
    return analysis_named(name)(expression=expression, clinical=clinical, **options).run(Progress())


@pytest.mark.parametrize("paired", [True, False])
def test_differential_expression_agrees_with_scipy(paired):
    expression, clinical = pairs()
    result = run("differential", expression, clinical, **BREAST, group=None if paired else "none", by="grade")
    tumours, normals = expression[:60], expression[100:160]
    test = stats.wilcoxon(tumours, normals, correction=True) if paired else stats.mannwhitneyu(tumours, normals)
    table = result.table.set_index("gene").loc[expression.columns]
    assert_allclose(table["q_value"], stats.false_discovery_control(test.pvalue))
    assert_allclose(table["log2_fold_change"], tumours.mean() - normals.mean())
    assert set(result.selected.genes) == set(GENES[:24])
    assert set(table.index[table["change_at_1"] == "lowered"]) >= set(LOWERED)
    assert result["counts"][["level", "cases", "raised"]].to_numpy().tolist() == [[g, 20, 18] for g in "123"]


def test_unlogged_values_anndata_and_repeated_samples_change_nothing():
    expression, clinical = pairs()
    expected = run("differential", expression, clinical, **BREAST).table
    twice = [pd.concat([one, one[:9].rename(index=lambda name: f"{name}b")]) for one in (2**expression - 1, clinical)]
    assert_frame_equal(run("differential", anndata.AnnData(*twice), None, **BREAST).table, expected)


def test_monotone_genes_are_found_and_replicate_only_in_their_direction(registered):
    found = analyze.monotone(**dict(zip(("expression", "clinical"), pairs(), strict=True)), **BREAST, label="grade")
    assert set(found.table["gene"][:6]) == set(GRADED) <= set(found.selected.genes)
    assert found.summary["monotone_by_chance"] < 6 == found.summary["monotone_at_fdr"]
    expression, clinical = pairs(seed=1)
    expression[GRADED[0]] = 20 - expression[GRADED[0]]
    again = run("replication", expression.drop(columns=GRADED[1]), clinical, **BREAST, label="grade", trends=found)
    assert set(again.table["gene"][again.table["replicates"]]) == set(GRADED[2:])
    assert again.summary["measured"] == found.summary["monotone"] - 1
    logged = registered.client().list_artifacts(found.run_id)
    assert {one.path for one in logged} == {"genes.csv", "genes.png", "selected.txt"}


def test_a_gene_that_dips_at_the_middle_level_is_not_monotone():
    expression, clinical = pairs()
    expression.loc[clinical["grade"] == 2, GRADED[0]] -= 1.6
    row = run("monotone", expression, clinical, **BREAST, label="grade").table.set_index("gene").loc[GRADED[0]]
    assert row["p_value"] < 1e-3
    assert not row["selected"]


def test_cancer_specific_genes_are_raised_in_few_other_types():
    options = {"cancer": "type=Breast", "control": NORMAL}
    assert set(run("cancer-specific", *pairs(), **options, max_others=1).selected.genes) == {*SPECIFIC, *GRADED}
    table = run("cancer-specific", *pairs(), **options).table.set_index("gene")
    assert table.loc[EVERYWHERE[0], ["also_raised_in", "selected"]].tolist() == ["colon, lung", True]


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("differential", {}, "No sample is a control"),
        ("differential", {"control": NORMAL, "where": NORMAL}, "Every sample is a control"),
        ("differential", {"control": NORMAL, "paired": True, "group": "none"}, "There are 0 pairs"),
        ("differential", {"control": NORMAL, "transform": "rank"}, "no fold change"),
        ("monotone", {"label": "type", "control": NORMAL}, "Give the order"),
        ("monotone", {"label": "tissue"}, "several levels"),
        ("cancer-specific", {"cancer": "type=lung,colon", "control": NORMAL}, "must name one"),
    ],
)
def test_a_design_that_cannot_be_tested_is_refused(name, options, message):
    with pytest.raises(prognosig.PrognosigError, match=message):
        run(name, *pairs(), **options)


def screen_of(expression, clinical, select):
    settings = {"select": select, "control": NORMAL}
    settings |= {"cancer": "type=breast", "max_others": 1} if "cancer" in select else {}
    where = ["type=breast", "tissue=tumour"]
    recipe = recipe_for("svm-rfe", expression, clinical, label="grade", levels="1-2,3", where=where, set=settings)
    cohort = assemble(recipe, method := method_for(recipe))
    screen, genes = method.steps(cohort, recipe)[-1].screen, cohort.features.genes
    return lambda rows: set(cohort.names(genes[screen(genes, cohort.outcome.patients[rows])]))


@pytest.mark.parametrize(
    ("select", "options"),
    [
        ("differential", BREAST),
        ("monotone", BREAST | {"label": "grade"}),
        ("cancer-specific", {"cancer": "type=breast", "control": NORMAL, "max_others": 1}),
    ],
)
def test_a_fold_selects_as_the_analysis_would_if_its_held_out_patients_did_not_exist(select, options):
    expression, clinical = pairs()
    held_out = clinical["patient"].isin([f"p{number}" for number in range(30, 60)])
    # Only the held-out patients' normals, and only their tumours, would make these two genes pass.
    expression.loc[held_out & (clinical["tissue"] == "normal"), GENES[50]] -= 5
    expression.loc[held_out & (clinical["tissue"] == "tumour"), GENES[51]] += 2 * clinical["grade"]
    screen = screen_of(expression, clinical, select)
    without = run(select, expression[~held_out], clinical[~held_out], **options).selected.genes
    assert screen(np.arange(30)) == set(without) != screen(np.arange(60))


def test_selection_inside_the_folds_finds_nothing_in_noise_and_is_not_overconfident():
    expression, clinical = pairs(genes=300)
    model = fitted(
        "svm-rfe",
        expression,
        clinical,
        label="stage",
        where="tissue=tumour",
        set={"select": "monotone", "p_value": 0.2},
    )
    assert not model.card.evidence.beats_chance
    answers = model.respond(expression[:100])["predictions"]
    assert np.mean([max(one["probabilities"].values()) for one in answers if "label" in one]) < 0.65


def test_the_rest_of_the_levels_can_be_one_class():
    outcome = cohort_of("svm-rfe", *pairs(), label="type", levels="other=*,breast", where="tissue=tumour").outcome
    assert (outcome.names, np.bincount(outcome.codes).tolist()) == (["other", "breast"], [40, 60])


def test_built_in_panels_hold_as_many_genes_as_their_names_say_and_report_their_coverage():
    for name in (name for name in panels() if name.startswith("breast-")):
        assert len(listed_genes(GeneOptions(genes=name), None).genes) == int(name.rpartition("-")[2])
    expression, clinical = patients(60)
    expression = expression.rename(columns={"AURKA": "AURKB", "MKI67": "NCAPH"})
    remarks = " ".join(fitted("svm-rfe", expression, clinical, label="grade", genes="breast-grade-9").card.data.remarks)
    assert "7 of the 9 listed genes are not in the cohort" in remarks
    assert "selected on tumour and normal pairs of TCGA" in remarks
    assert run("coverage", expression, None).summary["breast-grade-9"] == 2 / 9


def test_genes_may_be_a_models_cluster(store):
    bundle = grade_model().bundle
    model = prognosig.Model(replace(bundle, card=bundle.card.model_copy(update={"clusters": {"1": DRIVERS[:3]}})))
    model.files = {}
    register(store, model, "clustered")
    register(store, grade_model(), "grade")
    assert listed_genes(GeneOptions(genes="clustered@1:1"), store).genes == DRIVERS[:3]
    for name, message in {"clustered:2": "Choose from: 1", "grade:1": "It has none"}.items():
        with pytest.raises(prognosig.PrognosigError, match=message):
            listed_genes(GeneOptions(genes=name), store)


@pytest.mark.parametrize("genes", [DRIVERS, "breast-grade-9", "a-model", pd.DataFrame({"gene": DRIVERS}), pairs()[0]])
def test_a_condition_on_genes_needs_a_table(genes):
    with pytest.raises(prognosig.PrognosigError, match="is not a table"):
        listed_genes(GeneOptions(genes=genes, genes_where="keep=1"), None)


@pytest.mark.parametrize("seed", range(5))
def test_counting_trends_in_many_orders_equals_testing_each(seed):
    random = np.random.default_rng(seed)
    values = random.normal(size=(45, 400)).round(1)
    values[:, :50][random.random((45, 50)) < 0.2] = np.nan
    values[:, -1] = 3.3
    orders = np.array([random.permutation(np.arange(45) % 3) for _ in range(4)])
    expected = [trends(values, levels).passing(0.1).sum() for levels in orders]
    assert count_trends(values, orders, 0.1) == expected
    assert min(expected) > 0
