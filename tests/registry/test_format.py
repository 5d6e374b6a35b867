"""The bundles under `formats/` were written by the release that introduced each format. They never change."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

from prognosig import Model, PrognosigError
from prognosig_contracts.files import read_expression
from prognosig_registry.bundle import FORMAT_VERSION, read_bundle
from prognosig_training.validation.fingerprints import Fingerprints
from simulation import patients

FORMATS = Path(__file__).with_name("formats")


def flattened(value):
    if isinstance(value, dict | list):
        items = value.items() if isinstance(value, dict) else enumerate(value)
        return {(key, *path): leaf for key, item in items for path, leaf in flattened(item).items()}
    return {(): value}


def test_every_format_has_stored_bundles():
    assert sorted(int(folder.name) for folder in FORMATS.iterdir()) == list(range(1, FORMAT_VERSION + 1))


@pytest.mark.parametrize(
    "folder", sorted(FORMATS.glob("*/*")), ids=lambda folder: f"{folder.parent.name}-{folder.name}"
)
def test_a_stored_bundle_still_gives_its_answers(folder):
    expected = flattened(json.loads((folder / "answers.json").read_text()))
    answers = flattened(Model(read_bundle(folder)).respond(folder / "samples.csv")["predictions"])
    assert {path: answers[path] for path in expected} == pytest.approx(expected, abs=1e-9)


def test_stored_fingerprints_still_recognise_their_samples():
    stored = Fingerprints.model_validate_json((FORMATS / "2/risk/fingerprints.json").read_bytes())
    known, new = patients()[0][:2], patients(2, seed=1)[0]
    samples = read_expression(pd.concat([known, new]).set_axis(["renamed", "other", known.index[0], "stranger"]))
    assert stored.recognises(samples, samples.samples).tolist() == [True, True, True, False]


def test_a_newer_format_asks_for_an_upgrade(tmp_path):
    shutil.copytree(FORMATS / "1/risk", tmp_path, dirs_exist_ok=True)
    (tmp_path / "manifest.json").write_text(json.dumps({"format_version": FORMAT_VERSION + 1}))
    with pytest.raises(PrognosigError, match="Upgrade Prognosig"):
        read_bundle(tmp_path)
