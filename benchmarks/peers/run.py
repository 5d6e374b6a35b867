"""Runs the peer that FOLDER/job.json names, writes its table and figure there, and logs them to MLflow.

Peers are grouped into modules by the libraries they need, so that none pays for another's imports.
"""

import json
import sys
import time
from importlib import import_module
from pathlib import Path

# A job as quick as this is run again, since a first call also pays for imports that libraries put off.
QUICK = 3

folder = Path(sys.argv[1])
job = json.loads((folder / "job.json").read_text())
# A peer from another environment borrows MLflow from the benchmark's.
sys.path.append(job["packages"])
module, name = job["script"].split(".")
peer, cores, mlflow = getattr(import_module(module), name), import_module("cores"), import_module("mlflow")
if job["draws"]:
    from matplotlib.figure import Figure

client = mlflow.MlflowClient(job["store"])
found = client.get_experiment_by_name("peers")
experiment = found.experiment_id if found else client.create_experiment("peers", (folder / "artifacts").as_uri())


def run() -> dict:
    start, cores.skipped = time.perf_counter(), 0.0
    answer = peer(**job["options"])
    computed, files = time.perf_counter() - start, [folder / "table.csv"]
    answer.table.to_csv(files[0])
    if job["draws"]:
        figure = Figure()
        answer.draw(figure.subplots())
        files.append(folder / "figure.png")
        figure.savefig(files[1])
    run_id = client.create_run(experiment, run_name=name).info.run_id
    metrics = {key: float(value) for key, value in answer.metrics.items()}
    client.log_batch(
        run_id,
        [mlflow.entities.Metric(key, value, 0, 0) for key, value in metrics.items()],
        [mlflow.entities.Param(key, str(value)) for key, value in job["options"].items()],
    )
    for path in files:
        client.log_artifact(run_id, str(path))
    client.set_terminated(run_id)
    spent, skipped = time.perf_counter() - start, cores.skipped
    times = {"spent": spent, "warm": spent + skipped, "table": computed + skipped, "correction": skipped}
    return times | {"extrapolated": skipped > 0, "metrics": metrics}


report = run()
if report["spent"] < QUICK:
    again = run()
    report = again | {"correction": report["correction"] - again["spent"]}
(folder / "report.json").write_text(json.dumps(report))
