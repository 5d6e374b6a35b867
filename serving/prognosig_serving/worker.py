"""What one worker process holds. The supervisor never imports this, which shortens start-up."""

import asyncio
import gc
import logging
import sys
from contextlib import ExitStack

from starlette.types import ASGIApp

from prognosig_registry.store.location import Store
from prognosig_serving.access import configured_keys
from prognosig_serving.app import Application
from prognosig_serving.audit import AuditLog, audit_folder
from prognosig_serving.pool import ModelPool
from prognosig_serving.recorder import Recorder
from prognosig_serving.routes import Routes
from prognosig_serving.sources import configured_source

# How long start-up waits for the registry before it goes on with what was last served.
_START_SECONDS = 30


class Worker:
    def __init__(self) -> None:
        self._store = Store.from_environment()
        self._pool, self._at_shutdown = ModelPool(configured_source(self._store)), ExitStack()

    def in_front_of(self, bentoml_application: ASGIApp) -> Application:
        # With any handler in reach, uvicorn prepares a log line for each request, only for it to be dropped.
        access_log = logging.getLogger("uvicorn.access")
        access_log.handlers, access_log.propagate = [], False
        recorder = Recorder(AuditLog(audit_folder(self._store)))
        self._at_shutdown.callback(recorder.close)
        return Application(Routes(self._pool).table(), bentoml_application, configured_keys(), recorder)

    async def start(self) -> None:
        await self._pool.catalog(_START_SECONDS)
        await self._pool.champions()
        self._at_shutdown.callback(asyncio.create_task(self._pool.follow()).cancel)
        # One sample needs the interpreter lock several times, and a thread with an upload keeps it this long each time.
        sys.setswitchinterval(0.0005)
        # Otherwise each full collection walks every imported module, and a request waits for it.
        gc.freeze()

    def stop(self) -> None:
        self._at_shutdown.close()
