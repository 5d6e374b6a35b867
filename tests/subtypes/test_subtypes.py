import io
from functools import cache

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score
from starlette.responses import PlainTextResponse
from starlette.testclient import TestClient

import prognosig
from prognosig_contracts.errors import InputError
from prognosig_contracts.recipe import make_recipe
from prognosig_serving.app import Application
from prognosig_serving.pool import ModelPool
from prognosig_serving.routes import Routes
from prognosig_training.methods import method_for
from prognosig_training.progress import Progress
from simulation import DRIVERS, GENES, SURVIVAL, as_samples, cohort_of, fitted, patients, recipe_for, register

QUICK = {"ranks": 3, "runs": 4, "runs_after_fall": 2, "final_runs": 6, "fold_runs": 2, "simulations": 199, "folds": 3}
FEATURES = [*GENES[:60], *(f"hsa-mir-{number}" for number in range(300, 330))]


def tumours(count=90, seed=0, apart=3.0):
    """Genes and miRNAs of three kinds of tumour. With nothing `apart`, they are one correlated Gaussian cloud."""
    fixed, random, kind = np.random.default_rng(7), np.random.default_rng(seed), np.arange(count) % 3
    marks = np.arange(len(FEATURES)) % 6 == kind[:, None]
    programmes = random.normal(size=(count, 2)) @ fixed.normal(0, 0.15 if apart else 0.9, (2, len(FEATURES)))
    values = fixed.uniform(5, 8, len(FEATURES)) + apart * marks + programmes + random.normal(0, 0.5, marks.shape)
    ids = pd.Index([f"tumour-{seed}-{number:03}" for number in range(count)], name="sample")
    clinical = {
        "kind": np.array(["basal", "luminal", "=neuronal"])[kind],
        "side": random.choice(["left", "right"], count),
        "os_months": random.exponential(15 * 3.0**kind).round(1) + 0.1,
        "os_event": (random.random(count) < 0.8).astype(int),
    }
    return pd.DataFrame(values.round(3), ids, FEATURES), pd.DataFrame(clinical, ids)


@cache
def model():
    expression, clinical = tumours()
    clinical.iloc[:4, [0, 2]] = None
    clinical.iloc[:2, 1] = "midline"
    settings = QUICK | {"ranks": "2,3,4,5", "runs": 30, "final_runs": 35, "annotations": "side"}
    layers = [expression.iloc[:, :60], expression.iloc[:, 60:]]
    return fitted("subtypes", layers, clinical, label="kind", **SURVIVAL, set=settings, report=True)


def table(name, of=None):
    return pd.read_csv(io.BytesIO((of or model()).files[f"{name}.csv"]))


def test_it_finds_the_three_kinds_and_assigns_new_patients_one_at_a_time():
    card, (expression, clinical) = model().card, tumours(30, seed=1)
    assert card.labels == ["subtype1", "subtype2", "subtype3"]
    assert card.beats_chance
    assert card.evidence.metrics["balanced_accuracy"].value > 0.95
    together = model().predict(expression)
    assert adjusted_rand_score(together["label"], clinical["kind"]) == 1
    pd.testing.assert_frame_equal(model().predict(expression.iloc[:1]), together.iloc[:1])
    assert table("ranks")[["rank", "runs"]].to_numpy().tolist() == [[2, 30], [3, 30], [4, 30], [5, 2], [3, 35]]
    assert set(table("metagenes")["layer"]) == {"protein-coding", "miRNA"}
    for markers in card.clusters.values():
        assert len({FEATURES.index(gene) % 6 for gene in markers} & {0, 1, 2}) == 1


def test_the_report_holds_the_findings():
    report = model().files["report.html"].decode()
    assert all(title in report for title in ("Number of subtypes", "Survival by subtype", "Known labels", "Metagenes"))


def test_it_answers_over_http(store):
    register(store, model(), "kinds")
    app = Application(Routes(ModelPool(store)).table(), PlainTextResponse("up"), ())
    expression = tumours(3, seed=1)[0]
    answer = TestClient(app, base_url="http://127.0.0.1").post(
        "/v1/models/kinds/predict", json={"samples": as_samples(expression)}
    )
    assert sorted(one["label"] for one in answer.json()["predictions"]) == model().card.labels


def test_outcomes_are_only_compared_with_the_subtypes_and_cost_no_sample():
    evidence = model().card.evidence
    assert evidence.samples == 90
    assert table("survival")["patients"].sum() == 86
    assert evidence.tests["log_rank_subtypes"].p_value < 1e-4
    assert evidence.in_sample["adjusted_rand_kind"] == 1
    assert abs(evidence.in_sample["adjusted_rand_side"]) < 0.1
    assert (table("sigclust")["p_value"] <= 1 / 200).all()
    assert {"ranks.png", "metagenes.png", "survival.png"} <= set(model().files)
    assert not any(b"tumour-0-" in content for content in model().files.values())


def test_a_level_of_few_patients_is_not_reported():
    assert set(table("agreement").query("column == 'side'")["level"]) == {"left", "right"}
    assert not any(b"midline" in content for content in model().files.values())
    expression, clinical = tumours()
    clinical["person"] = [f"P{number // 2}" for number in range(90)]
    with pytest.raises(InputError, match="no two levels with 5 patients"):
        fitted("subtypes", expression, clinical, group="person", set=QUICK | {"annotations": "person"})


def test_the_report_says_when_a_small_fall_was_passed_over(monkeypatch):
    coefficients = iter([0.994, 0.989, 0.9, 0.989])
    monkeypatch.setattr("prognosig_training.subtyping.discovery.cophenetic", lambda _: next(coefficients))
    settings = QUICK | {"ranks": "2,3,4", "repeats": 1}
    found = fitted("subtypes", tumours()[0].iloc[:, :60], set=settings, report=True)
    assert len(found.card.labels) == 3
    assert b"0.994 to count as level" in found.files["report.html"]


def test_one_gaussian_cloud_is_steady_but_never_champion(store):
    found = prognosig.train("subtypes", name="cloud", expression=tumours(apart=0)[0], set=QUICK | {"repeats": 1})
    evidence = found.card.evidence
    assert evidence.metrics["balanced_accuracy"].lower > evidence.chance
    assert not found.card.beats_chance
    assert "champion" not in found.card.aliases
    assert "cuts through a continuum" in evidence.caveats[0]
    with pytest.raises(InputError, match="name the outcome"):
        prognosig.validate("cloud@1", expression=tumours(seed=1)[0])


def test_a_fold_learns_nothing_from_its_held_out_patients():
    expression, train, weights = tumours(apart=0)[0], np.arange(60), []
    for data in (expression, pd.concat([expression.iloc[:60], expression.iloc[60:] ** 1.2])):
        recipe = recipe_for("subtypes", data, set=QUICK)
        method = method_for(recipe)
        cohort = method.with_outcome(cohort_of("subtypes", data), recipe, Progress())
        learner = method.pipeline(cohort, recipe).fit(cohort.features[train], cohort.outcome[train])[-1]
        weights.append(np.sort(learner.weights_, axis=1))
    np.testing.assert_allclose(*weights, atol=1e-6)


def test_risk_groups_are_of_patients_that_the_risk_model_has_not_seen(store):
    expression, clinical = patients(110)
    expression.iloc[::2, 20:60] += 3
    expression = expression.iloc[:, :80] - 9
    expression.iloc[::7, 70] = np.nan
    register(store, fitted("cox", expression[:60], clinical, **SURVIVAL, genes=DRIVERS[:3], covariates="age"), "risk")
    settings = QUICK | {"ranks": 2, "risk_model": "risk"}
    for count, scored, in_sample in ((110, 50, False), (70, 70, True)):
        found = fitted("subtypes", expression[:count], clinical, **SURVIVAL, set=settings)
        assert table("risk_groups", found)["patients"].sum() == scored
        assert set(table("risk_groups", found)["in_sample"]) == {in_sample}
        assert ("log_rank_risk_within_subtypes" in found.card.evidence.tests) != in_sample


@pytest.mark.parametrize(
    ("rows", "columns", "options", "message"),
    [
        (30, 90, {}, "from 40 patients"),
        (90, 10, {}, "20 genes or more"),
        (90, 90, {"time": "os_months"}, "--time COL --event COL"),
        (90, 90, {"label": "knid"}, "knid"),
        (90, 90, {"set": {"risk_model": "risk"}}, "Give --time and --event"),
        (90, 90, {"set": {"ranks": 1}}, "ranks"),
        (90, 90, {"set": {"random_panels": 9}}, "does not apply"),
        (40, 90, {"set": QUICK | {"ranks": 9, "runs": 2, "final_runs": 2}}, "too few to learn from"),
    ],
)
def test_bad_input_is_explained(rows, columns, options, message):
    expression, clinical = tumours()
    with pytest.raises(InputError, match=message):
        fitted("subtypes", expression.iloc[:rows, :columns], clinical, **options)


def test_other_methods_still_need_one_outcome():
    for options in ({}, {"label": "a", **SURVIVAL}):
        with pytest.raises(InputError, match="--label"):
            make_recipe({"method": "auto", "name": "m", "expression": "x.csv", **options})


@pytest.mark.slow
def test_bladder_cancer_falls_into_its_known_subtypes(shared):
    folder = shared / "data/bladder/tcga-blca"
    layers = [folder / "expression.parquet", folder / "mirna.parquet"]
    settings = QUICK | {"biotypes": str(folder / "genes.csv")}
    options = {"label": "mrna_subtype", "time": "os_days", "event": "os_event", "set": settings}
    evidence = fitted("subtypes", layers, folder / "clinical.csv", **options).card.evidence
    assert evidence.beats_chance
    assert evidence.metrics["balanced_accuracy"].value > 0.8
    assert evidence.in_sample["adjusted_rand_mrna_subtype"] > 0.45
    assert evidence.tests["log_rank_subtypes"].p_value < 0.05
