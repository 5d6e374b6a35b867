"""How kernels are compiled and spread over the cores."""

import hashlib
import os
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import cast

import numba
import numpy as np
from joblib import cpu_count
from numba.extending import is_jitted
from platformdirs import user_cache_path

from prognosig_contracts.tables import Floats, Ints
from prognosig_registry.store.location import Store


def kernel[Function: Callable[..., object]](function: Function) -> Function:
    """Compiles without the GIL, so that plain threads run folds and genes at once.

    Sums may be reordered, which lets them vectorise; NaN and infinity keep their meaning.
    """
    compiled = numba.njit(nogil=True, error_model="numpy", fastmath={"reassoc", "contract"})(function)
    # Numba reads this setting only now. Where it cannot write there, it tries beside the source.
    chosen = numba.config.CACHE_DIR
    numba.config.CACHE_DIR = str(Path(chosen or _cache_folder()) / _digest(function.__module__))
    with suppress(RuntimeError):  # With nowhere to write, it is compiled for each run.
        compiled.enable_caching()
    numba.config.CACHE_DIR = chosen
    return cast(Function, compiled)


@cache
def _cache_folder() -> Path:
    """A service account may have no home of its own."""
    own = user_cache_path("prognosig")
    nearest = next(folder for folder in (own, *own.parents) if os.path.exists(folder))  # noqa: PTH110 (may raise)
    return (own if nearest.is_dir() and os.access(nearest, os.W_OK) else Store.from_environment().home) / "kernels"


@cache
def _digest(name: str) -> str:
    """Of a module and those whose kernels it calls. Numba would not notice that a callee in another file changed."""
    module = sys.modules[name]
    called = {one.__module__ for one in vars(module).values() if is_jitted(one)} | {__name__}
    parts = [Path(module.__file__ or "").read_bytes(), *(_digest(one).encode() for one in sorted(called - {name}))]
    return hashlib.sha256(b"".join(parts)).hexdigest()[:16]


def in_blocks(work: Callable[[int, int], None], items: int, threads: int | None = None) -> None:
    """Calls `work(start, stop)` on one block of the items in each thread."""
    threads = max(1, min(threads or cpu_count(), items // 64))
    edges = np.linspace(0, items, threads + 1).astype(int).tolist()
    with ThreadPoolExecutor(threads) as pool:
        list(pool.map(lambda block: work(*block), pairwise(edges)))


@kernel
def dot(left: Floats, right: Floats) -> float:
    total = 0.0
    for i in range(len(left)):
        total += left[i] * right[i]
    return total


@kernel
def add_scaled(target: Floats, factor: float, source: Floats) -> None:
    for i in range(len(target)):
        target[i] += factor * source[i]


@kernel
def shuffle(order: Ints, state: int) -> int:
    """Shuffles in place and returns the next state. Numba's own generator would make threads' results differ."""
    for i in range(len(order) - 1, 0, -1):
        state = state * 48271 % 2147483647
        other = state % (i + 1)
        order[i], order[other] = order[other], order[i]
    return state
