"""Who may call the service."""

import hmac
import os
import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from urllib.parse import urlsplit

from starlette.types import Scope

from prognosig_contracts.addresses import is_loopback
from prognosig_contracts.errors import InputError
from prognosig_serving.problems import HttpError

KEYS_VARIABLE = "PROGNOSIG_API_KEYS"


def configured_keys() -> list[bytes]:
    keys = [os.fsencode(key) for key in os.environ.get(KEYS_VARIABLE, "").replace(",", " ").split()]
    if any(key.endswith(b":") for key in keys):
        raise InputError(f"A key in {KEYS_VARIABLE} has a name and no secret. Write it as NAME:SECRET, with no space.")
    return keys


def key_names(keys: Sequence[bytes]) -> dict[bytes, str]:
    """What the audit log calls each key: NAME if it is written NAME:SECRET, and otherwise its position."""
    named = {key: re.match(rb"([\w.-]{1,40}):", key) for key in keys}
    return {key: name[1].decode() if name else f"key-{at}" for at, (key, name) in enumerate(named.items(), 1)}


def check_access(scope: Scope, keys: Mapping[bytes, str]) -> str | None:
    """With keys, a request needs one, whose name is returned. Without, it must come to loopback under such a name.

    The name matters because a web page can point its own host name at 127.0.0.1. The address is checked
    here too, so that starting the service by another route than `prognosig serve` opens nothing.
    """
    headers = dict(scope["headers"])
    if keys:
        scheme, _, offered = headers.get(b"authorization", b"").partition(b" ")
        # A list, so that the time taken does not tell which key matched.
        matches = [name for key, name in keys.items() if hmac.compare_digest(offered.strip(), key)]
        if scheme.lower() != b"bearer" or not matches:
            message = "The API key is missing or wrong. Send it as 'Authorization: Bearer KEY'."
            raise HttpError(401, "unauthorized", message, {"WWW-Authenticate": "Bearer"})
        return matches[0]
    if not _is_local((scope.get("server") or [""])[0], headers.get(b"host", b""), headers.get(b"origin")):
        message = f"Without API keys the service answers only as localhost. Use that name, or set {KEYS_VARIABLE}."
        raise HttpError(403, "forbidden", message)
    return None


@lru_cache(maxsize=16)
def _is_local(address: str, host: bytes, origin: bytes | None) -> bool:
    urls = [b"//" + host] if origin is None else [b"//" + host, origin]
    try:
        return is_loopback(address) and all(is_loopback(urlsplit(url.decode()).hostname or "") for url in urls)
    except ValueError:
        return False
