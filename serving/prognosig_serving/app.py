"""The ASGI application: access, limits, routing, errors and records, in front of BentoML's own."""

import logging
import time
import traceback
from collections.abc import Sequence

from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import Match, Route
from starlette.types import ASGIApp, Receive, Scope, Send

from prognosig_contracts.child import ChildError
from prognosig_contracts.errors import PrognosigError
from prognosig_serving.access import check_access, key_names
from prognosig_serving.metrics import METRICS_ROUTE
from prognosig_serving.page.assets import OPEN_PATHS
from prognosig_serving.problems import HttpError, problem_response
from prognosig_serving.recorder import Recorder
from prognosig_serving.visits import MAX_REQUESTS, Capacity, Visit, busy

HEALTH_CHECKS = ("/livez", "/readyz")
logger = logging.getLogger("bentoml.prognosig")


class Application:
    """BentoML gets start-up, shutdown and the health checks, and nothing else.

    That keeps its routes that accept pickles and URLs out of reach, and spares each request its
    middleware, whose timeout timers are never cancelled and whose metrics label by raw path.
    """

    def __init__(
        self, routes: Sequence[Route], bento: ASGIApp, keys: Sequence[bytes], recorder: Recorder | None = None
    ) -> None:
        self._routes, self._bento, self._keys = routes, bento, key_names(keys)
        self._recorder, self._capacity = recorder or Recorder(), Capacity()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self._bento(scope, receive, send)
        if scope["type"] != "http":
            return await send({"type": "websocket.close"})
        if scope["path"] in HEALTH_CHECKS and scope["method"] in ("GET", "HEAD"):
            # These need no key, so BentoML is given nothing that the caller wrote.
            return await self._bento({**scope, "headers": [], "query_string": b""}, receive, send)
        started, capacity = time.perf_counter(), self._capacity
        visit = scope["visit"] = Visit(time.time())
        scope["capacity"] = capacity
        capacity.requests += 1
        try:
            response = await self._answer(scope, receive, visit)
            visit.status = response.status_code
            await response(scope, receive, send)
        finally:
            capacity.requests -= 1
            capacity.bytes -= visit.reserved
            visit.seconds = time.perf_counter() - started
            self._recorder.add(visit)

    async def _answer(self, scope: Scope, receive: Receive, visit: Visit) -> Response:
        try:
            if not (self._keys and scope["path"] in OPEN_PATHS):
                visit.key = check_access(scope, self._keys)
            route = self._route(scope)
            visit.route = route.path
            if route.path == METRICS_ROUTE:
                self._recorder.flush()
            elif self._capacity.requests > MAX_REQUESTS:
                raise busy(f"{MAX_REQUESTS} requests")
            return await route.endpoint(Request(scope, receive))
        except PrognosigError as error:
            return _refusal(visit, error)
        except ClientDisconnect:
            return _refusal(visit, HttpError(400, "disconnected", "The body was cut short. Send it again."))
        except Exception as error:
            # Where it happened, but not the message, which may quote a patient's values.
            where = error if isinstance(error, ChildError) else "".join(traceback.format_tb(error.__traceback__))
            logger.error("%s in %s\n%s", type(error).__name__, visit.route, where)
            message = "Prognosig failed; its log says where. Please report it."
            return _refusal(visit, HttpError(500, "internal_error", message))

    def _route(self, scope: Scope) -> Route:
        for route in self._routes:
            match, found = route.matches(scope)
            if match is Match.FULL:
                scope.update(found)
                return route
            if match is Match.PARTIAL:
                allowed = ", ".join(sorted(route.methods or ()))
                raise HttpError(405, "method_not_allowed", f"{route.path} takes {allowed}.", {"Allow": allowed})
        if scope["path"] in HEALTH_CHECKS:
            raise HttpError(405, "method_not_allowed", "A health check takes GET, HEAD.", {"Allow": "GET, HEAD"})
        raise HttpError(404, "not_found", "There is no such route. /openapi.json lists them.")


def _refusal(visit: Visit, error: PrognosigError) -> Response:
    visit.cause = error.code
    return problem_response(error)
