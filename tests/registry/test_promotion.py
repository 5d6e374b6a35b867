import getpass
import json
import os
from dataclasses import replace
from functools import cache

import pytest
from mlflow import MlflowClient

import prognosig
from prognosig import Model, PrognosigError
from simulation import DRIVERS, SURVIVAL, fitted, grade_model, patients, register, risk_model


@cache
def weak_model():
    return fitted("cox", *patients(), **SURVIVAL, genes=["ZNF2"], covariates="age")


def aliases(name):
    return next(one.aliases for one in prognosig.models() if one.name == name)


def test_rollbacks_undo_promotions_in_turn(registered, cli):
    for _ in range(3):
        register(registered, risk_model(), "turns")
    for version in (2, 3, 2):
        prognosig.promote(f"turns@{version}", reason=f"trying {version}")
    assert [prognosig.rollback("turns").version for _ in range(3)] == [3, 2, 1]
    assert aliases("turns") == {"champion": 1, "challenger": 3}
    status, _, message = cli("models", "rollback", "turns")
    assert (status, "none to undo" in message) == (2, True)
    records = json.loads(cli("models", "history", "turns", "--json")[1])
    assert [(one["action"], one["version"], one["replaced"]) for one in records[2:4]] == [
        ("promote", 2, 3),
        ("rollback", 3, 2),
    ]
    assert (records[0]["by"], records[0]["reason"]) == (getpass.getuser(), "trying 2")


def test_an_interrupted_promotion_or_rollback_can_be_repeated(registered, monkeypatch):
    for _ in range(3):
        register(registered, risk_model(), "shaky")

    def fail(*_):
        raise ConnectionError

    def second_try(step, reference):
        with monkeypatch.context() as patch:
            patch.setattr(MlflowClient, "set_registered_model_alias", fail)
            with pytest.raises(PrognosigError, match="failed"):
                step(reference)
        return step(reference).version

    assert [second_try(prognosig.promote, f"shaky@{version}") for version in (2, 3)] == [2, 3]
    assert [second_try(prognosig.rollback, "shaky") for _ in range(2)] == [2, 1]


def test_a_clearly_worse_challenger_needs_force(registered, cli):
    for model in (risk_model(), weak_model()):
        register(registered, model, "guarded")
    with pytest.raises(PrognosigError, match="clearly worse on cross-validation"):
        prognosig.promote("guarded")
    assert aliases("guarded") == {"champion": 1, "challenger": 2}
    status, _, message = cli("models", "promote", "guarded", "--force", "--reason", "cheaper")
    assert (status, "against the champion's" in message, aliases("guarded")) == (0, True, {"champion": 2})


def test_versions_of_different_cohorts_are_compared_only_on_a_common_validation(registered):
    for model in (weak_model(), fitted("cox", *patients(seed=2), **SURVIVAL, genes=DRIVERS)):
        register(registered, model, "apart")
    prognosig.promote("apart")
    prognosig.rollback("apart")
    expression, clinical = patients(seed=3)
    for version in (1, 2):
        prognosig.validate(f"apart@{version}", expression=expression, clinical=clinical, cohort="York")
    prognosig.promote("apart")
    assert [[result.cohort for result in one.compared] for one in prognosig.history("apart")] == [[], [], ["York"]]


CHANGES = {
    "endpoint": (risk_model, {"endpoint": "relapse"}, "predicts 'relapse', and the champion 'overall survival'"),
    "labels": (grade_model, {"labels": ["1", "2", "III"]}, "only one of them has 3, III"),
    "competing": (risk_model, {"competing": "other_death"}, "gives cumulative incidence, and the champion overall"),
}


@pytest.mark.parametrize("name", CHANGES)
def test_a_challenger_that_answers_another_question_needs_force(registered, name):
    make, change, message = CHANGES[name]
    other = Model(replace(make().bundle, card=make().card.model_copy(update=change)))
    other.files = {}
    for model in (make(), other):
        register(registered, model, name)
    with pytest.raises(PrognosigError, match=message):
        prognosig.promote(name)
    assert prognosig.promote(name, force=True, reason="the clients know").version == 2


def test_an_account_without_a_name_can_promote(registered, monkeypatch):
    for _ in range(2):
        register(registered, risk_model(), "nameless")
    monkeypatch.setattr(getpass, "getuser", lambda: {}["uid not found"])
    prognosig.promote("nameless")
    assert prognosig.history("nameless")[0].by == f"user {os.getuid()}"
