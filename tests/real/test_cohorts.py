"""The recipes, from the command line to HTTP and the MLflow UI, on the public cohorts."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import anndata
import httpx
import pandas as pd
import pytest
from playwright.sync_api import expect, sync_playwright

import prognosig
from prognosig_registry.store.location import Store
from prognosig_serving.background import running
from simulation import as_samples

pytestmark = pytest.mark.slow
RECIPES = Path(__file__).parents[2] / "recipes"
# The cohort, the metric, and what the field's usual tools reach on it.
BASELINES = {
    "breast-relapse": ("breast/metabric", "c_index", 0.643),
    "breast-relapse-clinical": ("breast/metabric", "c_index", 0.673),
    "bladder-survival": ("bladder/tcga-blca", "c_index", 0.627),
    "bladder-survival-clinical": ("bladder/tcga-blca", "c_index", 0.671),
    "breast-grade": ("breast/tcga-brca", "auc_3_vs_1-2", 0.865),
    "breast-high-grade": ("breast/tcga-brca", "auc", 0.865),
    "breast-late-stage": ("breast/tcga-brca", "auc", 0.60),
    "breast-cell-type": ("singlecell/chung2017-breast-all-cells", "accuracy", 0.897),
}


@pytest.fixture(scope="module")
def service(shared, tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PROGNOSIG_HOME", str(tmp_path_factory.mktemp("cohorts")))
        for name in ("chung2017", "metabric", "tcga-blca", "tcga-brca"):
            recipe = RECIPES / f"{name}.yaml"
            subprocess.run(
                [sys.executable, "-m", "prognosig", "train", "--recipe", recipe, "--folder", shared / "data"],
                check=True,
            )
        with running(["prognosig", "serve"]) as url, httpx.Client(base_url=url, trust_env=False) as client:
            yield client


@pytest.mark.parametrize("name", BASELINES)
def test_accuracy_and_answers(service, shared, cli, name):
    folder, metric, baseline = BASELINES[name]
    folder, card = shared / "data" / folder, service.get(f"/v1/models/{name}").json()
    # Far above the baseline would mean a leak.
    assert baseline - 0.02 < card["evidence"]["metrics"][metric]["value"] < baseline + 0.05
    if card["method"] == "celltype":
        files, samples = [folder / "cells.h5ad"], as_samples(anndata.read_h5ad(folder / "cells.h5ad")[:5].to_df())
    else:
        files = [folder / "expression.parquet", "--clinical", folder / "clinical.csv"]
        clinical = pd.read_csv(files[2], index_col="sample")[card["covariates"]]
        samples = as_samples(pd.read_parquet(files[0]).set_index("sample")[:5], clinical)
    answers = json.loads(cli("predict", name, *files, "--json")[1])["predictions"]
    assert sum(one["status"] == "refused" for one in answers) <= len(answers) / 100
    assert service.post(f"/v1/models/{name}/predict", json={"samples": samples}).json()["predictions"] == answers[:5]


def test_the_mlflow_ui_shows_the_models_a_figure_and_the_report(service):
    browser_path = shutil.which("chromium") or shutil.which("google-chrome")
    if not browser_path:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("Chromium is not on PATH")
    run = Store.from_environment().client().get_model_version("breast-relapse", "1").run_id
    with running(["prognosig", "ui"], ready_path="/health") as url, sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=browser_path).new_page()
        page.route(lambda address: not address.startswith(url), lambda route: route.abort())
        page.goto(f"{url}/#/models")
        for model in prognosig.models():
            expect(page.get_by_text(model.name, exact=True)).to_be_visible(timeout=30_000)
        page.goto(f"{url}/#/experiments/1/runs/{run}/artifacts/kaplan_meier.png")
        expect(page.locator("img[src^='blob:'], img[src^='data:image/png']").first).to_be_visible(timeout=30_000)
        page.goto(f"{url}/#/experiments/1/runs/{run}/artifacts/report.html")
        page.reload()
        report = page.frame_locator("iframe").first
        expect(report.locator(".verdict")).to_contain_text("Beats chance", timeout=30_000)
        for figure in report.locator("figure img").all():
            expect(figure).not_to_have_js_property("naturalWidth", 0)
        assert report.locator("figure img").count() == 7
