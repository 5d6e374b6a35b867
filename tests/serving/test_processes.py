"""Real servers and concurrent processes, all on loopback."""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import httpx
import psutil
import pytest

import prognosig
from prognosig_registry.store.location import Store
from prognosig_serving.background import running
from servers import client_of, mlflow_server
from simulation import as_samples, grade_model, patients, register, risk_model

pytestmark = pytest.mark.slow
NEW, CLINICAL = patients(3, seed=1)


def training(folder, name, *more):
    expression, clinical = patients(80)
    if not (folder / "c.csv").exists():
        expression.to_csv(folder / "x.csv")
        clinical.to_csv(folder / "c.csv")
    arguments = [
        "train",
        "svm-rfe",
        "--name",
        name,
        "--expression",
        "x.csv",
        "--clinical",
        "c.csv",
        "--label",
        "grade",
        "--json",
    ]
    command = [sys.executable, "-m", "prognosig", *arguments, *more]
    # A test run started in a shell's background ignores Ctrl-C, and its children would inherit that.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    return subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


def test_the_service_answers_on_loopback_follows_a_promotion_and_stops(store):
    register(store, grade_model(), "m")
    register(store, risk_model(), "m")
    environment = {name: value for name, value in os.environ.items() if "TELEMETRY" not in name and "TRACK" not in name}
    with (
        running(["prognosig", "serve", "--workers", "2"], environment | {"PROGNOSIG_API_KEYS": "k1, k2"}) as url,
        httpx.Client(base_url=url, headers={"Authorization": "Bearer k2"}, trust_env=False) as client,
    ):
        processes = [one for one in psutil.Process().children(recursive=True) if "bentoml" in " ".join(one.cmdline())]
        assert len(processes) == 3
        addresses = {"http://{}:{}".format(*link.laddr) for one in processes for link in one.net_connections()}
        assert addresses == {url}
        assert {one.environ()["BENTOML_DO_NOT_TRACK"] for one in processes} == {"true"}

        def answer():
            return client.post("/v1/models/m/predict", json={"samples": as_samples(NEW, CLINICAL)}).json()

        assert answer() == prognosig.load("m@1").respond(NEW)
        assert httpx.get(f"{url}/v1/models", trust_env=False).status_code == 401
        assert "prognosig_request_seconds_count" in client.get("/metrics").text
        prognosig.promote("m", force=True, reason="from grade to risk")
        deadline = time.monotonic() + 20
        while answer()["model"]["version"] == 1 and time.monotonic() < deadline:
            time.sleep(0.2)
        assert answer() == prognosig.load("m@2").respond(NEW, clinical=CLINICAL)
    assert not psutil.wait_procs(processes, timeout=10)[1]


def test_first_runs_that_start_together_all_register(store, tmp_path):
    runs = [training(tmp_path, name) for name in ("same", "same", "same", "other")]
    results = [run.communicate() for run in runs]
    assert [run.returncode for run in runs] == [0] * 4, results
    cards = sorted((card["name"], card["version"], card["aliases"]) for card in (json.loads(out) for out, _ in results))
    assert cards == [
        ("other", 1, ["champion"]),
        ("same", 1, ["champion"]),
        ("same", 2, ["challenger"]),
        ("same", 3, ["challenger"]),
    ]


@pytest.mark.parametrize("interruption", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_training_stops_quietly_and_registers_nothing(store, tmp_path, interruption):
    run = training(tmp_path, "m", "--set", "repeats=100", "--set", "folds=40")
    run.stderr.readline()
    time.sleep(1)
    run.send_signal(interruption)
    _, messages = run.communicate(timeout=30)
    assert run.returncode in (1, 130)
    assert "Traceback" not in messages
    assert prognosig.models() == []


def test_an_mlflow_server_as_the_store(store, tmp_path, monkeypatch):
    with mlflow_server(tmp_path) as url:
        monkeypatch.setenv("MLFLOW_TRACKING_URI", url)
        assert register(Store.from_environment(), grade_model(), "m").aliases == ["champion"]
        monkeypatch.setenv("PROGNOSIG_HOME", str(tmp_path / "another machine"))
        assert prognosig.load("m").respond(NEW) == grade_model().respond(NEW)
        card = client_of(Store.from_environment()).get("/v1/models/m").json()
    with pytest.raises(prognosig.PrognosigError, match="reachable"):
        prognosig.load("m")
    assert client_of(Store.from_environment()).get("/v1/models/m").json() == card


def test_mlflows_own_server_gives_the_same_scores(registered):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    arguments = ["mlflow", "models", "serve", "-m", "models:/risk@champion", "--env-manager", "local"]
    with running(arguments, os.environ | {"MLFLOW_TRACKING_URI": registered.uri, "PATH": path}, "/ping") as url:
        body = {"inputs": NEW.join(CLINICAL).reset_index(names="id").to_dict("records")}
        answers = httpx.post(f"{url}/invocations", json=body, trust_env=False).json()["predictions"]
    assert [one["risk_score"] for one in answers] == risk_model().predict(NEW, clinical=CLINICAL)["risk_score"].tolist()


def test_bentomls_own_command_line_reports_no_usage_once_it_has_loaded_the_service(store):
    # As that command line does, this asks before it imports the service. Nothing here sends a report.
    code = (
        "from bentoml._internal.utils.analytics.usage_stats import do_not_track; print(do_not_track());"
        "import prognosig_serving.service; print(do_not_track())"
    )
    environment = os.environ | {"BENTOML_DO_NOT_TRACK": "false", "BENTOML_HOME": str(store.home / "bentoml")}
    assert subprocess.check_output([sys.executable, "-c", code], env=environment).split() == [b"False", b"True"]
