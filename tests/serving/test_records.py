import hashlib
import json
from collections import Counter
from datetime import UTC, datetime

import pytest
from prometheus_client import REGISTRY

from prognosig_serving.audit import AuditLog
from prognosig_serving.recorder import Recorder
from servers import client_of
from simulation import as_samples, grade_model, patients, register, risk_model

NEW, CLINICAL = patients(600, seed=1)


def test_each_request_has_an_audit_line_with_nothing_of_a_patient(registered, tmp_path):
    recorder = Recorder(AuditLog(tmp_path))
    client = client_of(registered, [b"plain-secret", b"ward:named-secret"], recorder=recorder)
    body = json.dumps({"samples": [*as_samples(NEW[:2], CLINICAL), {"expression": {}}], "models": ["risk", "grade"]})
    headers = {"Content-Type": "application/json", "Authorization": "Bearer ward:named-secret"}
    client.post("/v1/profile", content=body, headers=headers)
    client.post("/v1/models/patient-1/predict", content=body, headers={"Authorization": "Bearer plain-secret"})
    client.get("/patient-1?id=patient-1", headers={"Authorization": "Bearer named-secret"})
    client.get("/readyz")
    recorder.close()
    text = "".join(path.read_text() for path in sorted(tmp_path.iterdir()))
    lines = [json.loads(line) for line in text.splitlines()]
    assert [(line["key"], line["route"], line["status"], line["cause"]) for line in lines] == [
        ("ward", "/v1/profile", 200, None),
        ("key-1", "/v1/models/{model}/predict", 404, "unknown_model"),
        (None, "other", 401, "unauthorized"),
    ]
    assert (lines[0]["sha256"], lines[0]["bytes"]) == (hashlib.sha256(body.encode()).hexdigest(), len(body))
    assert lines[0]["models"] == [{"name": one, "version": 1, "samples": 3, "refused": 1} for one in ("risk", "grade")]
    assert 0 < (datetime.now(UTC) - datetime.fromisoformat(lines[0]["time"])).total_seconds() < 60
    assert not [word for word in ("patient", "secret", "AURKA") if word in text]


def test_an_audit_log_that_cannot_be_written_is_counted_and_stops_no_answer(registered, tmp_path, caplog):
    (tmp_path / "file").touch()
    recorder, before = Recorder(AuditLog(tmp_path / "file")), value("lost_audit_lines_total")
    assert client_of(registered, recorder=recorder).get("/v1/models").status_code == 200
    recorder.close()
    assert (value("lost_audit_lines_total") - before, "being lost" in caplog.text) == (1, True)


def value(metric, **labels):
    return REGISTRY.get_sample_value(f"prognosig_{metric}", labels) or 0


@pytest.mark.parametrize("model", [risk_model, grade_model])
def test_drift_rises_when_the_patients_change_and_refusals_are_counted(registered, model):
    name = register(registered, model(), f"watched-{model.__name__}").name
    client, version = client_of(registered), {"model": name, "version": "1"}

    def send(expression):
        table = expression.join(CLINICAL).to_csv()
        answers = client.post(f"/v1/models/{name}/predict", content=table, headers={"Content-Type": "text/csv"})
        client.get("/metrics")
        return answers.json()["predictions"]

    answers = [one for one in send(NEW) if one["status"] == "ok"]
    assert 0 < value("drift", **version) < 0.15
    bands = Counter(one.get("label") or ("90-100" if one["risk_percentile"] >= 90 else "") for one in answers)
    assert all(value("answers_total", **version, band=band) == count for band, count in bands.items() if band)
    for _ in range(8):
        send(NEW[CLINICAL["grade"] == 3])
    assert value("drift", **version) > 0.3
    before = (
        value("refused_samples_total", **version, cause="missing_genes"),
        value("refused_requests_total", cause="not_found"),
    )
    client.get("/nowhere")
    send(NEW[["AURKA", "ESR1"]][:5])
    assert value("refused_samples_total", **version, cause="missing_genes") == before[0] + 5
    assert value("refused_requests_total", cause="not_found") == before[1] + 1
