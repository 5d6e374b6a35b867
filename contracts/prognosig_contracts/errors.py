"""Faults that the user can put right. Each message names the cause and the remedy."""

from collections.abc import Iterable
from difflib import get_close_matches
from itertools import islice

from pydantic import BaseModel, ValidationError


class Problem(BaseModel):
    """An RFC 9457 problem document."""

    type: str = "about:blank"
    title: str
    status: int
    detail: str
    code: str


class PrognosigError(Exception):
    """Shown as one message: exit status 2 on the command line, `status` over HTTP."""

    status = 400
    code = "bad_request"


class InputError(PrognosigError):
    status = 422
    code = "bad_input"


class TooLargeError(InputError):
    status = 413
    code = "too_large"


class UnknownModelError(PrognosigError):
    status = 404
    code = "unknown_model"


class BundleError(PrognosigError):
    status = 503
    code = "bad_bundle"


class StoreError(PrognosigError):
    status = 503
    code = "store_unavailable"


def some(names: Iterable[object], limit: int = 5) -> str:
    """The first few names, for a message."""
    listed = list(names)
    shown = ", ".join(str(name)[:80] for name in listed[:limit])
    return shown if len(listed) <= limit else f"{shown} and {len(listed) - limit:,} more"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def suggest(name: str, choices: Iterable[str]) -> str:
    """A sentence that offers the nearest choice, or else lists them."""
    listed = list(choices)
    if nearest := get_close_matches(name[:80], listed, n=1):
        return f"Did you mean '{nearest[0]}'?"
    return f"Choose from: {some(listed, 20)}."


def explain(error: ValidationError) -> str:
    """Pydantic's findings on one line, without the values, which may be a patient's."""
    findings = []
    for finding in islice(error.errors(include_input=False, include_url=False), 3):
        place = ".".join(str(part)[:80] for part in finding["loc"])
        message = finding["msg"].removeprefix("Value error, ")
        findings.append(f"{place}: {message}" if place else message)
    return "; ".join(findings)
