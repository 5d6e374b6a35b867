"""The routes of the page at /app."""

import io
import json
from pathlib import Path

import pandas as pd
import pytest

import prognosig
from prognosig_contracts.verdict import verdict
from prognosig_registry.bundle import read_bundle
from prognosig_registry.scoring.batches import from_sources
from prognosig_registry.scoring.scorer import Scorer
from prognosig_serving.page.assets import OPEN_PATHS
from prognosig_serving.page.example import example_file
from servers import client_of
from simulated_proteins import proteins
from simulation import DRIVERS, SURVIVAL, cells, fitted, patients, risk_model

NEW, CLINICAL = patients(5, seed=1)


@pytest.fixture(scope="module")
def client(registered):
    return client_of(registered)


def answers(client, models, *samples, clinical=None):
    files = [("samples", one) for one in samples] + ([("clinical", ("c.csv", clinical))] if clinical else [])
    return client.post("/app/answers", params={"model": models}, files=files)


def test_only_the_static_files_are_open_without_a_key(registered):
    keyed = client_of(registered, [b"secret"])
    for path in OPEN_PATHS:
        assert "default-src 'none'" in keyed.get(path).headers["Content-Security-Policy"]
    for path in ("/app/example?model=risk", "/app/models/risk", "/app/models/risk/example", "/app/static/../x"):
        assert keyed.get(path).status_code == 401
    assert answers(keyed, "risk", ("a.csv", NEW.to_csv())).status_code == 401
    assert client_of(registered).get("/app", headers={"Host": "elsewhere.example"}).status_code == 403


def test_answers_and_csv_are_the_command_lines(client, cli, tmp_path):
    NEW.to_parquet(new := tmp_path / "new.parquet")
    CLINICAL[::-1].to_csv(clinical := tmp_path / "clinical.csv")
    both = answers(client, ["risk", "grade"], (new.name, new.read_bytes()), clinical=clinical.read_text()).json()
    for name, result in zip(["risk", "grade"], both, strict=True):
        command = ("predict", name, new, "--clinical", clinical, "--explain")
        assert result["csv"] == cli(*command)[1]
        assert result["predictions"] == json.loads(cli(*command, "--json")[1])["predictions"]
        assert result["model"]["verdict"] == verdict(prognosig.load(name).card)


def test_one_sample_files_are_named_after_themselves(client):
    files = [(f"{id}.tsv", NEW.loc[id].rename("value").rename_axis("gene").to_csv(sep="\t")) for id in NEW.index]
    [result] = answers(client, "grade", *files).json()
    assert [(one["id"], one["status"]) for one in result["predictions"]] == [(id, "ok") for id in NEW.index]


def cell_table():
    data = cells(30, seed=2)
    table = data.to_df().sparse.to_dense()
    table.iloc[0] = 0
    return table, data.obs[["donor"]]


@pytest.mark.parametrize("apart", [False, True], ids=["beside the genes", "in a clinical table"])
def test_composition_counts_refused_cells_apart(client, apart):
    table, donors = cell_table()
    file, clinical = (table, donors.to_csv()) if apart else (table.join(donors), None)
    [result] = answers(client, "cell", ("cells.csv", file.to_csv()), clinical=clinical).json()
    tumours = pd.read_csv(io.StringIO(result["composition"]["csv"]), index_col=0)
    assert tumours["cells"].to_dict() == donors["donor"].value_counts().to_dict()
    assert list(tumours.index[tumours["refused"] == 1]) == [donors["donor"].iloc[0]]
    assert tumours.filter(like="share_").sum(axis=1).to_numpy() == pytest.approx(1)


def test_bad_uploads_get_a_remedy(client):
    def post(content, content_type):
        return client.post("/app/answers?model=risk", content=content, headers={"Content-Type": content_type})

    for response, status, words in [
        (answers(client, "cell", ("a.bin", b"\x89HDF\r\n")), 422, "Send CSV"),
        (answers(client, "risk", ("a.csv", NEW.to_csv()), clinical="sample,age\nx,1\n"), 422, "and c.csv"),
        (answers(client, "risk", ("empty.csv", "")), 422, "empty.csv"),
        (answers(client, "risk", clinical="a"), 422, "'samples'"),
        (answers(client, "risk", *[("a.csv", "a")] * 101), 413, "Send fewer"),
        (answers(client, [], ("a.csv", "a")), 422, "Choose from 1"),
        (answers(client, "riks", ("a.csv", "a")), 404, "'risk'"),
        (post("a,b", "multipart/form-data"), 422, "not valid"),
        (post("a,b", "multipart/form-data; boundary=x"), 422, "not valid"),
        (post("a,b", "text/csv"), 415, "multipart/form-data"),
    ]:
        assert response.status_code == status
        assert words in response.json()["detail"]


def of_counts():
    expression, clinical = patients(80)
    return fitted("cox", (2**expression).round(), clinical, **SURVIVAL, genes=DRIVERS[:3]).bundle


BUNDLES = {
    "covariates": lambda: risk_model().bundle,
    "counts": of_counts,
    "proteins": lambda: fitted("secretome", proteins(60), proteins(60), label="secreted").bundle,
    "format 1": lambda: read_bundle(Path(__file__).parents[1] / "registry/formats/1/risk"),
}


@pytest.mark.parametrize("kind", BUNDLES)
def test_the_example_file_is_scored_but_for_its_last_sample(kind):
    scorer = Scorer(BUNDLES[kind]())
    batch = from_sources([example_file(scorer.bundle)], genes=scorer.genes, annotations=scorer.annotations)
    assert [one["status"] for one in scorer.respond(batch)["predictions"]] == ["ok"] * 11 + ["refused"]


def test_the_address_that_the_service_prints_leads_to_the_page(client):
    assert client.get("/").url.path == "/app"


def test_a_form_that_is_cut_short_is_refused_rather_than_half_scored(client):
    part = f'--x\r\nContent-Disposition: form-data; name="samples"; filename="a.csv"\r\n\r\n{NEW.to_csv()}\r\n'
    headers = {"Content-Type": "multipart/form-data; boundary=x"}
    sent = [client.post("/app/answers?model=grade", content=part * 2 + end, headers=headers) for end in ("--x--", "")]
    assert [one.status_code for one in sent] == [200, 422]
