"""Runs a job of Prognosig's and its peer in `peers/`, compares their answers, and prints a row for each size."""

import argparse
import gc
import json
import os
import sys
import sysconfig
import time
import traceback
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

import prognosig
from common import SCRATCH, print_table, timed

Options = Mapping[str, Any]


@dataclass(frozen=True)
class Inputs:
    """`options` go to both sides. `for_peer` has what Prognosig finds by itself, such as its built-in panels."""

    size: str
    options: Options
    for_peer: Options = field(default_factory=dict)


@dataclass(frozen=True)
class Case:
    """`script` is a module and function in `peers/`. `inputs` takes the scale.

    `check` takes our answer, the peer's table and its metrics. It asserts that they agree, and says how well.
    """

    name: str
    peer: str
    script: str
    inputs: Callable[[int], Inputs]
    check: Callable[[Any, pd.DataFrame, Mapping[str, float]], str]
    scales: Sequence[int] = (1, 10)
    # The variable that names the peer's Python, if it needs another environment.
    python: str | None = None


@dataclass(frozen=True)
class Ours:
    """The ways to run one job. `table` stops before anything is drawn, written or logged."""

    command: Sequence[object]
    call: Callable[[], Any]
    table: Callable[[], Any] | None = None
    forget: Callable[[], object] = lambda: None

    def seconds(self, work: Callable[[], Any]) -> tuple[float, Any]:
        self.forget()
        # Otherwise a job may pay for sweeping up after the benchmark's earlier ones.
        gc.collect()
        start = time.perf_counter()
        answer = work()
        return time.perf_counter() - start, answer


def flags(options: Options) -> list[object]:
    pairs = [(f"--{key.replace('_', '-')}", value) for key, value in options.items() if key != "set"]
    pairs += [("--set", f"{key}={value}") for key, value in options.get("set", {}).items()]
    return [part for pair in pairs for part in pair]


def run_peer(case: Case, inputs: Inputs, *, draws: bool) -> tuple[dict[str, Any], pd.DataFrame]:
    folder = SCRATCH / "peer"
    folder.mkdir(exist_ok=True)
    options = {**inputs.options, **inputs.for_peer}
    options |= options.pop("set", {})
    job = {"script": case.script, "options": options, "store": prognosig.tracking_uri(), "draws": draws}
    (folder / "job.json").write_text(json.dumps(job | {"packages": sysconfig.get_path("purelib")}, default=str))
    python = os.environ[case.python] if case.python else sys.executable
    seconds, peak, _ = timed("-W", "ignore", Path(__file__).parent / "peers/run.py", folder, python=python)
    report = json.loads((folder / "report.json").read_text())
    report |= {"process": seconds + report["correction"], "peak": peak}
    return report, pd.read_csv(folder / "table.csv", index_col=0, keep_default_na=False, na_values="")


def measured(case: Case, scale: int, job: Callable[[str, Options], Ours]) -> Iterator[str]:
    """The cells of a row. The check comes last, so that the times outlive its failure."""
    inputs = case.inputs(scale)
    yield from (inputs.size, case.peer)
    ours = job(case.name, inputs.options)
    if scale == case.scales[0]:
        # This imports, compiles the kernels and creates the store.
        ours.call()
    warm, answer = ours.seconds(ours.call)
    _, (command, peak, _) = ours.seconds(lambda: timed("-m", "prognosig", *ours.command))
    theirs, table = run_peer(case, inputs, draws=ours.table is not None)

    def pair(peer: float, own: float) -> str:
        mark = "~" * theirs["extrapolated"]
        return f"{mark}{_rounded(peer)} / {_rounded(own)} s, {mark}{peer / own:.{1 + (peer < own)}f}x"

    yield from (pair(theirs["process"], command), pair(theirs["warm"], warm))
    if ours.table:
        yield pair(theirs["table"], ours.seconds(ours.table)[0])
    yield f"{theirs['peak']:.2f} / {peak:.2f} GB"
    yield case.check(answer, table, theirs["metrics"])


def _rounded(seconds: float) -> str:
    return f"{seconds:.2g}" if seconds < 10 else f"{seconds:,.0f}"


def main(title: str, cases: Sequence[Case], job: Callable[[str, Options], Ours], timings: Sequence[str]) -> None:
    parser = argparse.ArgumentParser(description=sys.modules["__main__"].__doc__)
    parser.add_argument("names", nargs="*", help=f"of {', '.join(case.name for case in cases)}; by default all")
    parser.add_argument("--usual", action="store_true", help="skip the larger size")
    arguments, failed = parser.parse_args(), []
    if unknown := set(arguments.names) - {case.name for case in cases}:
        parser.error(f"there is no row for {', '.join(sorted(unknown))}")
    header = [f"{title} (peer / Prognosig)", "Size", "Peer", *timings, "Peak memory", "Agreement"]

    def row(case: Case, scale: int) -> list[str]:
        cells = [f"`{case.name}`"]
        try:
            for cell in measured(case, scale, job):
                cells.append(cell)
        except Exception as error:
            print(traceback.format_exc(), getattr(error, "stderr", ""), file=sys.stderr)
            failed.append(case.name)
        return cells + ["**failed**"] * (len(header) - len(cells))

    chosen = [case for case in cases if case.name in (arguments.names or [case.name])]
    print_table(
        header, (row(case, scale) for case in chosen for scale in case.scales[: 1 if arguments.usual else None])
    )
    if failed:
        sys.exit(f"Failed: {', '.join(dict.fromkeys(failed))}")
