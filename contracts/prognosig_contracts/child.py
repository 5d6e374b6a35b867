"""A second Python process that makes calls for this one. The pipe carries pickles between our own two processes."""

import os
import pickle
import subprocess
import sys
import traceback
from collections.abc import Callable, Mapping
from contextlib import suppress

from prognosig_contracts.errors import PrognosigError


class ChildError(Exception):
    """A fault in the child. Its text is where that happened, and holds none of the data."""


class ChildEndedError(Exception):
    pass


class Child:
    """For one thread. `code` ends by calling `serve`, so the child ends when this end of its pipe closes."""

    def __init__(self, code: str, environment: Mapping[str, str] | None = None) -> None:
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-c", code],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            # A library's warning may quote a patient's values.
            stderr=subprocess.DEVNULL,
            env={**os.environ, **(environment or {}), "PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
        )

    def call[Result](self, function: Callable[..., Result], *arguments: object) -> Result:
        process = self.process
        assert process.stdin
        assert process.stdout
        try:
            pickle.dump((function, arguments), process.stdin, pickle.HIGHEST_PROTOCOL)
            process.stdin.flush()
            outcome = pickle.load(process.stdout)
        except EOFError, OSError, pickle.UnpicklingError:
            self.kill()
            raise ChildEndedError from None
        try:
            if isinstance(outcome, Exception):
                raise outcome
            return outcome
        finally:
            # An error that this frame kept would make a cycle, and that would keep the arguments.
            del outcome

    def kill(self) -> None:
        self.process.kill()
        with suppress(OSError, ValueError):
            self.process.communicate()


def serve(before: Callable[[], object] = tuple, after: Callable[[], object] = tuple) -> None:
    """In the child. `before` and `after` go around each call."""
    jobs, replies = os.fdopen(0, "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    while jobs.peek(1):
        before()
        pickle.dump(_outcome(*pickle.load(jobs)), replies, pickle.HIGHEST_PROTOCOL)
        replies.flush()
        after()


def _outcome(function: Callable[..., object], arguments: tuple[object, ...]) -> object:
    try:
        return function(*arguments)
    except PrognosigError as error:
        return error.with_traceback(None)
    except MemoryError:
        os._exit(1)
    except Exception as error:
        return ChildError(f"{type(error).__name__}\n{''.join(traceback.format_tb(error.__traceback__))}")
