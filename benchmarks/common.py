"""What the benchmarks share."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from prognosig_contracts.tables import Flags, Floats
from prognosig_contracts.telemetry import disable_telemetry

ROOT = Path(__file__).parents[1]
DATA = Path(os.environ.get("PROGNOSIG_SHARED", ROOT.parent / "shared")) / "data"

disable_telemetry()
os.environ["MLFLOW_LOGGING_LEVEL"] = "ERROR"
# A benchmark never touches the user's own store.
_home = tempfile.TemporaryDirectory()
SCRATCH = Path(_home.name)
os.environ["PROGNOSIG_HOME"] = _home.name
os.environ.pop("MLFLOW_TRACKING_URI", None)


def simulated_cohort(patients: int, genes: int, seed: int = 1) -> tuple[Floats, Floats, Flags]:
    """Correlated log-scale genes, days of follow-up with ties, and about 60% events."""
    random = np.random.default_rng(seed)
    programmes = random.normal(size=(patients, 10))
    expression = 8 + programmes @ random.normal(0, 0.3, (10, genes)) + random.normal(size=(patients, genes))
    to_event = random.exponential(1500 * np.exp(-0.6 * programmes[:, 0]))
    to_censoring = random.exponential(2200, patients)
    return expression, np.ceil(np.minimum(to_event, to_censoring)), to_event <= to_censoring


def cohort(name: str) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Expression and clinical data, indexed alike by sample."""
    expression = pd.read_parquet(DATA / name / "expression.parquet").set_index("sample")
    clinical = pd.read_csv(DATA / name / "clinical.csv", dtype={"sample": str}).set_index("sample")
    return expression, clinical.loc[expression.index]


def median_seconds[Result](work: Callable[[], Result], repeats: int = 5) -> tuple[float, Result]:
    """After one run that is not timed, which compiles and warms the caches."""
    result, seconds = work(), []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        seconds.append(time.perf_counter() - start)
    return float(np.median(seconds)), result


def timed(*arguments: object, python: str = sys.executable) -> tuple[float, float, str]:
    """Seconds, peak memory in GB, and the output. A parent of its own gives the process's own peak."""
    parent = (
        "import resource, subprocess, sys; code = subprocess.run(sys.argv[1:]).returncode;"
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss); sys.exit(code not in (0, 3))"
    )
    start = time.perf_counter()
    done = subprocess.run(
        [sys.executable, "-c", parent, python, *map(str, arguments)], check=True, capture_output=True, text=True
    )
    *output, peak = done.stdout.split()
    return time.perf_counter() - start, int(peak) / 1e6, " ".join(output)


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    print(f"\n| {' | '.join(header)} |\n|{'---|' * len(header)}")
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)
