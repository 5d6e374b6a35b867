import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from prognosig import PrognosigError
from prognosig_training.stats.curves import cumulative_incidence, kaplan_meier
from simulation import DRIVERS, SURVIVAL, codes, fitted, grade_model, patients, risk_model

NEW = patients(400, seed=1)


def cox(expression, clinical, **options):
    settings = {"random_panels": 0} | options.pop("set", {})
    return fitted("cox", expression, clinical, **SURVIVAL, genes=DRIVERS, set=settings, **options)


def test_drivers_add_up_to_the_score_and_come_only_on_request():
    model = cox(*patients())
    assert "drivers" not in model.respond(NEW[0][:1])["predictions"][0]
    for one in model.respond(NEW[0][:20], explain=True)["predictions"]:
        parts = [driver["contribution"] for driver in one["drivers"]]
        assert sum(parts) == pytest.approx(one["risk_score"])
        assert parts == sorted(parts, key=abs, reverse=True)


def test_a_labels_driver_is_what_the_gene_adds_to_its_odds():
    model, sample = grade_model(), NEW[0][:1]
    [before] = model.respond(sample, explain=True)["predictions"]
    top, profile = before["drivers"][0], model.bundle.scoring.profile
    [after] = model.respond(sample.assign(**{top["gene"]: profile.centre[profile.genes.index(top["gene"])]}))[
        "predictions"
    ]
    first, second = sorted(before["probabilities"], key=before["probabilities"].get, reverse=True)[:2]
    odds = [np.log(one["probabilities"][first] / one["probabilities"][second]) for one in (before, after)]
    assert odds[0] - odds[1] == pytest.approx(top["contribution"])


def test_borderline_patients_are_those_whom_another_cohort_would_regroup():
    first, second = (cox(*patients(seed=seed)).predict(NEW[0]).query("status == 'ok'") for seed in (2, 3))
    first = first[first.index.isin(second.index)]
    regrouped = first["risk_group"] != second["risk_group"][first.index]
    assert regrouped[first["borderline"]].mean() > 0.2
    assert regrouped[~first["borderline"]].mean() < 0.06


@pytest.mark.parametrize(
    ("settings", "shares"),
    [
        ({}, {"low": 0.5, "high": 0.5}),
        ({"risk_groups": 3}, {"low": 0.335, "intermediate": 0.335, "high": 0.33}),
        ({"cutoff_percentile": 80}, {"low": 0.8, "high": 0.2}),
    ],
)
def test_groups_cut_the_training_scores(settings, shares):
    answers = cox(*patients(), set=settings).predict(patients()[0])
    assert answers["risk_group"].value_counts(normalize=True).to_dict() == pytest.approx(shares, abs=0.006)


def test_a_chosen_cut_off_is_used_even_if_nobody_is_above_it():
    model = cox(*patients(), set={"cutoff": "-0.5,40"})
    answers = model.predict(patients()[0])
    assert list(answers["risk_group"]) == list(np.where(answers["risk_score"] > -0.5, "intermediate", "low"))
    assert "hazard_ratio" not in model.card.evidence.metrics


def test_censoring_at_a_year_drops_later_events_and_horizons():
    expression, clinical = patients()
    model = cox(expression, clinical, set={"censor_at": 5})
    assert model.card.evidence.events == clinical.query("os_months <= 60")["os_event"].sum()
    assert [point["years"] for point in model.respond(NEW[0][:1])["predictions"][0]["survival"]] == [1, 3, 5]


def test_each_stratum_has_its_own_baseline_and_must_be_sent():
    expression, clinical = patients(500)
    clinical.loc[clinical["stage"] == "Stage III", "os_months"] /= 3
    model = cox(expression, clinical, set={"strata": "stage", "horizons": 2})
    answers = model.predict(expression, clinical).set_index("id")
    for _, rows in clinical.groupby(clinical["stage"] == "Stage III"):
        observed = kaplan_meier(rows["os_months"].to_numpy(), rows["os_event"].to_numpy() == 1).at(24)
        assert answers["survival_2y"][rows.index].mean() == pytest.approx(observed, abs=0.04)
    assert codes(model.predict(expression[:3])) == {"missing_covariates"}
    assert codes(model.predict(expression[:3], clinical.assign(stage="IV"))) == {"bad_covariate"}


def test_competing_deaths_lower_an_old_patients_risk_to_what_happens():
    expression, clinical = patients(5000)
    death = np.random.default_rng(5).exponential(150 * np.exp(-(clinical["age"] - 60) / 7))
    clinical["died"] = (death < clinical["os_months"]).astype(int)
    clinical["os_event"] *= 1 - clinical["died"]
    clinical["os_months"] = np.minimum(death, clinical["os_months"])
    options = {"covariates": "age", "endpoint": "relapse", "set": {"horizons": 5, "folds": 2}}
    net, actual = (cox(expression, clinical, competing=column, **options) for column in (None, "died"))
    old = clinical.query("age >= 66")
    times, incidence = cumulative_incidence(old["os_months"].to_numpy(), *(old[["os_event", "died"]] == 1).T.to_numpy())
    observed = incidence[times <= 60][-1]
    ignoring, allowing = (model.predict(expression.loc[old.index], old) for model in (net, actual))
    assert allowing["incidence_5y"].mean() == pytest.approx(observed, abs=0.02)
    assert 1 - ignoring["survival_5y"].mean() > observed + 0.1
    assert [set(one["probability_kind"]) for one in (ignoring, allowing)] == [{"net risk"}, {"cumulative incidence"}]
    assert risk_model().respond(*NEW)["model"]["probability_kind"] == "overall survival"


def test_plausible_labels_cover_new_patients_as_often_as_the_card_says():
    expression, clinical = patients(2000, seed=4)
    answers = grade_model().predict(expression).set_index("id").query("status == 'ok'")
    covered = np.mean(
        [
            str(grade) in row
            for grade, row in zip(clinical["grade"][answers.index], answers["plausible_labels"], strict=True)
        ]
    )
    stated = grade_model().card.evidence.metrics["plausible_coverage"]
    assert stated.lower < covered < stated.upper
    assert covered == pytest.approx(0.9, abs=0.04)


def formula(tmp_path, text, **options):
    (tmp_path / "weights.csv").write_text(text, encoding="utf-8")
    return fitted("formula", *patients(), **SURVIVAL, set={"weights": str(tmp_path / "weights.csv")}, **options)


def test_settings_take_a_path_or_a_table_and_the_card_keeps_no_folder(tmp_path):
    (known := tmp_path / "known.gmt").write_text("pair\t\tAURKA\tESR1\n")
    weights = pd.DataFrame({"gene": ["ESR1", "AURKA"], "weight": [-0.25, 0.5]})
    model = fitted(
        "formula", *patients(), **SURVIVAL, set={"weights": weights, "signatures": known, "random_panels": 0}
    )
    assert_allclose(model.predict(NEW[0][:5])["risk_score"], (0.5 * NEW[0]["AURKA"] - 0.25 * NEW[0]["ESR1"])[:5])
    assert (model.card.settings["weights"], model.card.settings["signatures"]) == ("DataFrame", "known.gmt")


@pytest.mark.parametrize(
    "text", ["gene,weight\nESR1,-0.25\nSTK15,0.5\n", "Coefficient;Symbol\n\N{MINUS SIGN}0,25;esr1\n0,5;AURKA\n"]
)
def test_a_formula_gives_the_printed_score(tmp_path, text):
    scores = formula(tmp_path, text).predict(NEW[0][:20])["risk_score"]
    assert_allclose(scores, (0.5 * NEW[0]["AURKA"] - 0.25 * NEW[0]["ESR1"])[:20])


def test_a_reversed_formula_is_not_turned_round(tmp_path):
    model = formula(tmp_path, "gene,weight\nAURKA,-1\n")
    assert model.card.evidence.metrics["c_index"].upper < 0.5
    assert pd.Series(model.predict(NEW[0][:20])["survival_5y"]).nunique() == 1


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("gene,weight\nAURKA,1\nTP53,2\n", "lacks 1 of the formula's 2 genes.*TP53"),
        ("gene,weight\nAURKA,1\nSTK15,2\n", "STK15"),
        ("gene,weight\nAURKA,high\n", "needs a gene and a number"),
        ("gene,hr\nAURKA,1.2\n", "no column called 'weight'"),
    ],
)
def test_a_formula_is_never_silently_altered(tmp_path, text, message):
    with pytest.raises(PrognosigError, match=message):
        formula(tmp_path, text)
