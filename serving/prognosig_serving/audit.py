"""The audit log: a file of JSON lines for each day, shared by the workers."""

import logging
import os
import queue
import threading
from datetime import UTC, datetime
from pathlib import Path

from prognosig_contracts.errors import InputError
from prognosig_registry.store.location import Store
from prognosig_serving.metrics import LOST_AUDIT_LINES

AUDIT_VARIABLE = "PROGNOSIG_AUDIT_FOLDER"
_MOST_WAITING, _CLOSE_SECONDS = 256, 5
logger = logging.getLogger("bentoml.prognosig")


def audit_folder(store: Store) -> Path:
    """Created if need be, and known to be writable."""
    folder = Path(os.environ.get(AUDIT_VARIABLE) or store.home / "audit").expanduser().absolute()
    try:
        _append(folder, b"")
    except OSError as error:
        raise InputError(f"Cannot write the audit log in {folder}: {error.strerror}. Set {AUDIT_VARIABLE}.") from None
    return folder


def _append(folder: Path, content: bytes) -> None:
    """One write to a file opened for appending, so that workers' lines do not mix."""
    folder.mkdir(parents=True, exist_ok=True, mode=0o700)
    with (folder / f"{datetime.now(UTC):%Y-%m-%d}.jsonl").open("ab") as file:
        file.write(content)


class AuditLog:
    """A thread does the writing, so that a slow or full disk stops no answer."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._waiting: queue.SimpleQueue[list[bytes]] = queue.SimpleQueue()
        self._thread = threading.Thread(target=self._write, daemon=True)
        self._thread.start()

    def add(self, lines: list[bytes]) -> None:
        if self._waiting.qsize() < _MOST_WAITING:
            self._waiting.put(lines)
        else:
            LOST_AUDIT_LINES.inc(len(lines))

    def close(self) -> None:
        self._waiting.put([])
        self._thread.join(_CLOSE_SECONDS)

    def _write(self) -> None:
        failing = False
        while lines := self._waiting.get():
            try:
                _append(self._folder, b"".join(lines))
                failing = False
            except OSError as error:
                LOST_AUDIT_LINES.inc(len(lines))
                if not failing:
                    logger.error("Audit lines are being lost: cannot write in %s: %s.", self._folder, error.strerror)
                failing = True
