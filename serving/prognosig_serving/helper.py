"""A process that reads large and compressed bodies for a worker.

There a parser cannot hold the worker's interpreter lock, and a file that lies about its size meets a limit on memory.
The pipe carries pickles between our own two processes; a request's body crosses it only as bytes.
"""

import faulthandler
import gc
import os
import pickle
import signal
import subprocess
import sys
import traceback
from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

from prognosig_contracts.errors import PrognosigError, TooLargeError

MAX_MEMORY_BYTES, MAX_SECONDS = 2 << 30, 120
Result = TypeVar("Result")


class HelperError(Exception):
    """A fault in the helper. Its text is where that happened, and holds nothing of the request."""


class Helper:
    """For one thread. It starts on first use, and ends when the worker's end of its pipe closes."""

    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None

    def call(self, function: Callable[..., Result], *arguments: object) -> Result:
        if self._process is None or self._process.poll() is not None:
            self._process = _start()
        process = self._process
        assert process.stdin
        assert process.stdout
        try:
            pickle.dump((function, arguments), process.stdin, pickle.HIGHEST_PROTOCOL)
            process.stdin.flush()
            outcome = pickle.load(process.stdout)
        except (EOFError, OSError, pickle.UnpicklingError):
            process.kill()
            with suppress(OSError):
                process.communicate()
            self._process = None
            raise TooLargeError(
                f"The body could not be read within {MAX_MEMORY_BYTES >> 20:,} MiB and {MAX_SECONDS} seconds. "
                "Send fewer samples at a time, or export the file again."
            ) from None
        try:
            if isinstance(outcome, Exception):
                raise outcome
            return outcome
        finally:
            # An error that this frame kept would make a cycle, and that would keep the body.
            del outcome


def _start() -> "subprocess.Popen[bytes]":
    # Arrow's own allocator and thread pools reserve address space, which would count against the limit.
    frugal = {"ARROW_DEFAULT_MEMORY_POOL": "system", "OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    code = f"import {__name__} as helper; helper.serve({MAX_MEMORY_BYTES}, {MAX_SECONDS})"
    return subprocess.Popen(
        [sys.executable, "-P", "-c", code],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        # A library's warning may quote a patient's values.
        stderr=subprocess.DEVNULL,
        env=os.environ | frugal | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
    )


def serve(memory: int, seconds: float) -> None:
    # While the worker drains, the upload under way must finish too.
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, signal.SIG_IGN)
    if sys.platform == "linux":
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        with suppress(ValueError):  # A lower limit already holds.
            resource.setrlimit(resource.RLIMIT_DATA, (memory, memory))
    jobs, replies = os.fdopen(0, "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    while jobs.peek(1):
        pickle.dump(_outcome(seconds, *pickle.load(jobs)), replies, pickle.HIGHEST_PROTOCOL)
        replies.flush()
        # Arrow's Parquet reader leaves a cycle that holds the whole body. Freezing keeps the next collection short.
        gc.collect()
        gc.freeze()


def _outcome(seconds: float, function: Callable[..., object], arguments: tuple[object, ...]) -> object:
    faulthandler.dump_traceback_later(seconds, exit=True)
    try:
        return function(*arguments)
    except PrognosigError as error:
        return error.with_traceback(None)
    except MemoryError:
        os._exit(1)
    except Exception as error:
        return HelperError(f"{type(error).__name__}\n{''.join(traceback.format_tb(error.__traceback__))}")
    finally:
        faulthandler.cancel_dump_traceback_later()
