"""Each kind of model over HTTP, beside the stock MLflow and BentoML servers, with one worker each. Needs wrk.

Arguments choose among the kinds. The peers' models hold the same weights, and their answers must agree.
"""

import io
import json
import os
import re
import subprocess
import sys
import time
import urllib.request
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import psutil
import pyarrow as pa

from common import SCRATCH, print_table
from peers.pyfunc_models import save_peer
from prognosig_contracts.files.sources import FASTA_TYPES
from prognosig_serving.background import direct, running
from served_models import KINDS, Served
from simulated_proteins import as_fasta

# A round is repeated for longer if it saw too few answers.
SECONDS, CONNECTIONS, ROUNDS = (1, 4, 16), 8, 4
JSON, ARROW = "application/json", "application/vnd.apache.arrow.stream"
FIGURES = "^(risk_score|probability_(?!kind))"
PEERS = {
    "mlflow": (
        ["mlflow", "models", "serve", "--env-manager", "local", "--workers", "1", "-m"],
        "/ping",
        "/invocations",
    ),
    "bentoml": (["bentoml", "serve", "plain_bento:Plain", "--working-dir"], "/readyz", "/predict"),
}


@dataclass(frozen=True)
class Request:
    body: bytes
    media_type: str = JSON
    accept: str = JSON


def load(url: str, request: Request) -> tuple[float, float, float]:
    """Requests a second, and the median and 99th percentile in milliseconds."""
    (SCRATCH / "body").write_bytes(request.body)
    script = SCRATCH / "post.lua"
    script.write_text(
        f'wrk.method = "POST"\nwrk.headers["Content-Type"] = "{request.media_type}"\n'
        f'wrk.headers["Accept"] = "{request.accept}"\nwrk.body = io.open("{SCRATCH / "body"}", "rb"):read("*a")\n'
        'function done(_, latency) print("latency", latency:percentile(50), latency:percentile(99)) end\n'
    )
    for seconds in SECONDS:
        command = ["wrk", "-t1", f"-c{CONNECTIONS}", f"-d{seconds}s", "--timeout", "30s", "-s", str(script), url]
        report = subprocess.run(command, check=True, capture_output=True, text=True).stdout
        assert "Non-2xx" not in report, report
        # This waits for the requests that wrk left behind.
        post(url, request)
        [(rate, median, tail)] = re.findall(r"Requests/sec:\s+(\S+).*latency\s+(\d+)\s+(\d+)", report, re.DOTALL)
        if float(rate) * seconds >= 2 * CONNECTIONS:
            break
    # The requests under way at the end are not counted, which would understate a slow server.
    return (
        max(float(rate), min(CONNECTIONS * 1e6 / int(median), float(rate) + CONNECTIONS / seconds)),
        int(median) / 1e3,
        int(tail) / 1e3,
    )


def in_turns(targets: list[tuple[str, Request]]) -> list[tuple[float, float, float]]:
    """Each one's best round. Other work on the host can only slow a round, and taking turns spreads that evenly."""
    return [max(own) for own in zip(*([load(*one) for one in targets] for _ in range(ROUNDS)), strict=True)]


def post(url: str, request: Request) -> bytes:
    headers = {"Content-Type": request.media_type, "Accept": request.accept}
    with direct.open(urllib.request.Request(url, request.body, headers)) as response:
        return response.read()


def figures(url: str, request: Request) -> np.ndarray:
    """The risk score or the probabilities of each sample."""
    if request.accept == ARROW:
        return pa.ipc.open_stream(post(url, request)).read_pandas().filter(regex=FIGURES).to_numpy()
    answers = json.loads(post(url, request))["predictions"]
    if isinstance(answers[0], dict):
        answers = [
            [one["risk_score"]] if "risk_score" in one else list(one["probabilities"].values()) for one in answers
        ]
    return np.array(answers).reshape(len(answers), -1)


@contextmanager
def server(arguments: list[str], ready_path: str) -> Iterator[tuple[str, float]]:
    """Its address, and the seconds until it was ready."""
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    settings = {"PEER_MODEL": str(SCRATCH / "peer"), "BENTOML_HOME": str(SCRATCH / "bento"), "PATH": path}
    before, start = set(psutil.Process().children(recursive=True)), time.perf_counter()
    with running([*arguments, "--host", "127.0.0.1"], os.environ | settings, ready_path) as url:
        seconds, started = time.perf_counter() - start, set(psutil.Process().children(recursive=True)) - before
        yield url, seconds
    # MLflow's launcher leaves its server running.
    for process in psutil.wait_procs(started, timeout=0)[1]:
        process.kill()


def peer_server(name: str) -> Any:
    arguments, ready_path, _ = PEERS[name]
    return server(
        [*arguments, str(SCRATCH / "peer" if name == "mlflow" else Path(__file__).parent / "peers")], ready_path
    )


def megabytes(url: str) -> float:
    """The most that a server's processes have held, added up."""
    [top] = [one for one in psutil.Process().children() if url.rpartition(":")[2] in one.cmdline()]
    statuses = (Path(f"/proc/{one.pid}/status").read_text() for one in (top, *top.children(recursive=True)))
    return sum(int(peak) for status in statuses for peak in re.findall(r"VmHWM:\s+(\d+)", status)) / 1024


def our_requests(table: pd.DataFrame, *, arrow: bool) -> Iterator[tuple[str, Request]]:
    if "sequence" in table:
        yield "FASTA", Request(as_fasta(table["sequence"]).encode(), FASTA_TYPES[0])
        return
    samples = [{"id": name, "expression": values} for name, values in table.to_dict("index").items()]
    yield "JSON", Request(json.dumps({"samples": samples}).encode())
    if arrow:
        columns = pa.Table.from_pandas(
            table.reset_index(names="sample"), preserve_index=False
        ).replace_schema_metadata()
        with pa.ipc.new_stream(body := io.BytesIO(), columns.schema) as stream:
            stream.write_table(columns)
        yield "Arrow, answered as JSON", Request(body.getvalue(), ARROW)
        yield "Arrow both ways", Request(body.getvalue(), ARROW, ARROW)


def rows(kind: str, served: Served) -> Iterator[list[str]]:
    save_peer(served.peer, SCRATCH / "peer")
    with ExitStack() as stack:
        peers = {stack.enter_context(peer_server(name))[0]: route for name, (_, _, route) in PEERS.items()}
        url, _ = stack.enter_context(server(["prognosig", "serve"], "/readyz"))
        for title, table in served.requests.items():
            theirs = Request(json.dumps({"dataframe_records": table.to_dict("records")}).encode())
            ours = dict(our_requests(table, arrow=len(table) >= 100))
            targets = [(address + route, theirs) for address, route in peers.items()]
            targets += [(f"{url}/v1/models/{served.model.card.name}@latest/predict", one) for one in ours.values()]
            expected = served.model.predict(table).filter(regex=FIGURES).to_numpy()
            for target in targets:
                np.testing.assert_allclose(figures(*target), expected, atol=1e-5)
            (first, *_), (second, *_), *results = in_turns(targets)
            for form, (rate, median, tail) in zip(ours, results, strict=True):
                rates = [f"{one:,.{int(one < 10)}f}" for one in (first, second, rate)]
                ratio = f"{rate / max(first, second):.1f}x"
                yield [f"{kind}: {title}, {form}", *rates, ratio, f"{median:.1f}, {tail:.1f} ms"]
        yield [f"{kind}: peak memory, MB", *(f"{megabytes(one):,.0f}" for one in (*peers, url)), "", ""]


def empty_route(served: Served) -> Iterator[list[str]]:
    """An ASGI function that reads the body and answers `{}`, on the same uvicorn and in place of all of ours."""
    [(_, request)] = our_requests(next(iter(served.requests.values())), arrow=False)
    arguments = ["uvicorn", "empty_route:app", "--app-dir", str(Path(__file__).parent / "peers"), "--no-access-log"]
    with (
        server([*arguments, "--lifespan", "off"], "/") as (bare, _),
        server(["prognosig", "serve"], "/readyz") as (url, _),
    ):
        route = f"{url}/v1/models/{served.model.card.name}/predict"
        (empty, *_), (ours, *_) = in_turns([(bare, request), (route, request)])
    yield [f"{empty:,.0f}", f"{ours:,.0f}", f"{ours / empty:.0%}"]


if __name__ == "__main__":
    chosen = {kind: make() for kind, make in KINDS.items() if kind in (sys.argv[1:] or KINDS)}
    header = ["Requests a second", "MLflow", "BentoML", "Prognosig", "Ratio to the faster", "Median, 99th percentile"]
    print_table(header, (row for kind, served in chosen.items() for row in rows(kind, served)))
    if "Cox" in chosen:
        print_table(["An empty route", "Prognosig, one sample", "Share"], empty_route(chosen["Cox"]))
