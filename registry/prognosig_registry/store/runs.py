"""MLflow runs: of a model, an analysis or a validation."""

import math
import re
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING

from prognosig_contracts.evidence import Evidence
from prognosig_registry.store.location import EXPERIMENT, Store
from prognosig_registry.store.writer import writes

if TYPE_CHECKING:
    from mlflow import MlflowClient
    from mlflow.entities import RunInfo


@writes
def log_run(
    store: Store,
    name: str,
    *,
    metrics: Mapping[str, float],
    parameters: Mapping[str, object],
    tags: Mapping[str, str],
    files: Mapping[str, bytes],
    started: datetime | None = None,
) -> str:
    """Logs a finished run that registers no model, and returns its id."""
    with store.errors():
        client = store.client()
        with store.lock(), open_run(store, client, name, started) as run, staged(files) as folder:
            log_values(client, run.run_id, metrics, parameters, tags)
            client.log_artifacts(run.run_id, str(folder))
            client.set_terminated(run.run_id)
    return run.run_id


@contextmanager
def open_run(store: Store, client: MlflowClient, name: str, started: datetime | None) -> Iterator[RunInfo]:
    """The caller ends the run. An error or an interruption marks it as failed."""
    start_time = int(started.timestamp() * 1000) if started else None
    run = client.create_run(_experiment(store, client), start_time=start_time, run_name=name).info
    try:
        yield run
    except BaseException:
        quietly(client.set_terminated, run.run_id, "FAILED")
        raise


def _experiment(store: Store, client: MlflowClient) -> str:
    experiment = client.get_experiment_by_name(EXPERIMENT)
    if experiment is None:
        tags = {"mlflow.experimentKind": "custom_model_development"}
        return client.create_experiment(EXPERIMENT, store.artifact_root, tags)
    if experiment.lifecycle_stage == "deleted":
        client.restore_experiment(experiment.experiment_id)
    return experiment.experiment_id


def evidence_metrics(evidence: Evidence) -> dict[str, float]:
    figures: dict[str, float] = {"samples": evidence.samples}
    for name, estimate in evidence.metrics.items():
        figures |= {name: estimate.value, f"{name}_lower": estimate.lower, f"{name}_upper": estimate.upper}
    figures |= {f"{name}_in_sample": value for name, value in evidence.in_sample.items()}
    figures |= {f"{name}_p": test.p_value for name, test in evidence.tests.items()}
    for one in evidence.yardsticks:
        if one.estimate and one.difference:
            name = one.name if one.kind == "signature" else one.kind
            figures |= {f"yardstick.{name}": one.estimate.value, f"yardstick.{name}.lead": one.difference.value}
    return figures


def log_values(
    client: MlflowClient,
    run_id: str,
    metrics: Mapping[str, float],
    parameters: Mapping[str, object],
    tags: Mapping[str, str],
) -> None:
    from mlflow.entities import Metric, Param, RunTag

    now = int(time.time() * 1000)
    named = {re.sub(r"[^\w.-]+", "_", name)[:250]: value for name, value in metrics.items() if math.isfinite(value)}
    client.log_batch(
        run_id,
        metrics=[Metric(name, float(value), now, 0) for name, value in named.items()],
        params=[Param(name, str(value)[:6000]) for name, value in parameters.items()],
        tags=[RunTag(name, value) for name, value in tags.items()],
    )


@contextmanager
def staged(files: Mapping[str, bytes]) -> Iterator[Path]:
    """A temporary folder that holds the files."""
    with tempfile.TemporaryDirectory() as scratch:
        for name, content in files.items():
            (Path(scratch) / name).write_bytes(content)
        yield Path(scratch)


def quietly(step: Callable[..., object], *arguments: object) -> None:
    """Cleaning up must not hide the error that made it necessary."""
    with suppress(Exception):
        step(*arguments)
