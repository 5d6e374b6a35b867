"""A worker's memory under a paced mix of requests, promotions and refusals: `soak.py [SECONDS] [REQUESTS_A_SECOND]`."""

import io
import itertools
import json
import sys
import time
from collections import Counter

import httpx
import numpy as np
import pandas as pd
import psutil

import prognosig
from common import print_table, simulated_cohort
from prognosig_serving.background import running

PROMOTION_SECONDS, PERIODS = 5, 10
# Between the mean of the first and of the second half of what follows the warm-up.
MOST_GROWTH_MIB = 3
JSON, PREDICT = "application/json", "/v1/models/cox/predict"


def trained() -> pd.DataFrame:
    x, days, event = simulated_cohort(200, 20)
    genes = [f"probe_{number}" for number in range(20)]
    expression = pd.DataFrame(x.round(4), [f"patient-{number}" for number in range(200)], genes)
    clinical = pd.DataFrame({"days": days, "event": event.astype(int)}, expression.index)
    options = {"time": "days", "event": "event", "set": {"repeats": 1, "random_panels": 0}}
    for panel in (genes, genes[:15]):
        prognosig.train("cox", name="cox", expression=expression, clinical=clinical, genes=panel, **options)
    prognosig.promote("cox@1", force=True, reason="a soak")
    return expression


def request(number: int, records: list[dict[str, float]], tables: list[bytes]) -> tuple[str, str, bytes, int]:
    """Paths, sample ids and gene names are new each time, so that a cache or label that keeps them would grow."""
    values = records[number % len(records)] | ({f"other_{number}": 1} if number % 10 == 0 else {})
    body = json.dumps({"samples": [{"id": f"p{number}", "expression": values}]}).encode()
    rare = {
        1: ("/v1/profile?explain=true", JSON, body, 200),
        2: (PREDICT, JSON, body[:-9], 400),
        3: (f"/no-route-{number}", JSON, body, 404),
        4: (f"/v1/models/no-model-{number}/predict", JSON, body, 404),
        5: (PREDICT, JSON, b'{"samples": [{"expression": {}}]}', 200),
        6: (PREDICT, "text/csv", tables[0], 200),
        7: (PREDICT, "application/x-parquet", tables[1], 200),
        8: (PREDICT, "application/vnd.apache.arrow.file", tables[2], 200),
        9: (PREDICT, "text/csv", tables[0][:-1] + b"x\n", 422),
    }
    return rare.get(number % 200, (PREDICT, JSON, body, 200))


def soak(seconds: float, rate: float) -> None:
    expression = trained()
    expression.reset_index(names="sample").to_feather(arrow := io.BytesIO())
    records = expression.to_dict("records")
    tables = [expression.to_csv().encode(), expression.to_parquet(), arrow.getvalue()]
    rows, memory, done = [], [], Counter[str]()
    with running(["prognosig", "serve"]) as url, httpx.Client(base_url=url, trust_env=False, timeout=60) as client:
        processes, started = psutil.Process().children, time.monotonic()
        for number in itertools.count():
            time.sleep(max(0, started + number / rate - time.monotonic()))
            path, media_type, body, status = request(number, records, tables)
            answer = client.post(path, content=body, headers={"Content-Type": media_type})
            assert answer.status_code == status, answer.text
            elapsed = time.monotonic() - started
            if elapsed > (done["swaps"] + 1) * PROMOTION_SECONDS:
                prognosig.promote(f"cox@{2 - done['swaps'] % 2}", force=True, reason="a soak")
                client.get("/metrics").raise_for_status()
                done["swaps"] += 1
            if elapsed > (len(rows) + 1) * seconds / PERIODS:
                service = processes(recursive=True)
                memory.append(sum(one.memory_info().rss for one in service) / 2**20)
                files = sum(one.num_fds() for one in service)
                rows.append([f"{elapsed:.0f}", f"{number + 1:,}", done["swaps"], f"{memory[-1]:.1f}", files])
                if len(rows) == PERIODS:
                    break
    print_table(["Seconds", "Requests", "Promotions", "Memory of all processes, MiB", "Open files"], rows)
    early, late = np.array_split(memory[2:], 2)
    assert late.mean() - early.mean() < MOST_GROWTH_MIB, "memory grew"


if __name__ == "__main__":
    given = [float(one) for one in sys.argv[1:]]
    soak(*given, *[600, 80][len(given) :])
