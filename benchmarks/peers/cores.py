"""A peer's work on all cores, and the account of the time that it would have taken on the work it left out."""

import multiprocessing
import os
import time
from collections.abc import Callable, Sequence
from typing import Any

from threadpoolctl import threadpool_limits

CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
skipped = 0.0


def on_all_cores(work: Callable[[Any], Any], jobs: Sequence[Any], seconds: float = 8) -> list[Any]:
    """The results of the jobs that start within `seconds`. The rest are charged at the mean of all but the first.

    Workers are forked, so they import nothing and copy no matrix.
    """
    global _work, skipped
    start = time.perf_counter()

    def _work(at: int) -> tuple[float, Any] | None:
        began = time.perf_counter()
        if at >= max(CORES, 2) and began - start > seconds:
            return None
        result = work(jobs[at])
        return time.perf_counter() - began, result

    with threadpool_limits(1), multiprocessing.get_context("fork").Pool(CORES) as pool:
        costs, results = zip(*filter(None, pool.map(_in_worker, range(len(jobs)), chunksize=1)), strict=True)
    if len(costs) < len(jobs):
        whole = (costs[0] + sum(costs[1:]) / (len(costs) - 1) * (len(jobs) - 1)) / CORES
        skipped += max(whole - (time.perf_counter() - start), 1e-9)
    return list(results)


def _in_worker(at: int) -> Any:
    return _work(at)
