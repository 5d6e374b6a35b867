"""Runs inside the image: serves an exported model and compares its answers with those made outside."""

import importlib.util
import json
import os
import secrets
import urllib.request
from pathlib import Path

from prognosig_serving.background import direct, running

MODELS, KEY = Path(__file__).parent, secrets.token_hex(16)

assert os.getuid() != 0, "the image runs as root"
assert not importlib.util.find_spec("sklearn"), "the image holds training libraries"
with running(["prognosig", "serve", "--models", str(MODELS)], os.environ | {"PROGNOSIG_API_KEYS": KEY}) as url:
    headers = {"Content-Type": "text/csv", "Authorization": f"Bearer {KEY}"}
    body = (MODELS / "new_patients.csv").read_bytes()
    with direct.open(urllib.request.Request(f"{url}/v1/models/risk/predict", body, headers)) as response:
        answers = json.load(response)["predictions"]
assert answers == json.loads((MODELS / "expected.json").read_text())["predictions"]
print(f"The image gave the expected answers; the first is {answers[0]['risk_group']} risk.")
