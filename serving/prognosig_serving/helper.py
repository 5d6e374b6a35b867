"""A process that reads large and compressed bodies for a worker.

There a parser cannot hold the worker's interpreter lock, and a file that lies about its size meets a limit on memory.
"""

import faulthandler
import gc
import signal
import sys
from collections.abc import Callable
from contextlib import suppress

from prognosig_contracts import child
from prognosig_contracts.child import Child, ChildEndedError
from prognosig_contracts.errors import TooLargeError

MAX_MEMORY_BYTES, MAX_SECONDS = 2 << 30, 120
# Arrow's own allocator and thread pools reserve address space, which would count against the limit.
_FRUGAL = {"ARROW_DEFAULT_MEMORY_POOL": "system", "OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}


class Helper:
    """For one thread. It starts on first use."""

    def __init__(self) -> None:
        self._child: Child | None = None

    def call[Result](self, function: Callable[..., Result], *arguments: object) -> Result:
        if self._child is None or self._child.process.poll() is not None:
            self._child = Child(
                f"import {__name__} as helper; helper.serve({MAX_MEMORY_BYTES}, {MAX_SECONDS})", _FRUGAL
            )
        try:
            return self._child.call(function, *arguments)
        except ChildEndedError:
            raise TooLargeError(
                f"The body could not be read within {MAX_MEMORY_BYTES >> 20:,} MiB and {MAX_SECONDS} seconds. "
                "Send fewer samples at a time, or export the file again."
            ) from None


def serve(memory: int, seconds: float) -> None:
    # While the worker drains, the upload under way must finish too.
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, signal.SIG_IGN)
    if sys.platform == "linux":
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        with suppress(ValueError):  # A lower limit already holds.
            resource.setrlimit(resource.RLIMIT_DATA, (memory, memory))
    # The limit on time is for the reading, not for importing the readers.
    import prognosig_serving.parsing  # noqa: F401

    child.serve(lambda: faulthandler.dump_traceback_later(seconds, exit=True), _tidy)


def _tidy() -> None:
    faulthandler.cancel_dump_traceback_later()
    # Arrow's Parquet reader leaves a cycle that holds the whole body. Freezing keeps the next collection short.
    gc.collect()
    gc.freeze()
