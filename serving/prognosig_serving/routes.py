"""What each route answers."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import orjson
from prometheus_client import CONTENT_TYPE_LATEST
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from prognosig_contracts.errors import InputError, UnknownModelError
from prognosig_contracts.files import Upload
from prognosig_contracts.files.sources import FASTA_TYPES
from prognosig_contracts.predictions import ProfileResponse
from prognosig_contracts.samples import MAX_PROFILE_MODELS, PredictRequest, ProfileRequest
from prognosig_contracts.tables import Matrix
from prognosig_registry.scoring.batches import from_samples
from prognosig_registry.scoring.scorer import Scorer
from prognosig_serving.bodies import JSON, parse_json, parse_table, read_body
from prognosig_serving.metrics import exposition
from prognosig_serving.openapi import openapi_document
from prognosig_serving.pool import ModelPool

# Below this size, handing the work to a thread would take longer than doing it.
_INLINE_BYTES = 32 << 10
# The work holds the GIL, so more threads would only slow each other and multiply the memory in use.
_large_bodies = ThreadPoolExecutor(2)
Result = TypeVar("Result")


async def _run(body: Upload, work: Callable[[], Result]) -> Result:
    inline = body.media_type == JSON and len(body.content) <= _INLINE_BYTES
    return work() if inline else await asyncio.get_running_loop().run_in_executor(_large_bodies, work)


def _json(content: bytes | str) -> Response:
    return Response(content, media_type=JSON)


class Routes:
    def __init__(self, pool: ModelPool) -> None:
        self._pool = pool

    def table(self) -> list[Route]:
        return [
            Route("/v1/models/{model}/predict", self.predict, methods=["POST"]),
            Route("/v1/profile", self.profile, methods=["POST"]),
            Route("/v1/models", self.models),
            Route("/v1/models/{model}", self.card),
            Route("/openapi.json", self.openapi),
            Route("/metrics", self.metrics),
        ]

    async def predict(self, request: Request) -> Response:
        scorer = await self._pool.get(request.path_params["model"])
        body = await read_body(request)

        def answer() -> bytes:
            parsed = parse_json(body.content, PredictRequest) if body.media_type == JSON else None
            batch = _batch(request, body, parsed, [scorer])
            return orjson.dumps(scorer.respond(batch, explain=_explain(request, parsed)))

        return _json(await _run(body, answer))

    async def profile(self, request: Request) -> Response:
        body = await read_body(request)
        parsed = await _run(body, lambda: parse_json(body.content, ProfileRequest)) if body.media_type == JSON else None
        in_query = [name.strip() for value in request.query_params.getlist("models") for name in value.split(",")]
        references = (parsed and parsed.models) or in_query
        if len(references) > MAX_PROFILE_MODELS:
            raise InputError(f"A profile takes at most {MAX_PROFILE_MODELS} models. Ask for fewer at a time.")
        scorers = [await self._pool.get(one) for one in dict.fromkeys(references)] or await self._pool.champions()
        if not references:
            fasta = body.media_type in FASTA_TYPES
            scorers = [one for one in scorers if one.card.reads_proteins == fasta] or scorers
        if not scorers:
            raise UnknownModelError("No model has a champion yet. Train one, or name versions in 'models'.")

        def answer() -> bytes:
            batch, explain = _batch(request, body, parsed, scorers), _explain(request, parsed)
            return orjson.dumps(ProfileResponse(results=[scorer.respond(batch, explain=explain) for scorer in scorers]))

        return _json(await _run(body, answer))

    async def models(self, request: Request) -> Response:
        return _json((await self._pool.catalog()).summary().model_dump_json())

    async def card(self, request: Request) -> Response:
        return _json((await self._pool.get(request.path_params["model"])).card.model_dump_json())

    async def openapi(self, request: Request) -> Response:
        return _json(orjson.dumps(openapi_document()))

    async def metrics(self, request: Request) -> Response:
        return Response(exposition(), media_type=CONTENT_TYPE_LATEST)


def _explain(request: Request, parsed: PredictRequest | None) -> bool:
    asked = request.query_params.get("explain", "false").lower() if request.scope["query_string"] else "false"
    if asked not in ("true", "false", "1", "0"):
        raise InputError("The query parameter explain must be 'true' or 'false'.")
    return asked in ("true", "1") or bool(parsed and parsed.explain)


def _batch(request: Request, body: Upload, parsed: PredictRequest | None, scorers: list[Scorer]) -> list[Matrix]:
    return from_samples(parsed.samples) if parsed else parse_table(body, scorers, request.query_params.get("genes_in"))
