import json
import shutil
import subprocess
import sys
from pathlib import Path

import mlflow
import numpy as np
import pytest
from pandas.testing import assert_frame_equal

import prognosig
from prognosig import PrognosigError
from prognosig_registry.store.catalog import _from_client, read_catalog
from prognosig_registry.store.location import Store
from simulation import SURVIVAL, cells, codes, grade_model, patients, register, risk_model


def aliases(name="m"):
    return next(model.aliases for model in prognosig.models() if model.name == name)


def test_promotion(store):
    assert register(store, grade_model(), "m", beats_chance=False).aliases == []
    with pytest.raises(PrognosigError, match=r"no champion.*'m@1'"):
        prognosig.load("m")
    assert prognosig.load("m@1").respond(patients(20)[0])["model"]["beats_chance"] is False
    assert register(store, grade_model(), "m").aliases == ["champion"]
    assert register(store, grade_model(), "m").aliases == ["challenger"]
    assert [prognosig.load(one).card.version for one in ("m", "m@latest", "m@challenger", "m@1")] == [2, 3, 3, 1]

    assert prognosig.promote("m").version == 3
    assert aliases() == {"champion": 3}
    for options, message in (({}, "does not beat chance"), ({"force": True}, "needs --reason")):
        with pytest.raises(PrognosigError, match=message):
            prognosig.promote("m@1", **options)
    prognosig.promote("m@1", force=True, reason="a pilot")
    assert aliases() == {"champion": 1}
    assert store.client().get_model_version("m", "1").tags["promoted.reason"] == "a pilot"

    store.client().delete_model_version("m", "2")
    assert read_catalog(store).by_name == {"m": sorted(_from_client(store), key=lambda version: version.number)}
    assert prognosig.models()[0].versions == [1, 3]


def test_a_run_records_what_is_needed_to_repeat_it(store, tmp_path, monkeypatch):
    (tmp_path / "work").mkdir()
    monkeypatch.chdir(tmp_path / "work")
    expression, clinical = patients(80)
    card = prognosig.train("coxnet", name="m", expression=expression, clinical=clinical, **SURVIVAL, seed=7).card
    client = store.client()
    run = client.get_run(client.get_model_version("m", "1").run_id)
    assert (run.info.status, run.data.params["seed"], run.data.params["l1_ratio"]) == ("FINISHED", "7", "0.05")
    assert run.data.params["sha256.expression"] == card.data.checksums["expression"]
    assert run.data.metrics["c_index_lower"] == card.evidence.metrics["c_index"].lower
    assert run.data.tags["version.mlflow"] == mlflow.__version__
    files = [path for path in (store.home / "artifacts").rglob("*") if path.is_file()]
    assert sorted(path.name for path in files) == [
        "MLmodel",
        "card.json",
        "cases.json",
        "fingerprints.json",
        "genes.csv",
        "kaplan_meier.png",
        "learner.onnx",
        "manifest.json",
        "registered_model_meta",
        "report.html",
        "requirements.txt",
        "roc.csv",
        "scoring.json",
        "selection.csv",
    ]
    assert not any(b"patient-0-" in path.read_bytes() for path in (*files, store.database))
    assert not list(Path.cwd().iterdir())


@pytest.mark.parametrize("step", ["log_batch", "log_artifacts", "create_model_version", "set_registered_model_alias"])
def test_an_interruption_registers_nothing_and_leaves_the_champion(registered, monkeypatch, step):
    before, original = read_catalog(registered).by_name, getattr(mlflow.MlflowClient, step)

    def interrupted(*arguments, **options):
        original(*arguments, **options)
        raise KeyboardInterrupt

    monkeypatch.setattr(mlflow.MlflowClient, step, interrupted)
    for name in ("grade", "unborn"):
        with pytest.raises(KeyboardInterrupt):
            register(registered, grade_model(), name)
    assert read_catalog(registered).by_name == before
    assert not registered.client().search_registered_models("name = 'unborn'")


def test_pyfunc_gives_the_same_answers(registered, monkeypatch):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", prognosig.tracking_uri())
    expression, clinical = patients(20, seed=1)
    for name, data in {
        "risk": expression.rename(columns={"NDC80": "KNTC2"}).join(clinical),
        "cell": cells(20).to_df(),
    }.items():
        model = mlflow.pyfunc.load_model(f"models:/{name}@champion")
        answers = model.predict(data)
        assert_frame_equal(answers, prognosig.load(name).predict(data), check_exact=True)
        # Up to one good cell in twenty is noted as of another protocol.
        assert codes(answers) <= {"", "other_protocol"}
        assert (answers["notes"] == "").mean() >= 0.9
        assert model.metadata.get_output_schema().input_names() == list(answers)
        assert set(prognosig.load(name).card.genes) < set(model.metadata.get_input_schema().input_names())


def test_a_damaged_cache_is_refetched_and_a_damaged_store_is_refused(store):
    register(store, grade_model(), "m")
    next(store.home.glob("bundles/*/scoring.json")).write_text("{")
    assert prognosig.load("m").bundle.scoring == grade_model().bundle.scoring
    shutil.rmtree(store.home / "bundles")
    original = next(store.home.glob("artifacts/**/learner.onnx"))
    original.write_bytes(original.read_bytes()[:-1] + b"!")
    with pytest.raises(PrognosigError, match=r"learner\.onnx does not match its checksum"):
        prognosig.load("m")


def test_a_cached_model_loads_without_mlflow_and_with_telemetry_off(registered):
    script = "import json, os, sys, prognosig; prognosig.load('risk');"
    script += "print(json.dumps([list(sys.modules), dict(os.environ)]))"
    done = subprocess.run(
        [sys.executable, "-c", script], env={"PROGNOSIG_HOME": str(registered.home)}, capture_output=True, check=True
    )
    modules, environment = json.loads(done.stdout)
    assert not {"mlflow", "sklearn", "numba", "pandas"} & set(modules)
    assert environment["ORT_DISABLE_TELEMETRY"] == "1"


def test_a_broken_store_is_one_message_without_its_password(store):
    store.home.mkdir()
    store.database.write_text("not a database, but long enough to be read as one" * 9)
    with pytest.raises(PrognosigError, match="Check PROGNOSIG_HOME"):
        prognosig.load("m")
    assert str(Store(store.home, "postgresql://me:s3cr@t@db/models")) == "postgresql://db/models"


def test_a_promotion_does_not_change_the_task_unasked(store):
    register(store, grade_model(), "m")
    register(store, risk_model(), "m")
    with pytest.raises(PrognosigError, match="clients would get other fields"):
        prognosig.promote(prognosig.load("m@2"))


def test_a_moved_home_keeps_its_models_and_its_new_ones(store, tmp_path, monkeypatch):
    register(store, grade_model(), "m")
    moved = store.home.rename(tmp_path / "moved")
    shutil.rmtree(moved / "bundles")
    monkeypatch.setenv("PROGNOSIG_HOME", str(moved))
    assert prognosig.load("m").bundle.scoring == grade_model().bundle.scoring
    assert register(Store.from_environment(), grade_model(), "m").version == 2
    assert not store.home.exists()


def test_any_label_can_be_registered(registered):
    expression, clinical = patients(80)
    clinical["size"] = clinical["grade"].map({1: "<2cm", 2: "2-5cm", 3: ">5cm"})
    options = {"label": "size", "levels": "<2cm,2-5cm,>5cm", "set": {"ordered": True, "repeats": np.int64(1)}}
    card = prognosig.train("svm-rfe", name="sizes", expression=expression, clinical=clinical, **options).card
    assert card.labels == ["<2cm", "2-5cm", ">5cm"]


def test_genes_selected_on_the_same_patients_are_refused(registered):
    def train(expression, clinical, genes):
        return prognosig.train("cox", name="second", expression=expression, clinical=clinical, **SURVIVAL, genes=genes)

    expression, clinical = patients()
    with pytest.raises(PrognosigError, match="selected on this same cohort"):
        train(expression.T, clinical, "grade")
    assert train(*patients(seed=4), "grade").card.genes == grade_model().card.genes


def test_an_empty_file_becomes_a_store(store):
    store.home.mkdir()
    store.database.touch()
    assert prognosig.models() == []
    assert register(store, grade_model(), "m").version == 1
