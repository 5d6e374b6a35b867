import io
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

import prognosig
from prognosig_registry.scoring.scorer import Scorer
from prognosig_serving import bodies
from prognosig_serving.routes import Routes
from servers import client_of
from simulation import DRIVERS, as_samples, patients

NEW, CLINICAL = patients(5, seed=1)
TABLE = NEW.join(CLINICAL)
SAMPLES = as_samples(NEW, CLINICAL)
PREDICT = "/v1/models/risk/predict"


@pytest.fixture(scope="module")
def client(registered):
    return client_of(registered)


def written(write):
    write(buffer := io.BytesIO())
    return buffer.getvalue()


@pytest.mark.parametrize(
    ("media_type", "body"),
    [
        ("application/json; charset=utf-8", json.dumps({"samples": SAMPLES})),
        ("text/csv", TABLE.to_csv()),
        ("text/csv", TABLE.to_csv(sep=";", decimal=",").encode("utf-16")),
        ("text/tab-separated-values", TABLE.T.to_csv(sep="\t")),
        ("application/vnd.apache.parquet", TABLE.to_parquet()),
        ("application/vnd.apache.arrow.file", written(TABLE.reset_index().to_feather)),
    ],
    ids=["json", "csv", "european csv", "genes in rows", "parquet", "arrow"],
)
def test_every_body_gives_pythons_answer(client, media_type, body):
    expected = prognosig.load("risk").respond(NEW, clinical=CLINICAL)
    assert {one["status"] for one in expected["predictions"]} == {"ok"}
    assert client.post(PREDICT, content=body, headers={"Content-Type": media_type}).json() == expected


def test_a_refused_sample_has_no_score_and_fails_no_other(client):
    samples = [SAMPLES[0], {"expression": {"AURKA": 9}}, {"id": 7, "expression": {}}, SAMPLES[1]]
    answers = client.post(PREDICT, json={"samples": samples}).json()["predictions"]
    assert [(one["id"], one["status"]) for one in answers[1:]] == [
        ("2", "refused"),
        ("7", "refused"),
        (NEW.index[1], "ok"),
    ]
    assert set(answers[1]) == {"id", "status", "notes"}


def test_a_profile_is_each_models_own_answer(client):
    alone = [
        client.post(f"/v1/models/{name}/predict", json={"samples": SAMPLES}).json() for name in ("risk", "grade@1")
    ]
    assert (
        client.post("/v1/profile", json={"samples": SAMPLES, "models": ["risk", "grade@1"]}).json()["results"] == alone
    )
    as_table = client.post(
        "/v1/profile?models=risk,grade@1", content=TABLE.to_csv(), headers={"Content-Type": "text/csv"}
    )
    assert as_table.json()["results"] == alone
    everything = client.post("/v1/profile", json={"samples": SAMPLES}).json()["results"]
    assert {"risk", "grade", "cell"} <= {result["model"]["name"] for result in everything}


def test_listing_cards_metrics_and_openapi(client):
    assert {"name": "risk", "versions": [1], "aliases": {"champion": 1}} in client.get("/v1/models").json()["models"]
    assert client.get("/v1/models/risk@latest").json() == prognosig.load("risk").card.model_dump(mode="json")
    client.get("/secret-path")
    metrics = client.get("/metrics").text
    assert 'route="/v1/models/{model}",status="200"' in metrics
    assert "secret-path" not in metrics
    document = client.get("/openapi.json").json()
    paths = {route.path for route in Routes(None).table() if not route.path.startswith("/app")}
    assert paths - set(document["paths"]) == {"/", "/openapi.json"}
    references = {part.partition('"')[0] for part in json.dumps(document).split("#/components/schemas/")[1:]}
    assert references <= set(document["components"]["schemas"])


@pytest.mark.parametrize(
    ("path", "media_type", "body", "status", "detail"),
    [
        (PREDICT, "application/json", '{"samples": [', 400, "not valid JSON"),
        (PREDICT, "application/json", "[" * 100_000, 400, "not valid JSON"),
        (PREDICT, "application/json", '{"samples": []}', 422, "at least 1"),
        (
            PREDICT,
            "application/json",
            '{"samples": [{"expression": {"AURKA": "9.1"}}]}',
            422,
            "samples.0.expression.AURKA",
        ),
        (PREDICT, "application/json", '{"samples": [{"expression": {"AURKA": true}}]}', 422, "valid number"),
        (PREDICT, "application/json", '{"samples": [{"expression": {}, "clincal": {}}]}', 422, "clincal"),
        (PREDICT, "application/json", json.dumps({"samples": [{"expression": {}}] * 10_001}), 422, "at most 10000"),
        (PREDICT, "text/csv", "sample,AURKA,ESR1\np1,9,high\np2,8,7\n", 422, "high"),
        (PREDICT, "text/csv", "", 422, "empty"),
        (PREDICT, "application/vnd.bentoml+pickle", "x", 415, "Content-Type"),
        ("/v1/models/riks/predict", "application/json", "{}", 404, "Did you mean 'risk'"),
        ("/v1/models/risk@9/predict", "application/json", "{}", 404, "no version or alias '9'"),
        ("/v1/models", "application/json", "{}", 405, "GET"),
        ("/schema.json", "application/json", "{}", 404, "no such route"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_bad_requests_get_a_problem_document(client, path, media_type, body, status, detail):
    response = client.post(path, content=body, headers={"Content-Type": media_type})
    assert (response.status_code, response.headers["content-type"]) == (status, "application/problem+json")
    assert detail in response.json()["detail"]


values = (
    st.none() | st.booleans() | st.floats(allow_nan=False, allow_infinity=False) | st.integers() | st.text(max_size=5)
)


@given(st.dictionaries(st.sampled_from(DRIVERS), values), st.dictionaries(st.sampled_from(list(CLINICAL)), values))
def test_no_values_cause_a_server_error_or_a_score_that_is_not_a_number(client, expression, clinical):
    sample = {"expression": SAMPLES[0]["expression"] | expression, "clinical": SAMPLES[0]["clinical"] | clinical}
    response = client.post(PREDICT, json={"samples": [sample]})
    assert response.status_code in (200, 422)
    assert response.status_code == 422 or "null" not in response.text


def test_a_large_body_is_refused_with_or_without_a_length(client, monkeypatch):
    monkeypatch.setattr(bodies, "MAX_BODY_BYTES", 100)
    for content in (b" " * 101, iter([b" " * 60] * 2)):
        assert client.post(PREDICT, content=content, headers={"Content-Type": "application/json"}).status_code == 413


def test_a_fault_keeps_patient_values_out_of_the_log(client, monkeypatch, caplog):
    monkeypatch.setattr(Scorer, "score", lambda self, batch, explain: float(batch[0].samples[0]))
    response = client.post(PREDICT, json={"samples": SAMPLES})
    assert response.status_code == 500
    assert "ValueError" in caplog.text
    assert NEW.index[0] not in caplog.text + response.text


def test_keys_guard_all_but_the_health_checks(registered):
    client = client_of(registered, [b"first", b"second"], "http://models.example")
    offers = [None, "Bearer wrong", "Bearer ", "Basic second", "Bearer second"]
    statuses = [client.get("/metrics", headers={"Authorization": one} if one else {}).status_code for one in offers]
    assert statuses == [401, 401, 401, 401, 200]
    assert client.get("/readyz").text == "up"


def test_without_keys_only_localhost_is_answered(client, registered):
    for headers in ({"Host": "rebound.example"}, {"Origin": "https://page.example"}, {"Origin": "null"}):
        assert client.get("/v1/models", headers=headers).status_code == 403
    assert client.get("/v1/models", headers={"Host": "localhost:3000"}).status_code == 200
    # The test client opens no socket: this address only tells the app where the request arrived.
    assert (
        client_of(registered, url="http://models.example").get("/v1/models", headers={"Host": "localhost"}).status_code
        == 403
    )


def test_the_documents_examples_are_scored(client):
    paths = client.get("/openapi.json").json()["paths"]
    model = paths["/v1/models/{model}"]["get"]["parameters"][0]["example"]
    for path in ("/v1/models/{model}/predict", "/v1/profile"):
        example = paths[path]["post"]["requestBody"]["content"]["application/json"]["example"]
        answer = client.post(path.format(model=model), json=example).json()
        assert [one["status"] for one in answer.get("results", [answer])[0]["predictions"]] == ["ok"]


def test_a_named_key_without_its_secret_stops_the_start(cli, monkeypatch):
    monkeypatch.setenv("PROGNOSIG_API_KEYS", "ward:,lab:secret")
    status, _, said = cli("serve")
    assert (status, "no secret" in said) == (2, True)
