import io

import numpy as np
import pandas as pd
import pytest
from lifelines import CoxPHFitter, KaplanMeierFitter
from numpy.testing import assert_allclose
from scipy.special import softmax

from prognosig import PrognosigError
from prognosig_training.learners import graph
from simulation import DRIVERS, SURVIVAL, cell_model, cells, fitted, grade_model, patients, risk_model


def gene_table(model):
    return pd.read_csv(io.BytesIO(model.files["genes.csv"]), index_col="gene")


def design(expression, clinical):
    terms = {
        "age": clinical["age"],
        "log(size_mm)": np.log(clinical["size_mm"]),
        "stage": clinical["stage"].str.count("I"),
        "site=left": clinical["site"] == "left",
        "site=right": clinical["site"] == "right",
    }
    return expression[DRIVERS].assign(**terms).astype(float)


def test_a_given_panel_has_lifelines_coefficients_and_they_reproduce_the_score():
    expression, clinical = patients()
    table = design(expression, clinical).join(clinical[["os_months", "os_event"]])
    peer = CoxPHFitter().fit(table, "os_months", "os_event", fit_options={"precision": 1e-12, "r_precision": 1e-15})
    ours = gene_table(risk_model()).loc[peer.summary.index]
    assert_allclose(
        ours[["coefficient", "standard_error", "p_value"]], peer.summary[["coef", "se(coef)", "p"]], atol=1e-6
    )
    new, known = patients(20, seed=1)
    on_paper = (design(new, known) - ours["mean"]) @ ours["coefficient"]
    assert_allclose(risk_model().predict(new, clinical=known)["risk_score"], on_paper, atol=1e-10)


def test_the_gene_table_reproduces_class_probabilities():
    table, new = gene_table(grade_model()), patients(20, seed=1)[0]
    weights, genes = table.filter(like="coefficient_"), grade_model().card.genes
    logits = (new[genes] - table.loc[genes, "mean"]) @ weights.loc[genes] + weights.loc["(intercept)"]
    assert_allclose(grade_model().predict(new).filter(like="probability_"), softmax(logits, axis=1), atol=1e-10)


@pytest.mark.parametrize("method", ["cox", "coxnet"])
def test_a_cap_on_the_panel_holds_and_keeps_true_genes(method):
    card = fitted(method, *patients(), **SURVIVAL, covariates="age", set={"max_genes": 4}).card
    assert 1 <= len(card.genes) <= 4
    assert len(set(card.genes) - set(DRIVERS)) <= 1
    assert card.covariates == ["age"]


def test_survival_probabilities_hold_for_new_patients():
    expression, clinical = patients(3000, seed=5)
    answers = fitted("coxnet", *patients(400), **SURVIVAL).predict(expression).set_index("id")
    assert (answers["risk_group"] == "high").mean() == pytest.approx(0.5, abs=0.06)
    for _, group in answers.groupby("risk_group"):
        followed = clinical.loc[group.index]
        observed = KaplanMeierFitter().fit(followed["os_months"], followed["os_event"]).predict(60)
        assert group["survival_5y"].mean() == pytest.approx(observed, abs=0.07)


def test_groups_and_percentiles_follow_the_training_scores():
    expression, clinical = patients()
    answers = risk_model().predict(expression, clinical=clinical)
    assert (answers["risk_group"] == "high").sum() == 100
    assert_allclose(answers["risk_percentile"], answers["risk_score"].rank() / 2, atol=1)


def test_ordered_classes_are_calibrated_and_move_in_order():
    expression, clinical = patients(2000, seed=5)
    answers = grade_model().predict(expression).query("status == 'ok'").set_index("id").sort_values("probability_3")
    chances, truth = answers.filter(like="probability_"), clinical.loc[answers.index, "grade"].astype(str)
    assert grade_model().card.ordered
    assert (np.diff(chances["probability_1"]) <= 0).all()
    assert (chances.idxmax(axis=1).str[-1] == answers["label"]).all()
    assert chances.max(axis=1).mean() == pytest.approx((answers["label"] == truth).mean(), abs=0.06)
    assert np.mean([one in plausible for one, plausible in zip(truth, answers["plausible_labels"], strict=True)]) > 0.85


def test_equal_priors_shift_the_odds_by_the_class_sizes():
    expression, clinical = patients()
    odds = []
    for priors in ("cohort", "equal"):
        answers = fitted("svm-rfe", expression, clinical, label="er_status", set={"priors": priors}).predict(expression)
        odds.append(answers["probability_Positive"] / answers["probability_Negative"])
    positive = (clinical["er_status"] == "Positive").mean()
    assert_allclose(odds[0] / odds[1], positive / (1 - positive))


def test_cell_types_are_split_by_donor_and_keep_their_names():
    card, new = cell_model().card, cells(90, seed=1)
    assert (card.labels, card.evidence.patients, card.input.transform) == (["B", "T1", "T1a"], 6, "log-cp10k")
    assert np.mean(cell_model().predict(new)["label"] == new.obs["cell_type"].to_numpy()) > 0.95


def test_a_class_from_one_donor_is_never_credited():
    data = cells()
    data.obs["donor"] = np.where(data.obs["cell_type"] == "B", "only", data.obs["donor"])
    evidence = fitted("celltype", data, label="cell_type").card.evidence
    assert evidence.metrics["balanced_accuracy"].value <= 2 / 3


def test_missing_values_in_training_are_filled_inside_the_model():
    expression, clinical = patients()
    expression = expression.mask(np.random.default_rng(0).random(expression.shape) < 0.05)
    clinical.loc[clinical.index[:10], "age"] = np.nan
    card = fitted("coxnet", expression, clinical, **SURVIVAL, covariates="age").card
    assert card.evidence.samples == 200
    assert card.evidence.metrics["c_index"].value > 0.68
    assert "10 samples lack age and count as average for it." in card.data.remarks


def test_fits_without_an_answer_name_the_column():
    expression, clinical = patients()
    clinical.loc[clinical.index[clinical["os_event"] == 0][:4], "site"] = "rare"
    for method in ("cox", "coxnet"):
        with pytest.raises(PrognosigError, match="does not converge: site=rare"):
            fitted(method, expression, clinical, **SURVIVAL, covariates="site")
    with pytest.raises(PrognosigError, match="PGR is constant, or a combination"):
        fitted("cox", expression.assign(PGR=expression["ESR1"] / 2), clinical, **SURVIVAL, genes=DRIVERS)
    with pytest.raises(PrognosigError, match="too few to fit 150 coefficients"):
        fitted("cox", expression, clinical, **SURVIVAL, genes=list(expression)[:150])


def test_an_export_that_differs_from_the_pipeline_is_stopped(monkeypatch):
    constant = graph.numpy_helper.from_array
    monkeypatch.setattr(graph.numpy_helper, "from_array", lambda x, name: constant(x.astype("f4").astype("f8"), name))
    with pytest.raises(PrognosigError, match="differs from the fitted one"):
        fitted("cox", *patients(), **SURVIVAL, genes=DRIVERS)
