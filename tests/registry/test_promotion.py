import getpass
import json
from functools import cache

import pytest

import prognosig
from prognosig import PrognosigError
from simulation import DRIVERS, SURVIVAL, fitted, patients, register, risk_model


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
