import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal
from pydantic import TypeAdapter
from scipy import sparse
from scipy.stats import rankdata

from prognosig_contracts.alignment import Gather, dense
from prognosig_contracts.predictions import PredictResponse
from prognosig_registry.scoring import scorer
from prognosig_registry.scoring.gaussian import Conditional
from prognosig_registry.scoring.transforms import ranked
from simulation import DRIVERS, SURVIVAL, cell_model, cells, codes, fitted, grade_model, patients, risk_model

NEW, CLINICAL = patients(40, seed=1)
seeds = st.integers(0, 2**32 - 1)


@given(seeds, st.sampled_from(["risk", "grade", "cell"]))
def test_an_answer_depends_on_its_sample_alone(seed, kind):
    random = np.random.default_rng(seed)
    model = {"risk": risk_model, "grade": grade_model, "cell": cell_model}[kind]()
    table = cells(40, seed=1).to_df().astype(float) if kind == "cell" else NEW.copy()
    table.iloc[:10] = table.iloc[:10].mask(random.random((10, 300)) < 0.02)
    table.iloc[10] *= 100
    clinical = CLINICAL if kind == "risk" else None
    together = model.respond(table, clinical=clinical)["predictions"]
    rows = random.choice(40, random.integers(1, 6), replace=False)
    apart = model.respond(table.iloc[rows, random.permutation(300)], clinical=clinical)
    assert apart["predictions"] == [together[row] for row in rows]
    assert TypeAdapter(PredictResponse).validate_python(apart, strict=True) == apart


def test_chunks_and_sparsity_change_nothing(monkeypatch):
    data = cells(50, seed=1)
    whole = cell_model().predict(data.to_df())
    monkeypatch.setattr(scorer, "_CHUNK_VALUES", 300)
    assert_frame_equal(cell_model().predict(data), whole, check_exact=True)


def test_gene_spellings_and_a_panel_alone_give_the_same_answer():
    expected = risk_model().predict(NEW, clinical=CLINICAL)
    spellings = {"AURKA": "ENSG00000087586.18", "ESR1": "ESR1|2099", "NDC80": "KNTC2", "PGR": " pgr"}
    assert_frame_equal(risk_model().predict(NEW[DRIVERS].rename(columns=spellings), clinical=CLINICAL), expected)
    assert_frame_equal(risk_model().predict(NEW.T, clinical=CLINICAL), expected)
    assert_frame_equal(risk_model().predict(NEW.join(CLINICAL)), expected)


def test_several_files_are_layers_or_more_samples():
    expected = grade_model().predict(NEW)
    assert_frame_equal(grade_model().predict([NEW[:10], NEW[10:]]), expected)
    assert_frame_equal(grade_model().predict([NEW.iloc[:, ::2], NEW.iloc[::-1, 1::2]]), expected)


@given(seeds)
def test_duplicates_collapse_to_each_samples_maximum(seed):
    values = np.random.default_rng(seed).integers(-2, 3, (6, 5)).astype(float)
    values[0, 0] = np.nan
    expected = np.column_stack(
        [np.nanmax(values[:, [0, 3]], axis=1), np.full(6, np.nan), values[:, 1], values[:, [2, 4]].max(axis=1)]
    )
    for matrix in (values, sparse.csr_array(values)):
        assert_allclose(dense(Gather([[0, 3], [], [1], [2, 4]]).all(matrix)), expected)


@given(seeds)
def test_the_factor_model_equals_the_full_gaussian(seed):
    random = np.random.default_rng(seed)
    loadings, noise, weights = random.normal(size=(9, 2)), random.uniform(0.2, 1, 9), random.normal(size=(6, 1))
    seen, lost = np.array([0, 2, 3, 5, 6, 8]), np.array([1, 4])
    covariance, sample = loadings @ loadings.T + np.diag(noise), random.normal(size=(1, 6))
    conditional = Conditional(loadings, noise, np.ones(9), 6, np.isin(np.arange(9), seen))
    precision = np.linalg.inv(covariance[np.ix_(seen, seen)])
    regression = covariance[np.ix_(lost, seen)] @ precision
    unexplained = covariance[np.ix_(lost, lost)] - regression @ covariance[np.ix_(seen, lost)]
    assert_allclose(conditional.estimate_missing(sample), sample @ regression.T, atol=1e-10)
    expected = (weights[lost].T @ unexplained @ weights[lost]) / (weights.T @ covariance[:6, :6] @ weights)
    assert conditional.lost_share(weights) == pytest.approx(expected.item())
    distance, shift = conditional.strangeness(sample)[0, :2]
    assert distance == pytest.approx((sample @ precision @ sample.T).item() / 6)
    assert shift == pytest.approx(abs((sample @ precision).sum()) / np.sqrt(precision.sum()))


def test_a_missing_gene_is_estimated_and_flagged_and_many_are_refused():
    model, genes = grade_model(), grade_model().card.genes
    whole, short = model.predict(NEW), model.predict(NEW.drop(columns=genes[0]))
    assert codes(short) == {"imputed_genes"}
    assert np.abs(short["probability_3"] - whole["probability_3"]).mean() < 0.04
    for table in (NEW.drop(columns=genes[::2]), NEW[genes[:1]], NEW.add_prefix("probe_")):
        refused = model.predict(table, genes_in="columns")
        assert codes(refused) == {"missing_genes"}
        assert refused["label"].isna().all()


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda x: 2**x, "unlogged values"),
        (lambda x: (x - x.mean()) / x.std(), "z-scores"),
        (lambda x: x * 0, "is zero"),
        (lambda x: x + 1, "higher than in training"),
        (lambda x: x.set_axis(np.roll(x.columns, 7), axis=1), "names and values line up"),
        (lambda x: x.assign(**{grade_model().card.genes[0]: 900}), "far outside anything seen"),
        (lambda x: x.assign(**{grade_model().card.genes[0]: 1e300}), "infinite or nearly so"),
    ],
)
def test_the_wrong_scale_is_refused_with_its_cause(spoil, cause):
    answers = grade_model().predict(spoil(NEW))
    assert (answers["status"] == "refused").all()
    assert answers["notes"].str.contains(cause).mean() > 0.9


def test_new_samples_on_the_right_scale_are_scored():
    assert (grade_model().predict(patients(2000, seed=2)[0])["status"] == "refused").mean() < 0.01


@pytest.mark.parametrize(
    ("change", "code"),
    [
        ({"size_mm": 2.2}, "bad_covariate"),
        ({"age": 730}, "bad_covariate"),
        ({"age": "old"}, "bad_covariate"),
        ({"site": "middle"}, "bad_covariate"),
        ({"stage": "T2"}, "bad_covariate"),
        ({"stage": "Stage IV"}, "bad_covariate"),
        ({"stage": "Stage X"}, "imputed_covariate"),
        ({"age": None}, "imputed_covariate"),
        ({"stage": "iib", "site": "LEFT", "age": 25}, ""),
    ],
)
def test_covariates_at_prediction(change, code):
    answers = risk_model().predict(NEW, clinical=CLINICAL.assign(**change))
    assert codes(answers) == {code}
    assert answers["risk_score"].isna().all() == (code == "bad_covariate")


def test_a_sample_without_clinical_data_is_refused_and_the_others_are_not():
    assert codes(risk_model().predict(NEW)) == {"missing_covariates"}
    answers = risk_model().predict(NEW[:3], clinical=CLINICAL.drop(CLINICAL.index[1]))
    assert answers["status"].tolist() == ["ok", "refused", "ok"]


def counts_of(logged, seed):
    return (2**logged).mul(np.random.default_rng(seed).uniform(0.5, 4, len(logged)), axis=0).round()


def test_counts_are_normalised_inside_the_model_over_a_frozen_gene_set():
    expression, clinical = patients()
    model, new = fitted("cox", counts_of(expression, 0), clinical, **SURVIVAL, genes=DRIVERS), counts_of(NEW, 1)
    expected = model.predict(new)
    assert (model.card.input.transform, codes(expected)) == ("log-cpm", {""})
    assert_frame_equal(model.predict((new * 3).assign(XIST=1e9)), expected)
    assert codes(model.predict(new[DRIVERS])) == {"missing_genes"}
    assert model.predict(NEW)["notes"].str.contains("already logged").all()
    assert codes(model.predict(new * 0)) == {"empty_sample"}


@pytest.mark.parametrize("trained_with_sizes", [False, True])
def test_a_panel_with_its_library_size_agrees_with_the_whole_transcriptome(trained_with_sizes):
    expression, clinical = patients(80)
    counts = counts_of(expression, 0)
    counts = counts.join(
        pd.DataFrame(np.random.default_rng(0).poisson(9, (80, 18_000)), counts.index).add_prefix("lnc")
    )
    totals = counts.sum(axis=1)
    settings = {"library_size": "depth"} if trained_with_sizes else {}
    model = fitted("cox", counts, clinical.assign(depth=totals), **SURVIVAL, genes=DRIVERS, set=settings)
    whole = model.predict(counts.assign(depth=totals) if trained_with_sizes else counts)
    assert codes(whole) == {""}
    assert_frame_equal(model.predict(counts[DRIVERS].assign(library_size=totals)), whole)
    for wrong in (np.log2(counts[DRIVERS] + 1), counts[DRIVERS].div(totals, axis=0) * 1e6):
        assert codes(model.predict(wrong.assign(library_size=totals))) == {"wrong_scale"}
    assert (model.predict(counts[DRIVERS])["status"] == "refused").all()


def test_ranks_cross_a_monotone_change_of_scale_but_not_centring():
    values = np.array([[3, 1, 1, np.nan, 7.0]])
    assert_allclose(ranked(values, values), (rankdata(values, axis=1, nan_policy="omit") - 0.5) / 4)
    model = fitted("svm-rfe", *patients(), label="grade", set={"transform": "rank"})
    assert codes(model.predict(NEW)) == {""}
    assert_frame_equal(model.predict(2**NEW), model.predict(NEW))
    assert codes(model.predict(NEW - NEW.mean())) == {"wrong_scale"}
    assert (model.predict(NEW.assign(**dict.fromkeys(model.card.genes, 0)))["status"] == "refused").all()
    assert codes(model.predict(NEW[model.card.genes])) == {"missing_genes"}


def test_a_model_of_z_scores_says_so_and_notices_shuffled_names():
    expression, clinical = patients()
    standardised = (expression - expression.mean()) / expression.std()
    model, new = fitted("coxnet", standardised, clinical, **SURVIVAL), (NEW - expression.mean()) / expression.std()
    assert model.respond(new)["model"]["cohort_relative"]
    assert codes(model.predict(new)) == {""}
    assert model.predict(NEW)["notes"].str.contains("not centred.*prognosig adapt").all()
    assert (model.predict(new.set_axis(np.roll(new.columns, 37), axis=1))["status"] == "refused").mean() > 0.7
