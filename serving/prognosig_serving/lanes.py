"""Where a request's work is done, so that a large upload never holds up one sample."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from prognosig_contracts.files import Upload
from prognosig_contracts.files.arrow_sizes import is_plain_arrow
from prognosig_contracts.files.sources import is_text
from prognosig_serving.bodies import FORM, INLINE_BYTES, JSON
from prognosig_serving.helper import Helper
from prognosig_serving.parsing import Parsed

LARGE_BYTES = 2 << 20
# Each matrix may name other genes, and matching names is slow.
_MANY_MATRICES = 64
# Samples times models: a small body can ask for many answers.
FEW_ANSWERS, MANY_ANSWERS = 256, 4096
# One thread each: the work holds the interpreter lock, so more would only slow each other and use more memory.
_ordinary, _large = ThreadPoolExecutor(1), ThreadPoolExecutor(1)
# These two only wait for their helpers, which read the next body while the last is scored.
_packed, _long = ThreadPoolExecutor(1), ThreadPoolExecutor(1)
_helpers = {_packed: Helper(), _long: Helper()}


async def parse(parser: Callable[..., Parsed], body: Upload, *arguments: object) -> Parsed:
    if _is_small(body):
        return parser(body, *arguments)
    # Only these are no larger than they look.
    packed = not (is_text(body) or is_plain_arrow(body.content)) or body.media_type == FORM
    lane = _long if len(body.content) > LARGE_BYTES else _packed if packed else _ordinary
    call = partial(_helpers[lane].call, parser) if lane in _helpers else parser
    return await asyncio.wrap_future(lane.submit(call, body, *arguments))


async def score[Result](work: Callable[[], Result], body: Upload, parsed: Parsed, models: int) -> Result:
    if is_brief(body, parsed, models):
        return work()
    answers = models * sum(len(matrix.samples) for matrix in parsed.batch)
    slow = len(body.content) > LARGE_BYTES or len(parsed.batch) > _MANY_MATRICES or answers > MANY_ANSWERS
    return await asyncio.wrap_future((_large if slow else _ordinary).submit(work))


def is_brief(body: Upload, parsed: Parsed, models: int = 1) -> bool:
    """Whether it is scored on the event loop."""
    return _is_small(body) and len(parsed.batch) == 1 and models * len(parsed.batch[0].samples) <= FEW_ANSWERS


def _is_small(body: Upload) -> bool:
    return body.media_type == JSON and len(body.content) <= INLINE_BYTES
