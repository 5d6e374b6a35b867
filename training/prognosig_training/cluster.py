"""Running jobs on a Dask cluster, through joblib. Each large array is sent once, however many jobs read it."""

import hashlib
import io
import logging
import pickle
import warnings
import weakref
from collections.abc import Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager
from functools import cache
from importlib import import_module
from importlib.metadata import version
from pathlib import Path
from typing import Any

import cloudpickle
import numpy as np
from distributed import Client, KilledWorker
from distributed.comm import parse_address, parse_host_port
from joblib import Parallel, delayed, parallel_config
from joblib._dask import DaskDistributedBackend
from threadpoolctl import threadpool_limits

from prognosig_contracts.errors import InputError, PrognosigError, some

CONNECT_SECONDS, WORKER_SECONDS = 10, 120
_LARGE_BYTES = 1 << 16
_LIBRARIES = ("numpy", "scipy", "scikit-learn", "numba")


@contextmanager
def connected(address: str) -> Iterator[Cluster]:
    # Whatever stops the job is reported as one message.
    for name in ("distributed", "distributed.client"):
        logging.getLogger(name).setLevel(logging.CRITICAL)
    try:
        # Given no address, Dask would start a cluster of its own.
        parse_host_port(parse_address(address)[1])
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, TypeError, RuntimeError) as error:
        raise InputError(
            f"Cannot reach a Dask scheduler at '{address[:200]}': {str(error)[:200].rstrip('.')}. "
            "Give the address that `dask scheduler` printed, such as tcp://HOST:8786."
        ) from None
    with client:
        try:
            client.wait_for_workers(1, WORKER_SECONDS)
        except TimeoutError:
            raise InputError(f"The cluster has no worker. Start one with `dask worker {address}`.") from None
        yield Cluster(client)


class _Backend(DaskDistributedBackend):
    def effective_n_jobs(self, n_jobs: int) -> int:
        """With one thread left in the cluster, joblib would run the jobs here, where their arrays are not."""
        return 2


class Cluster:
    def __init__(self, client: Client) -> None:
        self._client = client
        self._sent: dict[int, Any] = {}

    def run(self, jobs: Sequence[Any]) -> Iterator[Any]:
        calls = [delayed(_run)(_release(), *self._packed(job)) for job in jobs]
        # Every job is submitted at once, so that workers that join later find some.
        options = {"batch_size": 1, "pre_dispatch": "all", "return_as": "generator"}
        outcomes = Parallel(backend=_Backend(client=self._client), **options)(calls)
        try:
            for outcome in outcomes:
                failed, result = outcome if isinstance(outcome, tuple) else (True, CancelledError())
                if failed:
                    raise result
                yield result
        except (KilledWorker, CancelledError, OSError) as error:
            raise PrognosigError(
                f"The cluster stopped working on the job ({type(error).__name__}), so nothing was registered. "
                "Check that its scheduler runs, and that each worker has Prognosig and enough memory."
            ) from None
        finally:
            with warnings.catch_warnings(action="ignore"):  # that the other jobs were cancelled
                outcomes.close()

    def _packed(self, job: Any) -> tuple[bytes, list[Any]]:
        """The job without its large arrays, and the cluster's copies of those."""
        copies: list[Any] = []

        def place_of(value: object) -> int | None:
            if not (isinstance(value, np.ndarray) and value.nbytes >= _LARGE_BYTES):
                return None
            copies.append(self._copy_of(value))
            return len(copies) - 1

        content = io.BytesIO()
        type("Packer", (cloudpickle.Pickler,), {"persistent_id": staticmethod(place_of)})(content).dump(job)
        return content.getvalue(), copies

    def _copy_of(self, array: np.ndarray) -> Any:
        if id(array) not in self._sent:
            # As a task, not scattered: the scheduler can then make it again, whichever workers die.
            with warnings.catch_warnings(action="ignore", category=UserWarning):
                self._sent[id(array)] = self._client.submit(np.copy, array, pure=False)
            weakref.finalize(array, self._sent.pop, id(array))
        return self._sent[id(array)]


def _run(release: dict[str, str], content: bytes, arrays: list[Any]) -> tuple[bool, Any]:
    """On a worker. An error is returned, because Dask would log a failed task's arguments."""
    try:
        if differing := [name for name, own in _release().items() if release.get(name) != own]:
            raise InputError(f"A worker has another release of {some(differing)}. Install the same on every machine.")
        unpacker = type("Unpacker", (pickle.Unpickler,), {"persistent_load": staticmethod(arrays.__getitem__)})
        function, arguments, keywords = unpacker(io.BytesIO(content)).load()
        # As in a local run, whose sums would otherwise be split differently. It is not undone: other jobs are running.
        threadpool_limits(1)
        with parallel_config("sequential"):
            return False, function(*arguments, **keywords)
    except Exception as error:
        return True, error


@cache
def _release() -> dict[str, str]:
    """What must be the same on every machine for the results to be."""
    folders = (Path(import_module(f"prognosig_{name}").__path__[0]) for name in ("contracts", "registry", "training"))
    sources = [path for folder in folders for path in sorted(folder.rglob("*.py"))]
    own = hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()
    return {"Prognosig": own} | {library: version(library) for library in _LIBRARIES}
