import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

import prognosig

pytestmark = pytest.mark.slow


def test_a_kill_at_any_stage_leaves_a_whole_version_or_none(store):
    here = Path(__file__).parent
    path = os.pathsep.join([str(here.parent), *sys.path])
    done = subprocess.run(
        [sys.executable, here / "killed_training.py"],
        env=os.environ | {"PYTHONPATH": path},
        stdout=subprocess.PIPE,
        check=True,
    )
    left = json.loads(done.stdout)
    assert left["statuses"] == [-9] * 11 + [0]
    made = ["create_model_version", "log_text", "set_registered_model_alias"]
    assert left["answers"] == {name: ["ok", "ok"] for name in made}
    assert {one.name: one.aliases for one in prognosig.models()} == {
        name: {"champion": 1} for name in [*made, "unharmed"]
    }
    versions = store.client().search_model_versions()
    assert len(versions) == len(list(store.home.glob("artifacts/*/artifacts/model/registered_model_meta"))) == 4
