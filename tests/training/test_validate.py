import json

import numpy as np
import pandas as pd
import pytest
from lifelines.utils import concordance_index
from sklearn.metrics import roc_auc_score

import prognosig
from prognosig import PrognosigError
from prognosig_contracts.files import read_expression
from prognosig_contracts.verdict import verdict
from prognosig_training.validation.fingerprints import FILE, Fingerprints
from simulation import DRIVERS, SURVIVAL, cell_model, cells, fitted, grade_model, patients, register, risk_model

NEW, OLD = patients(150, seed=1), patients()


@pytest.fixture(scope="module")
def risk(registered):
    register(registered, risk_model(), "validated")
    return "validated"


def validate(model, expression, clinical, **options):
    return prognosig.validate(model, expression=expression, clinical=clinical, **options)


def test_the_frozen_model_is_measured_and_the_result_stays_with_its_version(risk, cli, tmp_path):
    (expression, clinical), files = NEW, [tmp_path / "leeds.csv", tmp_path / "clinical.csv"]
    for table, path in zip(NEW, files, strict=True):
        table.to_csv(path)
    for _ in range(2):
        status, out, _ = cli("validate", risk, "--expression", files[0], "--clinical", files[1], "--json")
    answers = prognosig.load(risk).predict(expression, clinical).set_index("id").query("status == 'ok'")
    known = clinical.loc[answers.index]
    evidence = json.loads(out)
    expected = concordance_index(known["os_months"], -answers["risk_score"], known["os_event"])
    assert evidence["metrics"]["c_index"]["value"] == pytest.approx(expected)
    assert (status, evidence["samples"]) == (3 * (len(answers) < 150), len(answers))
    [attached] = [one for one in prognosig.load(risk).card.validations if one.cohort == "leeds"]
    assert attached.evidence.metrics["c_index"].value == pytest.approx(expected)
    assert "On leeds" in cli("models", "show", risk)[1]


def test_a_score_that_points_the_wrong_way_fails(risk):
    expression, clinical = NEW
    evidence = validate(risk, expression, clinical.assign(os_months=300 - clinical["os_months"], os_event=1))
    assert evidence.metrics["c_index"].upper < 0.5
    assert not evidence.beats_chance


@pytest.mark.parametrize("disguise", ["none", "renamed and rounded", "measured again", "named as the patient"])
def test_training_samples_are_noticed_and_left_out(risk, disguise):
    expression, clinical = (table[:30].copy() for table in OLD)
    if disguise != "none" and disguise != "renamed and rounded":
        expression += np.random.default_rng(0).normal(0, 0.05, expression.shape)
    clinical["patient"] = clinical.index if disguise == "named as the patient" else [f"x{n}" for n in range(30)]
    if "named" in disguise:
        expression, clinical = (
            table.set_axis([f"alias-{n}" for n in range(30)]) for table in (expression.round(2), clinical)
        )
    mixed = pd.concat([expression, NEW[0]]), pd.concat([clinical, NEW[1].assign(patient=NEW[1].index)])
    evidence = validate(risk, *mixed)
    assert evidence.training_samples == 30
    assert evidence.metrics["c_index"].value == validate(risk, *NEW).metrics["c_index"].value


def test_two_cohorts_may_number_their_samples_alike(registered):
    ids = [f"S{number}" for number in range(150)]
    model = fitted("cox", *(table[:150].set_axis(ids) for table in OLD), **SURVIVAL, genes=DRIVERS)
    register(registered, model, "numbered")
    assert validate("numbered", *(table.set_axis(ids) for table in NEW)).training_samples == 0


@pytest.mark.parametrize(
    ("cohort", "options", "message"),
    [
        (OLD, {}, "All 200 samples were in the training set"),
        ((2 ** NEW[0], NEW[1]), {}, "refused 150 of 150"),
        (NEW, {"label": "grade"}, "--time and --event"),
        ((NEW[0], NEW[1].drop(columns="os_event")), {}, "os_event"),
    ],
)
def test_a_cohort_that_cannot_test_the_model_records_nothing(risk, cohort, options, message):
    before = prognosig.load(risk).card.validations
    with pytest.raises(PrognosigError, match=message):
        validate(risk, *cohort, **options)
    assert prognosig.load(risk).card.validations == before


def test_labels_are_matched_by_name_whatever_classes_the_cohort_has(registered):
    register(registered, grade_model(), "graded")
    expression, clinical = NEW
    clinical = clinical.assign(Grade="G" + clinical["grade"].astype(str)).drop(columns="grade")
    evidence = validate("graded", expression, clinical, label="Grade", where="Grade!=G1")
    answers = grade_model().predict(expression).set_index("id").join(clinical).query("status == 'ok' and Grade != 'G1'")
    expected = roc_auc_score(answers["Grade"] == "G3", answers["probability_3"])
    assert evidence.metrics["auc_3_vs_1-2"].value == pytest.approx(expected)
    with pytest.raises(PrognosigError, match="At least two must match"):
        validate("graded", expression, clinical, label="site")


def test_patients_whom_only_a_selection_read_are_training_patients(registered):
    expression, clinical = OLD
    model = fitted("svm-rfe", *OLD, label="grade", levels="1,2", set={"select": "monotone", "random_panels": 0})
    stored = Fingerprints.model_validate_json(model.files[FILE])
    assert model.card.evidence.samples == (clinical["grade"] < 3).sum()
    for cohort, known in ((expression, True), (NEW[0], False)):
        assert set(stored.recognises(read_expression(cohort), list(cohort.index))) == {known}


def test_the_part_set_aside_does_not_pass_for_another_cohort(registered):
    model = fitted("cox", *OLD, **SURVIVAL, genes=DRIVERS[:3], set={"split": 0.7, "random_panels": 0})
    register(registered, model, "split")
    assert validate("split", *OLD).training_samples == 140
    assert "set aside by `--set split`: 60 samples" in verdict(prognosig.load("split").card)[-1]


def test_genes_selected_with_some_of_the_patients_are_refused(registered):
    expression, clinical = (pd.concat([old[:25], new]) for old, new in zip(OLD, NEW, strict=True))
    with pytest.raises(PrognosigError, match="selected with 25 of these 175 samples"):
        prognosig.train("cox", name="second", expression=expression, clinical=clinical, **SURVIVAL, genes="grade")


def test_cells_that_are_called_unknown_are_not_counted_as_right(registered):
    register(registered, cell_model(), "annotator")
    data = cells(90, seed=1)
    counts, obs = data.to_df().sparse.to_dense(), data.obs.assign(donor="new-" + data.obs["donor"])
    counts.iloc[:30] = np.roll(counts.iloc[:30], 3, axis=1)
    labels = cell_model().predict(counts)["label"].to_numpy()
    evidence = validate("annotator", counts.rename("x{}".format), obs.rename("x{}".format))
    assert evidence.metrics["called_unknown"].value == pytest.approx(np.mean(labels == "unknown"))
    assert evidence.metrics["accuracy_unknown_as_wrong"].value == pytest.approx(np.mean(labels == obs["cell_type"]))
    assert "of 90 cells unknown" in evidence.caveats[-1]
    assert "one donor left out" in cell_model().card.evidence.scheme


def test_a_class_of_one_sample_is_no_evidence(registered):
    register(registered, grade_model(), "lucky")
    expression, clinical = NEW
    with pytest.raises(PrognosigError, match="classes of at least 5 samples"):
        validate("lucky", expression, clinical.assign(grade=[3] + [2] * 149))
    mixed = pd.concat([OLD[0][:9], expression]), pd.concat([OLD[1][:9], clinical]).assign(grade=[3] * 10 + [2] * 149)
    with pytest.raises(PrognosigError, match="under two classes have 5 samples"):
        validate("lucky", *mixed)


def test_the_patients_who_chose_another_models_genes_cannot_validate_them(registered):
    options = {**SURVIVAL, "genes": "grade", "set": {"repeats": 1, "random_panels": 0}}
    model = prognosig.train("cox", name="borrowed", expression=NEW[0], clinical=NEW[1], **options)
    with pytest.raises(PrognosigError, match="All 200 samples were in the training set"):
        validate(model, *OLD)
