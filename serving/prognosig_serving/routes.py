"""What each route answers."""

import asyncio
import re
from collections.abc import Callable

import orjson
from prometheus_client import CONTENT_TYPE_LATEST
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from prognosig_contracts.errors import InputError, UnknownModelError
from prognosig_contracts.files import Upload
from prognosig_contracts.files.sources import FASTA_TYPES
from prognosig_contracts.samples import MAX_PROFILE_MODELS, PredictRequest, ProfileRequest
from prognosig_registry.scoring.scored import Scored
from prognosig_registry.scoring.scorer import Scorer
from prognosig_registry.scoring.tabular import as_arrow
from prognosig_serving import lanes
from prognosig_serving.bodies import ARROW, JSON, read_body
from prognosig_serving.metrics import METRICS_ROUTE, exposition
from prognosig_serving.openapi import openapi_document
from prognosig_serving.page.routes import PageRoutes
from prognosig_serving.parsing import Needs, Parsed, parse_json, parse_table
from prognosig_serving.pool import ModelPool
from prognosig_serving.together import Together
from prognosig_serving.visits import answered

_WEIGHT = re.compile(r";\s*q=([01](?:\.[0-9]*)?)")


def _json(content: bytes | str) -> Response:
    return Response(content, media_type=JSON)


class Routes:
    def __init__(self, pool: ModelPool) -> None:
        self._pool, self._together = pool, Together()

    def table(self) -> list[Route]:
        return [
            Route("/v1/models/{model}/predict", self.predict, methods=["POST"]),
            Route("/v1/profile", self.profile, methods=["POST"]),
            Route("/v1/models", self.models),
            Route("/v1/models/{model}", self.card),
            Route("/openapi.json", self.openapi),
            Route(METRICS_ROUTE, self.metrics),
            *PageRoutes(self._pool).table(),
        ]

    async def predict(self, request: Request) -> Response:
        scorer = await self._pool.get(request.path_params["model"])
        body = await read_body(request)
        parsed = await lanes.parse(parse_json, body, PredictRequest) if body.media_type == JSON else None
        if _wants_arrow(request):
            [answer] = await _answers(request, body, parsed, [scorer], _arrow_stream)
            return Response(answer, media_type=ARROW)
        if parsed and lanes.is_brief(body, parsed):
            response, record = await self._together.respond(
                scorer, parsed.batch[0], _explain(request) or parsed.explain
            )
            request.scope["visit"].answers = [record]
            return _json(orjson.dumps(response))
        [answer] = await _answers(request, body, parsed, [scorer], _json_response)
        return _json(answer)

    async def profile(self, request: Request) -> Response:
        body = await read_body(request)
        parsed = await lanes.parse(parse_json, body, ProfileRequest) if body.media_type == JSON else None
        in_query = [name.strip() for value in request.query_params.getlist("models") for name in value.split(",")]
        references = (parsed and parsed.models) or in_query
        if len(references) > MAX_PROFILE_MODELS:
            raise InputError(f"A profile takes at most {MAX_PROFILE_MODELS} models. Ask for fewer at a time.")
        scorers = [await self._pool.get(one) for one in dict.fromkeys(references)] or await self._pool.champions()
        if not references:
            fasta = body.media_type in FASTA_TYPES
            scorers = [one for one in scorers if one.card.reads_proteins == fasta] or scorers
        if not scorers:
            raise UnknownModelError("No model has a champion that loads. Train one, or name versions in 'models'.")
        return _json(b'{"results":[%b]}' % b",".join(await _answers(request, body, parsed, scorers, _json_response)))

    async def models(self, request: Request) -> Response:
        return _json((await self._pool.catalog()).summary().model_dump_json())

    async def card(self, request: Request) -> Response:
        return _json((await self._pool.get(request.path_params["model"])).card.model_dump_json())

    async def openapi(self, request: Request) -> Response:
        return _json(await asyncio.to_thread(openapi_document, await self._pool.champions()))

    async def metrics(self, request: Request) -> Response:
        pool = self._pool
        content = await asyncio.to_thread(exposition, store_up=not pool.outage, rejected=pool.rejected_champions)
        return Response(content, media_type=CONTENT_TYPE_LATEST)


async def _answers(
    request: Request,
    body: Upload,
    parsed: Parsed | None,
    scorers: list[Scorer],
    render: Callable[[Scorer, list[Scored]], bytes],
) -> list[bytes]:
    """Each model's response. A table is read only now, because only the models' own genes are kept of it."""
    explain = _explain(request)
    if parsed is None:
        needs = [Needs(one.genes, one.annotations, one.card.reads_proteins) for one in scorers]
        genes_in = request.query_params.get("genes_in") if request.scope["query_string"] else None
        parsed = await lanes.parse(parse_table, body, needs, genes_in)

    def work() -> list[bytes]:
        scored = [(one, list(one.score(parsed.batch, explain=explain or parsed.explain))) for one in scorers]
        request.scope["visit"].answers = [answered(one.card, parts) for one, parts in scored]
        return [render(*one) for one in scored]

    return await lanes.score(work, body, parsed, len(scorers))


def _json_response(scorer: Scorer, parts: list[Scored]) -> bytes:
    return orjson.dumps(scorer.response(parts))


def _arrow_stream(scorer: Scorer, parts: list[Scored]) -> bytes:
    import pyarrow as pa

    batches, sink = [as_arrow(scorer, part) for part in parts], pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, batches[0].schema) as stream:
        for batch in batches:
            stream.write_batch(batch)
    return sink.getvalue().to_pybytes()


def _wants_arrow(request: Request) -> bool:
    """Only when it is the client's first choice: the heaviest type, or the first of several as heavy."""
    accepted = b",".join(value for name, value in request.scope["headers"] if name == b"accept").lower()
    if ARROW.encode() not in accepted:
        return False
    weights = {
        one.partition(";")[0].strip(): float(weight[1]) if (weight := _WEIGHT.search(one)) else 1.0
        for one in accepted.decode("latin-1").split(",")
    }
    return max(weights, key=weights.__getitem__) == ARROW and weights[ARROW] > 0


def _explain(request: Request) -> bool:
    if not request.scope["query_string"]:
        return False
    asked = request.query_params.get("explain", "false").lower()
    if asked not in ("true", "false", "1", "0"):
        raise InputError("The query parameter explain must be 'true' or 'false'.")
    return asked in ("true", "1")
