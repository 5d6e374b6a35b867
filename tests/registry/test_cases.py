from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import prognosig
from prognosig_contracts.errors import BundleError
from prognosig_registry.bundle import read_bundle
from prognosig_registry.scoring import cases
from prognosig_registry.scoring.synthetic import synthetic_samples
from simulated_layers import MIRNAS, layers
from simulated_proteins import proteins
from simulation import DRIVERS, SURVIVAL, cell_model, fitted, grade_model, patients, risk_model

LOGGED, CLINICAL = patients(80)


def cox(expression, genes=DRIVERS):
    return lambda: fitted("cox", expression, CLINICAL, **SURVIVAL, genes=genes, set={"random_panels": 0})


MODELS = {
    "covariates": risk_model,
    "labels": grade_model,
    "cells": cell_model,
    "counts": cox((2**LOGGED).round()),
    "linear": cox(2**LOGGED / 7),
    "ranks": lambda: fitted("coxnet", LOGGED, CLINICAL, **SURVIVAL, set={"transform": "rank", "random_panels": 0}),
    "layers": cox([(2**one).round() for one in layers(80)[:2]], [*DRIVERS[:3], *MIRNAS[:2]]),
    "proteins": lambda: fitted("secretome", proteins()[["sequence"]], proteins()[["secreted"]], label="secreted"),
    "z-scores": cox((LOGGED - LOGGED.mean()) / LOGGED.std()),
}


@pytest.mark.parametrize("kind", MODELS)
def test_every_kind_of_model_gets_cases_that_differ_and_pass(kind, tmp_path):
    cases.with_cases(MODELS[kind]().bundle).write(tmp_path)
    bundle = read_bundle(tmp_path)
    assert len({str(case.expected) for case in bundle.cases}) == cases.CASES
    assert cases.tested_scorer(bundle).bundle is bundle


def test_no_case_is_near_a_training_patient():
    training = patients()[0]
    for case in cases.with_cases(risk_model().bundle).cases:
        sent = case.sample.expression
        assert np.abs(training[list(sent)] - list(sent.values())).max(axis=1).min() > 0.5


@pytest.mark.parametrize("kind", ["risk", "cell"])
def test_format_1_has_no_cases_and_passes(kind):
    bundle = read_bundle(Path(__file__).with_name("formats") / "1" / kind)
    assert cases.tested_scorer(bundle).bundle.cases == []


def test_a_model_that_answers_otherwise_or_cannot_run_fails():
    bundle = cases.with_cases(risk_model().bundle)
    profile = bundle.scoring.profile
    moved = profile.model_copy(update={"centre": [one + 0.001 for one in profile.centre]})
    with pytest.raises(BundleError, match="fails its self-test: 'risk_score'"):
        cases.tested_scorer(replace(bundle, scoring=bundle.scoring.model_copy(update={"profile": moved})))
    with pytest.raises(BundleError, match="do not fit together"):
        cases.tested_scorer(replace(bundle, learner=grade_model().bundle.learner, cases=[]))


def test_an_adapted_model_gets_cases_on_its_own_scale(registered):
    prognosig.adapt("risk", reference=patients(60, seed=3)[0] * 0.5 + 9, name="risk-elsewhere", same_case_mix=True)
    adapted = prognosig.load("risk-elsewhere").bundle
    assert len(adapted.cases) == cases.CASES
    assert adapted.cases != prognosig.load("risk").bundle.cases
    cases.tested_scorer(adapted)


@pytest.mark.parametrize("name", ["age", "size_mm"])
def test_made_up_clinical_values_are_those_of_a_usual_patient(name):
    drawn = [one.clinical[name] for one in synthetic_samples(risk_model().bundle, 40)]
    lower, upper = patients()[1][name].quantile([0.3, 0.7])
    assert lower < np.median(drawn) < upper
