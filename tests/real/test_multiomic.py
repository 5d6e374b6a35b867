"""The bladder paper's recipe on both cohorts, with fewer repetitions, and its models over HTTP."""

from pathlib import Path

import httpx
import pandas as pd
import pytest
import yaml

import prognosig
from prognosig_serving.background import running
from simulation import as_samples

pytestmark = pytest.mark.slow
RECIPE = Path(__file__).parents[2] / "recipes/multiomic.yaml"
FEWER = {
    "multiomic-cox": {"folds": 3, "repeats": 1, "iterations": 3, "trees": 100, "random_panels": 0},
    "subtypes": {"ranks": 3, "runs": 2, "final_runs": 2, "fold_runs": 1, "folds": 2, "repeats": 1, "simulations": 199},
}


# Above these ranges of the C-index, something has leaked.
@pytest.mark.parametrize(
    ("cohort", "low", "high"), [("bladder/tcga-blca", 0.52, 0.66), ("pancancer/tcga-lgg", 0.75, 0.88)]
)
def test_the_whole_paper(shared, store, tmp_path, cohort, low, high):
    recipe, folder = yaml.safe_load(RECIPE.read_text()), shared / "data" / cohort
    for step in recipe["steps"]:
        if fewer := FEWER.get(step.get("method") or step.get("train")):
            step["set"] |= fewer
    del recipe["steps"][0]["steps"][0]["set"]["signatures"]
    (tmp_path / "recipe.yaml").write_text(yaml.safe_dump(recipe))
    made = prognosig.run_study(tmp_path / "recipe.yaml", folder=folder, output=tmp_path)

    assert low < made["multiomic-risk"].card.evidence.metrics["c_index"].value < high
    assert set(made["roc"].table["score"]) == {"this model", "stage" if "blca" in cohort else "grade"}
    for name in ("coexpression", "gsva", "correlation", "location", "tumour-against-normal"):
        assert len(made[name].table)
    printed = made["bladder-five-rna"].card.evidence
    [by_status] = [one for one in printed.roc if (one.outcome, one.score) == ("event status", "this model")]
    assert (printed.patients, round(printed.metrics["c_index"].value, 3), round(by_status.auc.value, 3)) == (
        402,
        0.68,
        0.699,
    )

    genes, mirnas = (
        pd.read_parquet(folder / f"{name}.parquet").set_index("sample") for name in ("expression", "mirna")
    )
    sound, unlogged = genes[:4].join(mirnas, how="inner"), genes[:4].join(2**mirnas - 1, how="inner")
    with running(["prognosig", "serve"]) as url, httpx.Client(base_url=url, trust_env=False, timeout=60) as client:

        def ask(model, samples):
            answer = client.post(f"/v1/models/{model}@latest/predict", json={"samples": as_samples(samples)})
            return answer.json()["predictions"]

        for model, field in (("multiomic-risk", "risk_group"), ("multiomic-subtypes", "label")):
            assert [one[field] for one in ask(model, sound)] == list(made[model].predict(sound)[field])
        assert all("In the miRNA layer" in one["notes"][0]["message"] for one in ask("multiomic-subtypes", unlogged))
