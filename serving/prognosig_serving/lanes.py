"""Where a request's work is done, so that a large upload never holds up one sample."""

import asyncio
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from prognosig_contracts.files import Upload
from prognosig_serving.bodies import FORM, INLINE_BYTES, JSON
from prognosig_serving.helper import Helper
from prognosig_serving.parsing import Parsed

LARGE_BYTES = 2 << 20
# gzip, Parquet and xlsx, whose size says little of what they expand to.
_PACKED = (b"\x1f\x8b", b"PAR1", b"PK\x03\x04")
# The work holds the interpreter lock, so more threads would only slow each other and multiply the memory in use.
_ordinary, _large = ThreadPoolExecutor(2), ThreadPoolExecutor(1)
Result = TypeVar("Result")


class _PerThread(threading.local):
    def __init__(self) -> None:
        self.helper = Helper()


_own = _PerThread()


async def parse(parser: Callable[..., Parsed], body: Upload, *arguments: object) -> Parsed:
    if _is_small(body):
        return parser(body, *arguments)
    if len(body.content) > LARGE_BYTES or body.content.startswith(_PACKED) or body.media_type == FORM:
        return await _in_thread(body, lambda: _own.helper.call(parser, body, *arguments))
    return await _in_thread(body, lambda: parser(body, *arguments))


async def score(work: Callable[[], Result], body: Upload, parsed: Parsed) -> Result:
    """Each matrix may name other genes, and matching names is slow."""
    return work() if _is_small(body) and len(parsed.batch) == 1 else await _in_thread(body, work)


def _is_small(body: Upload) -> bool:
    return body.media_type == JSON and len(body.content) <= INLINE_BYTES


async def _in_thread(body: Upload, work: Callable[[], Result]) -> Result:
    lane = _large if len(body.content) > LARGE_BYTES else _ordinary
    return await asyncio.get_running_loop().run_in_executor(lane, work)
