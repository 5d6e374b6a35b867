"""The built wheel and a git URL, each in a new environment outside the checkout."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import httpx
import pytest

from prognosig_registry.store.location import Store
from prognosig_serving.background import running
from servers import mlflow_server
from simulation import as_samples, grade_model, patients, register

pytestmark = pytest.mark.slow
ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    subprocess.run([sys.executable, "-m", "build", "--outdir", folder, ROOT], check=True, capture_output=True)
    return next(folder.glob("*.whl"))


def installed(folder, *requirements):
    subprocess.run([sys.executable, "-m", "venv", folder / "env"], check=True)
    for arguments in requirements:
        subprocess.run([folder / "env/bin/pip", "install", "--quiet", "--no-compile", *arguments], check=True)
    return folder / "env/bin"


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_the_demo_runs(source, wheel, store, tmp_path):
    # No constraints: users who install this way get the newest libraries.
    programs = installed(tmp_path, [wheel if source == "wheel" else f"git+{ROOT.as_uri()}"])
    demo = subprocess.run([programs / "prognosig", "demo"], cwd=tmp_path, capture_output=True, text=True)
    assert demo.returncode == 0, demo.stderr
    for expected in (
        "demo-risk@1 (champion)",
        "(this model does not beat chance)",
        "event-free at 5 years",
        "CD56+ NK (",
        "prognosig serve",
    ):
        assert expected in demo.stdout
    assert "Warning" not in demo.stderr


def test_the_containers_libraries_are_enough_to_serve_from_an_mlflow_server(wheel, store, tmp_path, monkeypatch):
    programs = installed(tmp_path, ["-r", ROOT / "serving/requirements.txt"], ["--no-deps", wheel])
    new = patients(3, seed=1)[0]
    bodies = {
        "text/csv": new.to_csv(),
        "application/vnd.apache.parquet": new.to_parquet(),
        "application/json": json.dumps({"samples": as_samples(new)}),
    }
    monkeypatch.chdir(tmp_path)
    with mlflow_server(tmp_path) as registry:
        monkeypatch.setenv("MLFLOW_TRACKING_URI", registry)
        register(Store.from_environment(), grade_model(), "grade")
        monkeypatch.setenv("PROGNOSIG_HOME", str(tmp_path / "container"))
        monkeypatch.setattr(sys, "executable", os.fspath(programs / "python"))
        with running(["prognosig", "serve"]) as url, httpx.Client(base_url=url, trust_env=False) as client:
            for kind, body in bodies.items():
                answer = client.post("/v1/models/grade/predict", content=body, headers={"Content-Type": kind}).json()
                assert answer.get("predictions", answer) == grade_model().respond(new)["predictions"]


def test_a_bento_builds_and_serves(wheel, registered, tmp_path):
    shutil.copytree(wheel.parent, tmp_path / "project/dist")
    for name in ("README.md", "bentofile.yaml"):
        shutil.copy(ROOT / name, tmp_path / "project")
    environment = os.environ | {"BENTOML_HOME": str(tmp_path / "bentoml"), "BENTOML_DO_NOT_TRACK": "true"}
    subprocess.run([sys.executable, "-m", "bentoml", "build"], cwd=tmp_path / "project", env=environment, check=True)
    assert list(tmp_path.glob(f"bentoml/bentos/prognosig/*/**/{wheel.name}"))
    new = patients(3, seed=1)[0]
    with running(["bentoml", "serve", "prognosig:latest"], environment) as url:
        answer = httpx.post(f"{url}/v1/models/grade/predict", json={"samples": as_samples(new)}, trust_env=False)
    assert answer.json()["predictions"] == grade_model().respond(new)["predictions"]
