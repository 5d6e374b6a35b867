"""The OpenAPI document, built from the same types that check requests, with examples from a model that is served."""

from collections.abc import Sequence
from functools import cache
from importlib.metadata import version
from typing import Any

import orjson
from pydantic import TypeAdapter

from prognosig_contracts.card import ModelCard, ModelList
from prognosig_contracts.errors import Problem
from prognosig_contracts.files import MEDIA_TYPES
from prognosig_contracts.files.sources import FASTA_TYPES
from prognosig_contracts.predictions import PredictResponse, ProfileResponse
from prognosig_contracts.samples import PredictRequest, ProfileRequest
from prognosig_registry.scoring.scorer import Scorer
from prognosig_registry.scoring.synthetic import synthetic_samples
from prognosig_serving.bodies import ARROW, JSON
from prognosig_serving.problems import PROBLEM_TYPE

_TYPES = (PredictRequest, ProfileRequest, PredictResponse, ProfileResponse, ModelCard, ModelList, Problem)
_TEXT = {"type": "string"}
_MODEL = {"name": "model", "in": "path", "required": True, "schema": _TEXT, "description": "name, name@3 or name@alias"}
_MODELS = {"name": "models", "in": "query", "schema": _TEXT, "description": "Models, separated by commas."}
_GENES_IN = {
    "name": "genes_in",
    "in": "query",
    "schema": {"enum": ["rows", "columns"]},
    "description": "For a table that could be read either way.",
}
_EXPLAIN = {"name": "explain", "in": "query", "schema": {"type": "boolean"}, "description": "Adds the driving genes."}


def _content(media_type: str, shape: type) -> dict[str, Any]:
    return {media_type: {"schema": {"$ref": f"#/components/schemas/{shape.__name__}"}}}


def _operation(
    summary: str, answer: type | None, *parameters: object, body: type | None = None, example: object = None
) -> dict[str, Any]:
    success: dict[str, Any] = {"description": summary} | ({"content": _content(JSON, answer)} if answer else {})
    if answer is PredictResponse:
        success["content"][ARROW] = {}
    failure = {"description": "The cause and the remedy.", "content": _content(PROBLEM_TYPE, Problem)}
    operation = {"summary": summary, "parameters": parameters, "responses": {"200": success, "default": failure}}
    if body:
        content: dict[str, Any] = _content(JSON, body) | {media_type: {} for media_type in sorted(MEDIA_TYPES)}
        content[JSON] |= {"example": example} if example else {}
        content[FASTA_TYPES[0]] = {"schema": _TEXT | {"description": "Proteins, for a `secretome` model."}}
        operation["requestBody"] = {"required": True, "content": content}
    return {"post" if body else "get": operation}


@cache
def _schemas() -> dict[str, Any]:
    _, schemas = TypeAdapter.json_schemas(
        [(shape, "validation", TypeAdapter(shape)) for shape in _TYPES], ref_template="#/components/schemas/{model}"
    )
    return schemas["$defs"]


def openapi_document(champions: Sequence[Scorer]) -> bytes:
    model, predict, profile = _MODEL, None, None
    if champions:
        bundle = min(champions, key=lambda one: (one.card.reads_proteins, len(one.genes))).bundle
        sample = bundle.cases[0].sample if bundle.cases else synthetic_samples(bundle, 1)[0]
        model = _MODEL | {"example": bundle.card.name}
        predict = {"samples": [sample.model_dump(exclude_defaults=True)]}
        profile = predict | {"models": [bundle.card.name]}
    document = {
        "openapi": "3.1.0",
        "info": {"title": "Prognosig", "version": version("prognosig"), "description": "For research use only."},
        "paths": {
            "/v1/models/{model}/predict": _operation(
                "Score samples", PredictResponse, model, _GENES_IN, _EXPLAIN, body=PredictRequest, example=predict
            ),
            "/v1/profile": _operation(
                "Score samples with several models",
                ProfileResponse,
                _MODELS,
                _GENES_IN,
                _EXPLAIN,
                body=ProfileRequest,
                example=profile,
            ),
            "/v1/models": _operation("The registered models", ModelList),
            "/v1/models/{model}": _operation("A model's card", ModelCard, model),
            "/metrics": _operation("Prometheus metrics", None),
            "/livez": _operation("The process is running; needs no key", None),
            "/readyz": _operation("Start-up has finished; needs no key", None),
        },
        "security": [{}, {"key": []}],
        "components": {"schemas": _schemas(), "securitySchemes": {"key": {"type": "http", "scheme": "bearer"}}},
    }
    return orjson.dumps(document)
