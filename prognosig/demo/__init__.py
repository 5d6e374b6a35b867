"""The whole path on bundled data: train, register, serve, ask."""

import json
import shlex
import sys
import urllib.request
from pathlib import Path
from typing import Any

import pandas as pd

from prognosig.api import run_recipes
from prognosig.cli.terminal import TerminalProgress, say, show
from prognosig.cli.wording import describe_card, describe_prediction
from prognosig_contracts.recipe import read_recipes
from prognosig_registry.store.location import Store
from prognosig_serving.access import configured_keys
from prognosig_serving.background import direct, running

DATA = Path(__file__).with_name("data")


def run_demo() -> None:
    references = []
    for bundle in run_recipes(read_recipes(DATA / "recipe.yaml"), TerminalProgress()):
        show(describe_card(bundle.card) + "\n")
        references.append(f"{bundle.card.name}@{bundle.card.version}")
    *patient_models, cell_model = references

    say("Starting the service")
    with running(["prognosig", "serve"]) as url:
        show("POST /v1/profile, with three patients that were left out of training:")
        patients = _samples(DATA / "new_patients.csv")
        for result in _post(f"{url}/v1/profile", {"models": patient_models, "samples": patients})["results"]:
            _show_answers(result)
        show(f"\nPOST /v1/models/{cell_model}/predict, with three cells that were left out:")
        _show_answers(_post(f"{url}/v1/models/{cell_model}/predict", {"samples": _samples(DATA / "new_cells.csv")}))
        show(f"\nPOST /v1/models/{patient_models[0]}/predict, with a patient who has only five genes measured:")
        partial = patients[0] | {"expression": dict(list(patients[0]["expression"].items())[:5])}
        _show_answers(_post(f"{url}/v1/models/{patient_models[0]}/predict", {"samples": [partial]}))

    program = Path(sys.executable).with_name("prognosig")
    command = shlex.quote(str(program)) if program.exists() else "prognosig"
    show(
        f"\nThe service has stopped. The models stay in {Store.from_environment().home}. To keep things running:\n"
        f"  {command} serve    # the service, with a page at http://127.0.0.1:3000/app\n"
        f"  {command} ui       # the MLflow UI, at http://127.0.0.1:5000\n"
        "Then try:\n"
        f"  curl -H 'Content-Type: text/csv' --data-binary @{shlex.quote(str(DATA / 'new_patients.csv'))} "
        f"http://127.0.0.1:3000/v1/models/{patient_models[0]}/predict\n"
        "The demo's 70 probes were chosen for their link to metastasis in some of these same patients, so its\n"
        "risk figure is optimistic. Prognosig is for research; it is not a medical device."
    )


def _samples(path: Path) -> list[dict[str, Any]]:
    return [{"id": name, "expression": row} for name, row in pd.read_csv(path, index_col=0).to_dict("index").items()]


def _post(url: str, body: object) -> Any:
    headers = {"Content-Type": "application/json"}
    for key in configured_keys()[:1]:
        headers["Authorization"] = f"Bearer {key.decode('latin-1')}"
    with direct.open(urllib.request.Request(url, json.dumps(body).encode(), headers), timeout=60) as response:
        return json.load(response)


def _show_answers(response: Any) -> None:
    model = response["model"]
    warning = "" if model["beats_chance"] else " (this model does not beat chance)"
    show(f"  {model['name']}@{model['version']}, {model['endpoint']}{warning}")
    for prediction in response["predictions"]:
        show(f"    {prediction['id']}: {describe_prediction(prediction)}")
