"""The BentoML service, `prognosig_serving.service:Prognosig`."""

import asyncio
import gc
import logging
import os
import sys
from contextlib import ExitStack
from typing import Any

import bentoml
from bentoml._internal.utils.analytics.usage_stats import do_not_track

from prognosig_contracts.addresses import LOOPBACK
from prognosig_contracts.telemetry import disable_telemetry
from prognosig_registry.store.location import Store
from prognosig_serving.access import configured_keys
from prognosig_serving.app import Application
from prognosig_serving.audit import AuditLog, audit_folder
from prognosig_serving.launch import WORKERS_VARIABLE
from prognosig_serving.pool import ModelPool
from prognosig_serving.recorder import Recorder
from prognosig_serving.routes import Routes
from prognosig_serving.sources import configured_source
from prognosig_serving.supervisor import supervise_privately

# How long start-up waits for the registry before it goes on with what was last served.
_START_SECONDS = 30
# For those who run `bentoml serve` themselves: BentoML loads this module before it reports anything,
# but has by then read its setting, and would keep that answer.
disable_telemetry()
do_not_track.cache_clear()
supervise_privately()
_store = Store.from_environment()
_pool = ModelPool(configured_source(_store))
_at_shutdown = ExitStack()


class FrontedService(bentoml.Service[Any]):
    def to_asgi(self, is_main: bool = True) -> Any:
        # With any handler in reach, uvicorn prepares a log line for each request, only for it to be dropped.
        access_log = logging.getLogger("uvicorn.access")
        access_log.handlers, access_log.propagate = [], False
        recorder = Recorder(AuditLog(audit_folder(_store)))
        _at_shutdown.callback(recorder.close)
        return Application(Routes(_pool).table(), super().to_asgi(is_main=False), configured_keys(), recorder)


@bentoml.service(
    name="prognosig",
    service_class=FrontedService,
    workers=int(os.environ.get(WORKERS_VARIABLE, "1")),
    http={"host": LOOPBACK},
    metrics={"enabled": False},
    logging={"access": {"enabled": False}},
)
class Prognosig:
    @bentoml.on_startup
    async def load_models(self) -> None:
        await _pool.catalog(_START_SECONDS)
        await _pool.champions()
        _at_shutdown.callback(asyncio.create_task(_pool.follow()).cancel)
        # One sample needs the interpreter lock several times, and a thread with an upload keeps it this long each time.
        sys.setswitchinterval(0.0005)
        # Otherwise each full collection walks every imported module, and a request waits for it.
        gc.freeze()
        # A large answer is thousands of small objects, none in a cycle.
        gc.set_threshold(50_000)

    @bentoml.on_shutdown
    async def stop(self) -> None:
        _at_shutdown.close()
