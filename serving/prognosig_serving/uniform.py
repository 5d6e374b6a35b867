"""A quick reader for the usual large JSON body, whose samples all give a number for the same genes.

It accepts only what `PredictRequest` does. Any other body is left to that, which says what is wrong.
"""

import re
import struct
from functools import lru_cache
from typing import Annotated, Any

import msgspec
import numpy as np
from msgspec.structs import astuple

from prognosig_contracts.samples import MAX_ID_LENGTH, MAX_SAMPLES
from prognosig_contracts.tables import Matrix
from prognosig_registry.scoring.batches import with_values

# Only a guess at the genes, which decoding then proves. Genes out of order cost a search each, so they must be few.
_FIRST_EXPRESSION = re.compile(rb'"expression"\s*:\s*(\{[^{}]*\})')
_MOST_GENES, _LEADING_BYTES = 512, 32 << 10


def read_uniform(content: bytes) -> tuple[list[Matrix], bool] | None:
    """The samples, and whether to explain them."""
    if not (first := _FIRST_EXPRESSION.search(content, 0, _LEADING_BYTES)):
        return None
    try:
        if len(genes := tuple(msgspec.json.decode(first[1]))) > _MOST_GENES:
            return None
        request = _decoder(genes).decode(content)
    except msgspec.DecodeError, ValueError, RecursionError:
        return None
    pack, samples = struct.Struct(f"{len(genes)}d").pack, request.samples
    values = np.frombuffer(bytearray().join([pack(*astuple(one.expression)) for one in samples]))
    return with_values(samples, genes, values.reshape(len(samples), len(genes))), request.explain


@lru_cache(maxsize=32)
def _decoder(genes: tuple[str, ...]) -> Any:
    def shape(fields: list[Any], **options: Any) -> Any:
        return msgspec.defstruct("Shape", fields, forbid_unknown_fields=True, gc=False, **options)

    names = {f"gene{at}": gene for at, gene in enumerate(genes)}
    sample = shape(
        [
            ("expression", shape([(name, float) for name in names], rename=names)),
            (
                "id",
                Annotated[str, msgspec.Meta(max_length=MAX_ID_LENGTH)]
                | Annotated[int, msgspec.Meta(ge=0, lt=2**62)]
                | None,
                None,
            ),
            ("clinical", dict[str, str | float | bool | None], {}),
            ("library_size", Annotated[float, msgspec.Meta(gt=0)] | None, None),
        ]
    )
    samples = Annotated[list[sample], msgspec.Meta(min_length=1, max_length=MAX_SAMPLES)]  # type: ignore[valid-type]
    return msgspec.json.Decoder(shape([("samples", samples), ("explain", bool, False)]))
