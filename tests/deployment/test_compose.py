import json
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import httpx
import pytest

import prognosig
from prognosig_registry.store.location import Store
from simulation import as_samples, grade_model, patients, register
from stack import PROGRAMS, ROOT, Stack, compose, wait_until

pytestmark = pytest.mark.slow
NEW = patients(3, seed=1)[0]


@pytest.fixture
def secrets(tmp_path):
    if absent := [name for name, path in PROGRAMS.items() if not path]:
        reason = f"{', '.join(absent)} is not installed; .ci/run shows how"
        pytest.fail(reason) if os.environ.get("CI") == "true" else pytest.skip(reason)
    subprocess.run([ROOT / "deploy/make_secrets.sh", tmp_path / "env"], check=True)
    return tmp_path / "env"


@pytest.fixture
def new_stack(secrets):
    """Outside pytest's own folder, which PostgreSQL's account may not enter."""
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch).chmod(0o755)

        def make(name):
            (Path(scratch) / name).mkdir()
            return Stack(secrets, Path(scratch) / name)

        yield make


def test_no_password_has_a_default_and_no_port_leaves_loopback(secrets, tmp_path):
    services = json.loads(compose(secrets).stdout)["services"]
    assert {port["host_ip"] for one in services.values() for port in one.get("ports", [])} == {"127.0.0.1"}
    lines = secrets.read_text().splitlines()
    for line in lines:
        (tmp_path / "partial").write_text("\n".join(set(lines) - {line}))
        assert "run deploy/make_secrets.sh" in compose(tmp_path / "partial").stderr
    assert subprocess.run([ROOT / "deploy/make_secrets.sh", secrets]).returncode == 2
    assert (secrets.read_text().splitlines(), secrets.stat().st_mode & 0o077) == (lines, 0)


def sign_in(stack, service, monkeypatch):
    for name, value in stack.services[service]["environment"].items():
        if name.startswith("MLFLOW_TRACKING"):
            monkeypatch.setenv(name, value)
    return Store.from_environment()


def served(client):
    return client.post("/v1/models/grade/predict", json={"samples": as_samples(NEW)}).json()


def test_the_stack_serves_over_tls_with_a_read_only_account_and_comes_back_from_a_backup(new_stack, store, monkeypatch):
    expected, first, second = grade_model().respond(NEW)["predictions"], new_stack("first"), new_stack("second")
    with first.s3(), first.postgres():
        with first.mlflow():
            for _ in range(2):
                register(sign_in(first, "accounts", monkeypatch), grade_model(), "grade")
            with first.service() as client:
                assert (served(client)["predictions"], served(client)["model"]["version"]) == (expected, 1)
                assert client.get("/v1/models", headers={"Authorization": "Bearer wrong"}).status_code == 401
                prognosig.promote("grade", reason="newer")
                wait_until(lambda: served(client)["model"]["version"] == 2, "the promotion")

            reader = sign_in(first, "service", monkeypatch)
            for write in (lambda: prognosig.rollback("grade"), lambda: register(reader, grade_model(), "own")):
                with pytest.raises(prognosig.PrognosigError, match=r"403|Permission denied"):
                    write()
            with pytest.raises(Exception, match=r"403|Permission denied"):
                reader.client().create_registered_model("own")
            for url, status in (
                (f"{reader.uri}/api/2.0/mlflow/registered-models/search", 401),
                (f"http://127.0.0.1:{first.ports['8333']}/artifacts", 403),
            ):
                assert httpx.get(url, trust_env=False).status_code == status
        dump = first.database("pg_dump", "--format", "custom", "mlflow", check=True).stdout
    backup = shutil.make_archive(first.folder / "backup", "tar", first.folder / "s3")
    shutil.rmtree(first.folder / "s3")
    shutil.rmtree(store.home)

    shutil.unpack_archive(backup, second.folder / "s3")
    with second.s3(), second.postgres():
        second.database("pg_restore", "--dbname", "mlflow", input=dump, check=True)
        with second.mlflow():
            sign_in(second, "service", monkeypatch)
            restored = prognosig.load("grade")
            assert (restored.card.version, restored.respond(NEW)["predictions"]) == (2, expected)
            assert [one.reason for one in prognosig.history("grade")] == ["newer"]
