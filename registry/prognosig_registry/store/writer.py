"""Importing MLflow takes longer than many a job. A command has a second process do it meanwhile, and write for it."""

import gc
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial, wraps
from importlib import import_module
from subprocess import TimeoutExpired

from prognosig_contracts import child
from prognosig_contracts.child import Child, ChildEndedError
from prognosig_contracts.errors import StoreError
from prognosig_registry.store.location import import_mlflow

_NEEDED = (
    "mlflow.store.tracking.sqlalchemy_store",
    "mlflow.store.model_registry.sqlalchemy_store",
    "prognosig_registry.store.publish",
    "onnxruntime",
)
_UNDO_SECONDS = 30
_writers: list[Child] = []


@contextmanager
def second_process() -> Iterator[None]:
    if "mlflow" in sys.modules:
        yield
        return
    _writers.append(Child(f"import {__name__} as writer; writer.serve()", {"OPENBLAS_NUM_THREADS": "1"}))
    try:
        yield
    finally:
        _writers.pop().kill()


def writes[**Arguments, Result](function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """It runs in the second process, if there is one."""

    @wraps(function)
    def routed(*arguments: Arguments.args, **keywords: Arguments.kwargs) -> Result:
        if not _writers:
            return function(*arguments, **keywords)
        try:
            return _writers[-1].call(partial(routed, *arguments, **keywords))
        except KeyboardInterrupt:
            # It undoes a half-made registration, as this process would have.
            _writers[-1].process.terminate()
            with suppress(TimeoutExpired):
                _writers[-1].process.wait(_UNDO_SECONDS)
            raise
        except ChildEndedError:
            raise StoreError(
                "The process that writes to the store was stopped, perhaps for lack of memory. "
                "See with `prognosig models list` whether the result is there, and if not, run the command again."
            ) from None

    return routed


def serve() -> None:
    # Ctrl-C reaches both processes, and a second interruption would cut the undoing short.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, _stop)
    gc.set_threshold(100_000)
    import_mlflow()
    for name in _NEEDED:
        # A remote store needs no SQL libraries, and mlflow-skinny has none.
        with suppress(ImportError):
            import_module(name)
    child.serve()


def _stop(number: int, frame: object) -> None:
    signal.signal(number, signal.SIG_IGN)
    raise KeyboardInterrupt
