import inspect
import io
import json
import socket
import subprocess
import sys

import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import prognosig
from prognosig_contracts.recipe import read_recipes
from simulation import DRIVERS, grade_model, patients

TRAIN = [
    "train",
    "cox",
    "--name",
    "m",
    "--expression",
    "x.csv",
    "--clinical",
    "c.tsv",
    "--time",
    "os_months",
    "--event",
    "os_event",
]


@pytest.fixture(autouse=True)
def _files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    expression, clinical = patients(80)
    expression.to_csv("x.csv")
    clinical.to_csv("c.tsv", sep="\t")
    (tmp_path / "genes.txt").write_text("\n".join(DRIVERS))


def test_train_show_predict_and_promote(cli, store):
    status, out, messages = cli(*TRAIN, "--genes", "genes.txt", "--covariates", "age", "--set", "repeats=2", "--json")
    card = json.loads(out)
    assert (status, card["version"], card["aliases"], card["genes"]) == (0, 1, ["champion"], sorted(DRIVERS))
    assert card["evidence"]["scheme"] == "nested 5-fold, 2 repeats"
    assert "80 of 80 samples" in messages
    assert json.loads(cli("models", "show", "m", "--json")[1]) == card

    model = prognosig.load("m")
    assert json.loads(cli("predict", "m", "x.csv", "--clinical", "c.tsv", "--json")[1]) == model.respond(
        "x.csv", clinical="c.tsv"
    )
    printed = pd.read_csv(io.StringIO(cli("predict", "m@1", "x.csv", "--clinical", "c.tsv")[1]))
    assert printed["risk_score"].tolist() == model.predict("x.csv", clinical="c.tsv")["risk_score"].tolist()

    assert "m@2 (challenger)" in cli(*TRAIN, "--genes", "m")[1]
    assert "m@2 (champion)" in cli("models", "promote", "m")[1]
    assert [line.split()[:2] for line in cli("models", "list")[1].splitlines()[1:]] == [
        ["m@1", "cox"],
        ["m@2", "champion"],
    ]


def test_refusals_exit_with_3_and_the_rest_is_written(cli, registered):
    table = patients(4, seed=1)[0].set_axis(["=cmd()", "b", "c", "d"])
    table.loc["c"] = 0
    table.to_csv("new.csv")
    assert cli("predict", "grade", "new.csv", "-o", "out.tsv")[:2] == (3, "")
    written = pd.read_csv("out.tsv", sep="\t")
    assert written["status"].tolist() == ["ok", "ok", "refused", "ok"]
    assert (written["id"][0], set(written["version"])) == ("'=cmd()", {1})
    cli("predict", "grade", "new.csv", "-o", "out.parquet")
    assert_frame_equal(pd.read_parquet("out.parquet"), prognosig.load("grade").predict(table))


def test_adapt_registers_a_model_for_the_new_platform(cli, registered):
    (patients(60, seed=2)[0] / 3).to_csv("array.csv")
    assert cli("predict", "grade", "array.csv")[0] == 3
    status, out, _ = cli(
        "adapt", "grade", "--reference", "array.csv", "--name", "on-array", "--same-case-mix", "--json"
    )
    assert (status, json.loads(out)["genes"]) == (0, grade_model().card.genes)
    status, _, messages = cli("predict", "on-array", "array.csv")
    assert status == 0
    assert "has not been measured" in messages


def test_a_recipe_trains_its_models_from_any_folder(cli, store, tmp_path, monkeypatch):
    pd.DataFrame({"gene": DRIVERS, "keep": [1] * 7 + [0] * 3}).to_csv("table.csv", index=False)
    (tmp_path / "study.yaml").write_text(
        "expression: x.csv\nclinical: c.tsv\nset: {repeats: 1}\nmodels:\n"
        "  - {name: a, method: cox, time: os_months, event: os_event, genes: table.csv, genes-where: keep=1}\n"
        "  - {name: b, method: svm-rfe, label: grade, levels: [1+2, 3],"
        " where: {site: 'left,right'}, set: {max_genes: 5}}\n"
    )
    monkeypatch.chdir(tmp_path.parent)
    first, second = json.loads(cli("train", "--recipe", tmp_path / "study.yaml", "--seed", 4, "--json")[1])
    assert (first["genes"], first["seed"]) == (sorted(DRIVERS[:7]), 4)
    assert (second["labels"], len(second["genes"]), second["settings"]["repeats"]) == (["1-2", "3"], 5, 1)


def test_recipe_values_stay_as_typed(tmp_path):
    (tmp_path / "r.yaml").write_text("{method: svm-rfe, name: 010, expression: x.csv, label: on, where: {chemo: NO}}")
    [recipe] = read_recipes(tmp_path / "r.yaml")
    assert (recipe.name, recipe.label, recipe.where) == ("010", "on", ["chemo=NO"])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([*TRAIN[:5], "absent.csv", *TRAIN[6:]], "absent.csv"),
        ([*TRAIN, "--covariates", "aeg"], "no column 'aeg'"),
        ([*TRAIN, "--genes", "absent.txt"], "neither a file nor a registered model"),
        ([*TRAIN, "--set", "folds"], "Write KEY=VALUE"),
        ([*TRAIN, "--name", "a/b"], "cannot name a model"),
        ([*TRAIN, "--clinical", "/dev/null"], "is a pipe or a device"),
        ([*TRAIN, "--where", "age>=40"], "Cannot read the condition"),
        (TRAIN[:-2], "name the outcome"),
        (["train", "forest", *TRAIN[2:]], "no method 'forest'"),
        (["train", "svm-rfe", *TRAIN[2:]], "needs --label"),
        (["train", "--recipe", "x.csv"], "must hold options"),
        (["train", "--recipe", "absent.yaml"], "Cannot read the recipe"),
        (["predict", "nothing", "x.csv"], "no model called 'nothing'"),
        (["predict", "grade", "x.csv", "-o", "x.csv"], "one of the input files"),
        (["predict", "grade", "x.csv", "-o", "out.docx"], "which format"),
        (["models", "promote", "grade"], "no challenger"),
        (["serve", "--host", "0.0.0.0"], "needs an API key"),
        (["data", "get", "tcga-brcaa"], "tcga-brca"),
    ],
)
def test_bad_input_is_one_message_and_status_2(cli, registered, arguments, message):
    before = prognosig.models()
    status, out, messages = cli(*arguments)
    assert (status, out, len(messages.splitlines())) == (2, "", 1)
    assert message in messages
    assert prognosig.models() == before


@pytest.mark.parametrize("command", ["serve", "ui"])
def test_a_port_in_use_is_one_message(cli, registered, command):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        status, _, messages = cli(command, "--port", taken.getsockname()[1])
    assert status == 2
    assert "Choose another --port" in messages


def test_help_imports_nothing_heavy():
    script = "import sys, prognosig.cli; print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert not {"numpy", "pydantic", "mlflow"} & set(modules)


def test_every_public_function_shows_its_signature():
    public = [getattr(prognosig, name) for name in prognosig.__all__] + list(vars(prognosig.Model).values())
    shown = {one.__name__: inspect.signature(one) for one in public if inspect.isfunction(one)}
    assert "explain" in shown["predict"].parameters
    assert "scheduler" in shown["train"].parameters
