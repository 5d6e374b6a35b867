"""The OpenAPI document, built from the same types that check requests."""

from functools import cache
from importlib.metadata import version
from typing import Any

from pydantic import TypeAdapter

from prognosig_contracts.card import ModelCard, ModelList
from prognosig_contracts.errors import Problem
from prognosig_contracts.files import MEDIA_TYPES
from prognosig_contracts.files.sources import FASTA_TYPES
from prognosig_contracts.predictions import PredictResponse, ProfileResponse
from prognosig_contracts.samples import PredictRequest, ProfileRequest
from prognosig_serving.bodies import JSON
from prognosig_serving.problems import PROBLEM_TYPE

_TYPES = (PredictRequest, ProfileRequest, PredictResponse, ProfileResponse, ModelCard, ModelList, Problem)
_EXAMPLE = {"samples": [{"id": "p1", "expression": {"AURKA": 9.1, "BCL2": 11.4}, "clinical": {"age": 61}}]}
_TEXT = {"type": "string"}
_MODEL = {"name": "model", "in": "path", "required": True, "schema": _TEXT, "description": "name, name@3 or name@alias"}
_MODELS = {"name": "models", "in": "query", "schema": _TEXT, "description": "Models, separated by commas."}
_GENES_IN = {
    "name": "genes_in",
    "in": "query",
    "schema": {"enum": ["rows", "columns"]},
    "description": "For a table that could be read either way.",
}


def _content(media_type: str, shape: type) -> dict[str, Any]:
    return {media_type: {"schema": {"$ref": f"#/components/schemas/{shape.__name__}"}}}


def _operation(summary: str, answer: type | None, *parameters: object, body: type | None = None) -> dict[str, Any]:
    success: dict[str, Any] = {"description": summary} | ({"content": _content(JSON, answer)} if answer else {})
    failure = {"description": "The cause and the remedy.", "content": _content(PROBLEM_TYPE, Problem)}
    operation = {"summary": summary, "parameters": parameters, "responses": {"200": success, "default": failure}}
    if body:
        content: dict[str, Any] = _content(JSON, body) | {media_type: {} for media_type in sorted(MEDIA_TYPES)}
        content[JSON]["example"] = _EXAMPLE
        content[FASTA_TYPES[0]] = {"schema": _TEXT | {"description": "Proteins, for a `secretome` model."}}
        operation["requestBody"] = {"required": True, "content": content}
    return {"post" if body else "get": operation}


@cache
def openapi_document() -> dict[str, Any]:
    _, schemas = TypeAdapter.json_schemas(
        [(shape, "validation", TypeAdapter(shape)) for shape in _TYPES], ref_template="#/components/schemas/{model}"
    )
    return {
        "openapi": "3.1.0",
        "info": {"title": "Prognosig", "version": version("prognosig"), "description": "For research use only."},
        "paths": {
            "/v1/models/{model}/predict": _operation(
                "Score samples", PredictResponse, _MODEL, _GENES_IN, body=PredictRequest
            ),
            "/v1/profile": _operation(
                "Score samples with several models", ProfileResponse, _MODELS, _GENES_IN, body=ProfileRequest
            ),
            "/v1/models": _operation("The registered models", ModelList),
            "/v1/models/{model}": _operation("A model's card", ModelCard, _MODEL),
            "/metrics": _operation("Prometheus metrics", None),
            "/livez": _operation("The process is running; needs no key", None),
            "/readyz": _operation("Start-up has finished; needs no key", None),
        },
        "security": [{}, {"key": []}],
        "components": {"schemas": schemas["$defs"], "securitySchemes": {"key": {"type": "http", "scheme": "bearer"}}},
    }
