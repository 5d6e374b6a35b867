"""Trains in a child process that is killed after each stage in turn, then prints what each left in the store."""

import json
import os
import signal
import sys

import mlflow
from mlflow.store.db import utils

import prognosig
from prognosig_registry.store.location import Store
from prognosig_training import job
from simulation import DRIVERS, SURVIVAL, patients

CALLS = ["create_run", "log_batch", "log_artifacts", "set_terminated", "create_registered_model"]
CALLS += ["log_text", "set_registered_model_alias", "create_model_version"]
STAGES = [
    (job, "assemble"),
    (job, "export"),
    (utils, "_initialize_tables"),
    *((mlflow.MlflowClient, one) for one in CALLS),
]


def train(name):
    expression, clinical = patients(100)
    settings = {"repeats": 1, "random_panels": 0}
    prognosig.train(
        "cox", name=name, expression=expression, clinical=clinical, **SURVIVAL, genes=DRIVERS[:3], set=settings
    )


def in_child(name, owner=None):
    if child := os.fork():
        return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    if owner:
        stage = getattr(owner, name)
        setattr(owner, name, lambda *given, **named: (stage(*given, **named), os.kill(os.getpid(), signal.SIGKILL)))
    train(name.strip("_"))
    sys.stderr.flush()
    os._exit(0)


def scores(name):
    return prognosig.load(f"{name}@1").predict(patients(2, seed=1)[0])["status"].tolist()


if __name__ == "__main__":
    statuses, answers = [], {}
    for owner, name in STAGES:
        statuses.append(in_child(name, owner))
        if Store.from_environment().database.exists():
            answers |= {one.name: scores(one.name) for one in prognosig.models()}
    statuses.append(in_child("unharmed"))
    print(json.dumps({"statuses": statuses, "answers": answers}))
