"""The routes that the page calls. They change with the page, so they are not part of the API under /v1."""

import asyncio
from collections.abc import Sequence

import orjson
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from prognosig_contracts.errors import InputError
from prognosig_contracts.samples import MAX_PROFILE_MODELS
from prognosig_registry.scoring.scorer import Scorer
from prognosig_serving import lanes
from prognosig_serving.bodies import FORM, JSON, read_body
from prognosig_serving.page.assets import asset_routes
from prognosig_serving.page.example import example_file
from prognosig_serving.page.forms import parse_form
from prognosig_serving.page.views import about, result, unit_of
from prognosig_serving.parsing import Needs, parse_table
from prognosig_serving.pool import ModelPool
from prognosig_serving.visits import answered

_PRIVATE = {"Cache-Control": "no-store", "X-Content-Type-Options": "nosniff"}
# A table of cells is read for these columns too, so that one of them can tell the tumours apart.
_TUMOUR_NAMES = ["tumour_id", "tumor_id", "sample", "sample_id", "patient", "patient_id", "donor", "donor_id"]


class PageRoutes:
    def __init__(self, pool: ModelPool) -> None:
        self._pool = pool

    def table(self) -> list[Route]:
        return [
            Route("/app/answers", self.answers, methods=["POST"]),
            Route("/app/example", self.example_answers),
            Route("/app/models/{model}", self.model),
            Route("/app/models/{model}/example", self.example),
            *asset_routes(),
        ]

    async def answers(self, request: Request) -> Response:
        scorers = await self._chosen(request)
        body = await read_body(request, accepted=[FORM])
        content_type, genes_in = request.headers["content-type"], request.query_params.get("genes_in")
        parsed = await lanes.parse(parse_form, body, content_type, _needs(scorers), genes_in, _has_cells(scorers))

        def work() -> bytes:
            scored = {one: list(one.score(parsed.batch, explain=True)) for one in scorers}
            request.scope["visit"].answers = [answered(one.card, parts) for one, parts in scored.items()]
            return orjson.dumps([result(one, parsed.batch, parts) for one, parts in scored.items()])

        return _private(await lanes.score(work, body, parsed, len(scorers)))

    async def example_answers(self, request: Request) -> Response:
        """Each model scores its own example. Made-up samples stay out of the drift metrics."""
        scorers = await self._chosen(request)

        def work() -> bytes:
            batches = {one: parse_table(example_file(one.bundle), _needs([one]), "columns").batch for one in scorers}
            return orjson.dumps([result(one, own, list(one.score(own, explain=True))) for one, own in batches.items()])

        return _private(await asyncio.to_thread(work))

    async def model(self, request: Request) -> Response:
        return _private(orjson.dumps(about((await self._pool.get(request.path_params["model"])).card)))

    async def example(self, request: Request) -> Response:
        file = await asyncio.to_thread(example_file, (await self._pool.get(request.path_params["model"])).bundle)
        return _private(file.content, file.media_type)

    async def _chosen(self, request: Request) -> list[Scorer]:
        references = dict.fromkeys(request.query_params.getlist("model"))
        if not 0 < len(references) <= MAX_PROFILE_MODELS:
            raise InputError(f"Choose from 1 to {MAX_PROFILE_MODELS} models, each as a query parameter 'model'.")
        return [await self._pool.get(one) for one in references]


def _has_cells(scorers: Sequence[Scorer]) -> bool:
    return any(unit_of(one.card) == "cell" for one in scorers)


def _needs(scorers: Sequence[Scorer]) -> list[Needs]:
    needs = [Needs(one.genes, one.annotations, one.card.reads_proteins) for one in scorers]
    return [*needs, Needs([], _TUMOUR_NAMES, proteins=False)] if _has_cells(scorers) else needs


def _private(content: bytes, media_type: str = JSON) -> Response:
    return Response(content, headers=_PRIVATE, media_type=media_type)
