"""The BentoML service, `prognosig_serving.service:Prognosig`."""

import gc
import os
from functools import cache
from typing import TYPE_CHECKING, Any

import bentoml
from bentoml._internal.utils.analytics.usage_stats import do_not_track

from prognosig_contracts.addresses import LOOPBACK
from prognosig_contracts.telemetry import disable_telemetry
from prognosig_serving import WORKERS_VARIABLE
from prognosig_serving.supervisor import supervise_privately

if TYPE_CHECKING:
    from prognosig_serving.worker import Worker

# For those who run `bentoml serve` themselves: BentoML loads this module before it reports anything,
# but has by then read its setting, and would keep that answer.
disable_telemetry()
do_not_track.cache_clear()
supervise_privately()
# Imports, and large answers, make many objects and few cycles.
gc.set_threshold(50_000)


@cache
def _worker() -> Worker:
    from prognosig_serving.worker import Worker

    return Worker()


class FrontedService(bentoml.Service[Any]):
    def to_asgi(self, is_main: bool = True) -> Any:
        return _worker().in_front_of(super().to_asgi(is_main=False))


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
        await _worker().start()

    @bentoml.on_shutdown
    async def stop(self) -> None:
        _worker().stop()
