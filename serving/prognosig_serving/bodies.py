"""Receiving a request's body, within the limits on its size and on the time that it takes."""

import asyncio
import hashlib
import io
from collections.abc import Sequence

from starlette.requests import ClientDisconnect, Request

from prognosig_contracts.errors import TooLargeError
from prognosig_contracts.files import MEDIA_TYPES, Upload
from prognosig_serving.problems import HttpError

JSON, FORM, ARROW = "application/json", "multipart/form-data", "application/vnd.apache.arrow.stream"
_API_TYPES = (JSON, *sorted(MEDIA_TYPES))
MAX_BODY_BYTES, BODY_SECONDS = 64 << 20, 120
# Below this size, handing JSON to a thread would take longer than reading it.
INLINE_BYTES = 32 << 10
# Any other body counts as at least this much, so that those waiting for a thread cannot take every request's place.
_LEAST_RESERVED = 2 << 20


async def read_body(request: Request, accepted: Sequence[str] = _API_TYPES) -> Upload:
    scope = request.scope
    headers, visit = dict(scope["headers"]), scope["visit"]
    media_type = headers.get(b"content-type", b"").decode("latin-1").partition(";")[0].strip().lower()
    if media_type not in accepted:
        raise HttpError(415, "unsupported_media_type", f"Set the Content-Type header to one of: {', '.join(accepted)}.")

    def admit(size: int) -> None:
        if size > MAX_BODY_BYTES:
            raise TooLargeError(f"The body is over {MAX_BODY_BYTES >> 20} MiB. Send fewer samples at a time.")
        if size > INLINE_BYTES or media_type != JSON:
            scope["capacity"].reserve(visit, max(size, _LEAST_RESERVED))

    admit(int(headers.get(b"content-length", 0)))
    content, digest, more = io.BytesIO(), hashlib.sha256(), True
    try:
        async with asyncio.timeout(BODY_SECONDS):
            while more:
                message = await request.receive()
                if message["type"] == "http.disconnect":
                    raise ClientDisconnect
                chunk, more = message.get("body", b""), message.get("more_body", False)
                visit.size += len(chunk)
                admit(visit.size)
                content.write(chunk)
                digest.update(chunk)
    except TimeoutError:
        remedy = f"The body took over {BODY_SECONDS} seconds to arrive. Send fewer samples at a time."
        raise HttpError(408, "too_slow", remedy, {"Connection": "close"}) from None
    visit.digest = digest.hexdigest()
    return Upload(content.getvalue(), media_type)
