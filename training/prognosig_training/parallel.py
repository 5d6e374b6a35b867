"""Where independent jobs run: in this machine's threads, or on a Dask cluster."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

from prognosig_contracts.errors import InputError
from prognosig_training.progress import Progress

if TYPE_CHECKING:
    from prognosig_training.cluster import Cluster

_cluster: ContextVar[Cluster | None] = ContextVar("cluster", default=None)


@contextmanager
def scheduled_on(address: str | None) -> Iterator[None]:
    """Within it, jobs go to the cluster whose scheduler is at `address`, if there is one."""
    if address is None:
        yield
        return
    if not find_spec("distributed"):
        raise InputError("--scheduler needs Dask. Install it with `pip install '.[cluster]'` in Prognosig's folder.")
    from prognosig_training.cluster import connected

    with connected(address) as cluster:
        token = _cluster.set(cluster)
        try:
            yield
        finally:
            _cluster.reset(token)


def in_parallel(jobs: Sequence[Any], progress: Progress, description: str) -> list[Any]:
    """The results of joblib's `delayed` calls, in order. No job may change its arguments, which they share."""
    from joblib import Parallel
    from threadpoolctl import threadpool_limits

    if cluster := _cluster.get():
        return list(progress.track(cluster.run(jobs), len(jobs), description))
    # The kernels release the GIL, so threads fill the cores without copying the matrix.
    with threadpool_limits(1):
        results = Parallel(n_jobs=-1, backend="threading", return_as="generator")(jobs)
        return list(progress.track(results, len(jobs), description))
