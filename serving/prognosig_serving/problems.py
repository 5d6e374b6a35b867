"""Errors as RFC 9457 problem documents."""

import re
from collections.abc import Mapping
from http import HTTPStatus

from starlette.responses import Response

from prognosig_contracts.errors import Problem, PrognosigError

PROBLEM_TYPE = "application/problem+json"


class HttpError(PrognosigError):
    def __init__(self, status: int, code: str, message: str, headers: Mapping[str, str] | None = None) -> None:
        super().__init__(message)
        self.status, self.code, self.headers = status, code, headers


def problem_response(error: PrognosigError) -> Response:
    detail = re.sub("^the ", "The ", str(error))
    problem = Problem(title=HTTPStatus(error.status).phrase, status=error.status, detail=detail, code=error.code)
    headers = error.headers if isinstance(error, HttpError) else None
    return Response(problem.model_dump_json(), error.status, headers, PROBLEM_TYPE)
