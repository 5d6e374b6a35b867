import json

import pandas as pd
import pytest

import prognosig
from prognosig import run_study
from prognosig_contracts.recipe import read_recipes
from simulation import DRIVERS, GENES, patients

HEAD = "folder: data\nexpression: x.csv\nclinical: c.csv\nlabel: grade\nsteps:\n"


@pytest.fixture
def recipe(tmp_path):
    (data := tmp_path / "data").mkdir()
    for prefix, seed in (("", 0), ("other-", 1), ("third-", 2)):
        expression, clinical = patients(80, seed)
        expression.iloc[:, :40].to_csv(data / f"{prefix}x.csv")
        clinical.to_csv(data / f"{prefix}c.csv")
    (data / "sets.gmt").write_text("\t".join(["drivers", "", *DRIVERS]) + "\n" + "\t".join(["rest", "", *GENES[20:]]))

    def write(steps):
        (path := tmp_path / "study.yaml").write_text(HEAD + "".join(f"  - {step}\n" for step in steps))
        return path

    return write


def test_steps_run_in_order_and_use_what_earlier_ones_made(cli, store, recipe, tmp_path):
    path = recipe(
        [
            "{analyze: monotone, name: found, expression: other-x.csv, clinical: other-c.csv}",
            "{analyze: enrichment, genes: found, background: x.csv, gene-sets: sets.gmt}",
            "{analyze: replication, trends: found}",
            "{method: svm-rfe, genes: found, set: {repeats: 1}, steps: [{name: m}, {name: m, set: {max_genes: 5}}]}",
            "{adapt: m, name: moved, reference: other-x.csv, same_case_mix: true}",
            "{validate: m, expression: third-x.csv, clinical: third-c.csv, label: grade}",
        ]
    )
    status, out, _ = cli("train", "--recipe", path, "--seed", 3, "-o", tmp_path / "out", "--json")
    found, enrichment, replication, first, second, moved, validation = json.loads(out)
    selected = {row["gene"] for row in found["tables"]["genes"] if row["selected"]}
    assert status == 0
    assert set(first["genes"]) <= selected >= set(DRIVERS)
    assert enrichment["tables"]["sets"][0]["overlap"] == len(DRIVERS)
    assert replication["summary"]["replicated"] >= len(DRIVERS)
    assert (len(second["genes"]), second["settings"]["repeats"], second["seed"]) == (5, 1, 3)
    assert (second["aliases"], moved["adaptation"]["parent"]) == (["challenger"], "m@2")
    assert validation["metrics"]["auc"]["lower"] > 0.5
    assert [len(prognosig.load(f"m@{version}").card.validations) for version in (1, 2)] == [0, 1]
    assert len(pd.read_csv(tmp_path / "out/found-genes.csv")) == 40


def test_an_earlier_model_is_that_version_in_a_list_and_in_a_setting_too(store, recipe):
    survival = "label: null, time: os_months, event: os_event"
    quick = "ranks: 2, runs: 2, final_runs: 2, fold_runs: 1, simulations: 19, folds: 2, repeats: 1"
    steps = [
        f"{{method: cox, genes: [AURKA], {survival}, set: {{random_panels: 0}}, steps: [{{name: m}}, {{name: m}}]}}",
        "{analyze: roc, model: m, against: m, expression: other-x.csv, clinical: other-c.csv}",
        f"{{train: subtypes, name: kinds, {survival}, set: {{risk_model: m, {quick}}}}}",
    ]
    made = dict(run_study(recipe(steps)))
    assert set(made["roc"].table["score"]) == {"this model", "m@2"}
    assert made["kinds"].card.settings["risk_model"] == "m@2"


def test_a_model_is_not_measured_on_the_cohort_that_chose_its_genes(registered, recipe, tmp_path):
    path = recipe(["{analyze: monotone}", "{train: svm-rfe, name: leaky, genes: monotone}"])
    with pytest.raises(prognosig.PrognosigError, match="analysis of this same cohort"):
        run_study(path, output=tmp_path / "data")
    for genes in ("monotone-selected.txt", "monotone-genes.csv, genes_where: selected=true"):
        with pytest.raises(prognosig.PrognosigError, match="analysis of this same cohort"):
            run_study(recipe([f"{{train: svm-rfe, name: leaky, genes: {genes}}}"]))


@pytest.mark.parametrize(
    ("step", "message"),
    [
        ("{analyze: monotonic}", "Did you mean 'monotone'"),
        ("{analyze: monotone}", "Two steps"),
        ("{analyze: monotone, name: b, p: 1}", "Step 2 of the recipe: .* no option 'p'"),
        ("{analyze: monotone, train: cox}", "just one of"),
        ("{train: svm-rfe, name: m, set: {fdr: 0.1}}", "fdr needs select"),
        ("{adapt: m, name: n}", "needs --reference"),
        ("{lable: stage, steps: [{analyze: coverage}]}", "Did you mean 'label'"),
        ("{steps: []}", "as a list"),
    ],
)
def test_a_mistake_in_a_later_step_stops_the_study_before_it_starts(store, recipe, step, message):
    with pytest.raises(prognosig.PrognosigError, match=message):
        run_study(recipe(["{analyze: monotone}", step]))
    assert not store.home.exists()


def test_settings_that_name_files_start_from_the_recipes_folder(recipe, tmp_path):
    [read] = read_recipes(recipe(["{train: x, name: m, set: {sets: sets.gmt, all: [x.csv, absent.csv], cost: 0.1}}"]))
    data = tmp_path / "data"
    assert read.set == {"sets": str(data / "sets.gmt"), "all": [str(data / "x.csv"), "absent.csv"], "cost": "0.1"}
