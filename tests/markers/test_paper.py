"""recipes/cell-types.yaml, from the Chung cells to risk groups served over HTTP."""

from pathlib import Path

import anndata
import httpx
import pandas as pd
import pytest

import prognosig
from prognosig_serving.background import running

pytestmark = pytest.mark.slow
RECIPE = Path(__file__).parents[2] / "recipes" / "cell-types.yaml"
QUICK = ["--set", "repeats=1", "--set", "folds=3", "--set", "inner_folds=2"]


def test_the_whole_paper_runs_and_both_models_answer(cli, store, shared, tmp_path):
    data, output = shared / "data", tmp_path / "results"
    status, _, messages = cli("train", "--recipe", RECIPE, "--folder", data, "-o", output, *QUICK)
    assert status == 0, messages
    cell, risk, er = (prognosig.load(f"breast-{name}@1") for name in ("cell-group", "cell-risk", "er-risk"))
    assert set(risk.card.genes) <= set(cell.card.genes)
    assert set(er.card.genes) <= set(cell.card.clusters["ER+"])
    assert (risk.card.evidence.events, er.card.evidence.events) == (67, 39)
    assert risk.card.evidence.metrics["c_index"].value < 0.7
    assert prognosig.load("breast-stage-1-risk@1").card.evidence.samples == 475
    assert pd.read_csv(output / "composition-tumours.csv")["cells"].sum() == 317
    mutated = pd.read_csv(output / "alterations-survival.csv")
    assert mutated["top"].tolist()[:2] == [25, 50]
    assert set(mutated["altered"] + mutated["unaltered"]) == {1858}

    cells = anndata.read_h5ad(data / "singlecell/chung2017-breast-tumour/cells.h5ad")[::10]
    tumours = pd.read_parquet(data / "breast/tcga-brca/expression.parquet")[:30]
    with running(["prognosig", "serve"]) as url, httpx.Client(base_url=url, trust_env=False, timeout=60) as client:

        def answers(model, table, field):
            body, path = table.to_parquet(), f"/v1/models/{model.card.name}@1/predict"
            response = client.post(path, content=body, headers={"Content-Type": "application/vnd.apache.parquet"})
            assert response.json() == model.respond(table)
            return [one.get(field) for one in response.json()["predictions"]]

        assert (answers(cell, cells.to_df().sparse.to_dense(), "label") == cells.obs["group6"].to_numpy()).mean() > 0.9
        assert set(answers(risk, tumours, "risk_group")) >= {"low", "high"}

    tcga = [
        "--expression",
        data / "breast/tcga-brca/expression.parquet",
        "--clinical",
        data / "breast/tcga-brca/clinical.csv",
    ]
    outcome = ["--time", "os_days", "--event", "os_event", "--where", "stage=I"]
    status, _, message = cli("train", "cox", "--name", "early", "--genes", "breast-cell-group@1", *tcga, *outcome)
    assert (status, "only 3 events" in message) == (2, True)
