"""Real servers on loopback, left running while things go wrong around them."""

import gzip
import io
import itertools
import json
import os
import random
import subprocess
import sys
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import httpx
import psutil
import pytest

import prognosig
from prognosig_contracts.samples import MAX_SAMPLES
from prognosig_registry.store.transfer import export_model
from prognosig_serving.background import running
from servers import corrupt
from simulation import DRIVERS, SURVIVAL, as_samples, fitted, patients, register

pytestmark = pytest.mark.slow
NEW, CLINICAL = patients(3, seed=1)
BODY = {"samples": as_samples(NEW[:1], CLINICAL)}
JSON = {"Content-Type": "application/json"}


def connect(url, **options):
    return httpx.Client(base_url=url, trust_env=False, timeout=120, **options)


def wait_for(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return result


def supervisor_of(url):
    [process] = [one for one in psutil.Process().children() if url.rpartition(":")[2] in one.cmdline()]
    return process


def audit_lines(folder):
    return [json.loads(line) for path in sorted(folder.iterdir()) for line in path.read_bytes().split(b"\n")[:-1]]


@contextmanager
def steady_load(url, path):
    """Gives the growing list of responses. Each has a new connection, so every worker takes part."""
    responses, stop = [], threading.Event()

    def ask():
        with connect(url, headers={"Connection": "close"}) as client:
            while not stop.wait(0.01):
                responses.append(client.post(path, json=BODY))

    with ThreadPoolExecutor() as threads:
        clients = [threads.submit(ask) for _ in range(3)]
        try:
            yield responses
        finally:
            stop.set()
    for client in clients:
        client.result()


def test_promotions_an_outage_and_a_corrupt_bundle_fail_no_request(store):
    for seed in range(3):
        register(store, fitted("cox", *patients(80, seed + 5), **SURVIVAL, genes=DRIVERS[:4]), "m")
    expected = {number: prognosig.load(f"m@{number}").respond(NEW[:1]) for number in (1, 2, 3)}
    assert len({one["predictions"][0]["risk_score"] for one in expected.values()}) == 3
    corrupt(store, "m@3")
    away, path = store.database.with_name("away"), "/v1/models/m/predict"

    def settled_on(number):
        return [one.json().get("model", {}).get("version") for one in responses[-40:]] == [number] * 40

    def both_workers_report(line):
        return all(line in client.get("/metrics").text for _ in range(12))

    with (
        running(["prognosig", "serve", "--workers", "2"]) as url,
        connect(url, headers={"Connection": "close"}) as client,
        steady_load(url, path) as responses,
    ):
        for turn in range(50):
            card = prognosig.rollback("m") if turn % 2 else prognosig.promote("m@2", force=True, reason="a drill")
            # Listing makes a worker read the registry now, so that no change falls between two polls.
            client.get("/v1/models")
            wait_for(lambda card=card: responses and responses[-1].json().get("model") == card.stamp())
        prognosig.promote("m@2", force=True, reason="a drill")
        wait_for(lambda: settled_on(2), 15)
        store.client().set_registered_model_alias("m", "champion", "3")
        wait_for(lambda: both_workers_report("prognosig_rejected_champions 1"))
        store.database.rename(away)
        wait_for(lambda: both_workers_report("prognosig_store_up 0"))
        assert settled_on(2)
    assert {one.status_code for one in responses} == {200}
    versions = [one.json()["model"]["version"] for one in responses]
    assert [one.json() for one in responses] == [expected[number] for number in versions]
    assert len(list(itertools.groupby(versions))) > 50
    logged = Counter(model["version"] for line in audit_lines(store.home / "audit") for model in line["models"])
    assert logged == Counter(versions)

    with running(["prognosig", "serve"]) as url, connect(url) as client:
        assert client.post(path, json=BODY).json() == expected[2]
        away.rename(store.database)
        prognosig.promote("m@1", force=True, reason="a drill")
        wait_for(lambda: client.post(path, json=BODY).json() == expected[1], 15)


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    return tmp_path_factory.mktemp("service")


@pytest.fixture(scope="module")
def url(registered, home):
    """A server of exported models, in whose processes importing MLflow fails."""
    (home / "blocked").mkdir()
    (home / "blocked/mlflow.py").write_text("raise SystemExit('MLflow was imported')")
    for name in ("risk", "grade", "cell"):
        export_model(registered, name, home)
    path = os.pathsep.join(filter(None, [str(home / "blocked"), os.environ.get("PYTHONPATH")]))
    environment = os.environ | {"PROGNOSIG_HOME": str(home), "PYTHONPATH": path}
    with running(["prognosig", "serve", "--models", str(home)], environment) as address:
        yield address


def test_generated_requests_get_documented_answers_and_no_server_error(url, home):
    before = len(audit_lines(home / "audit"))
    checks = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"
    command = [Path(sys.executable).with_name("schemathesis"), "run", f"{url}/openapi.json", "--checks", checks]
    command += ["--max-examples", "300", "--seed", "1", "--generation-database", "none", "--mode", "all"]
    command += ["--phases", "examples,coverage,fuzzing", "--suppress-health-check", "all", "--request-timeout", "60"]
    (home / "schemathesis.toml").write_text('[parameters]\n"path.model" = "risk"\n')
    done = subprocess.run(command, cwd=home, env=os.environ | {"NO_PROXY": "*"}, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout[-6000:] + done.stderr
    statuses = Counter(line["status"] for line in audit_lines(home / "audit")[before:])
    print(statuses)
    assert max(statuses) < 500
    assert statuses[200] > 50
    assert statuses[422] > 200


def test_thousands_of_damaged_bodies_get_no_server_error(url):
    table, chance = NEW[DRIVERS].join(CLINICAL), random.Random(1)
    table.reset_index().to_feather(arrow := io.BytesIO())
    table.to_excel(workbook := io.BytesIO())
    text, as_json = table.to_csv().encode(), json.dumps({"samples": as_samples(table[DRIVERS], CLINICAL)}).encode()
    bodies = [as_json, text, gzip.compress(text), table.to_parquet(), arrow.getvalue(), workbook.getvalue()]
    statuses = Counter()
    with connect(url) as client:
        for sound, _ in itertools.product(bodies, range(400)):
            body = bytearray(sound)
            for _ in range(chance.randint(1, 4)):
                at = chance.randrange(len(body))
                body[at : at + chance.choice([1, 1, 1, 9])] = chance.choice([chance.randbytes(1), b"\0", b'"', b"e999"])
            headers = JSON if sound is as_json else {"Content-Type": "text/csv"}
            path = chance.choice(["/v1/models/risk/predict", "/v1/profile?explain=true"])
            statuses[bodies.index(sound), client.post(path, content=bytes(body), headers=headers).status_code] += 1
    assert {status for _, status in statuses} <= {200, 400, 413, 422}, statuses
    assert len(statuses) > len(bodies)


def test_one_sample_is_answered_while_a_large_upload_is_read(url):
    upload = json.dumps({"samples": BODY["samples"] * MAX_SAMPLES}).encode()
    assert len(upload) > 40 << 20
    waits = []
    with connect(url) as client, connect(url) as other, ThreadPoolExecutor() as threads:
        started = time.monotonic()
        large = threads.submit(other.post, "/v1/models/risk/predict", content=upload, headers=JSON)
        while not large.done():
            waits.append(client.post("/v1/models/risk/predict", json=BODY).raise_for_status().elapsed.total_seconds())
        whole = time.monotonic() - started
    print(f"upload {whole:.2f} s; longest of {len(waits)} waits {max(waits):.3f} s")
    assert len(large.result().json()["predictions"]) == MAX_SAMPLES
    assert max(waits) < whole / 5


def test_a_killed_worker_is_replaced_and_leaves_no_helper(url):
    [worker] = supervisor_of(url).children()
    helpers = worker.children()
    worker.kill()
    wait_for(lambda: not worker.is_running())
    with connect(url) as client:
        answer = client.post("/v1/models/risk/predict", json=BODY).json()
    assert answer == prognosig.load("risk").respond(NEW[:1], CLINICAL)
    wait_for(lambda: all(not one.is_running() or one.status() == psutil.STATUS_ZOMBIE for one in helpers))


def test_sigterm_lets_an_upload_finish(url, home):
    """Last in this file, since it stops the server."""
    supervisor, table = supervisor_of(url), NEW.join(CLINICAL).to_parquet()
    headers = {"Content-Type": "application/x-parquet"}

    def interrupted():
        yield table[:100]
        time.sleep(0.5)
        supervisor.terminate()
        time.sleep(1.5)
        yield table[100:]

    with connect(url) as client:
        first, last = (client.post("/v1/profile", content=one, headers=headers) for one in (table, interrupted()))
    assert (last.status_code, last.json()) == (200, first.json())
    assert supervisor.wait(30) == 0
    assert [line["bytes"] for line in audit_lines(home / "audit")[-2:]] == [len(table)] * 2
