"""Reading a request's body into samples."""

from codecs import BOM_UTF8
from collections.abc import Sequence
from typing import TypeVar

import orjson
from pydantic import ValidationError
from starlette.requests import Request

from prognosig_contracts.errors import InputError, TooLargeError, explain
from prognosig_contracts.files import MEDIA_TYPES, Upload
from prognosig_contracts.files.fasta import is_fasta
from prognosig_contracts.files.sources import open_source
from prognosig_contracts.samples import MAX_SAMPLES, PredictRequest
from prognosig_contracts.tables import Matrix
from prognosig_registry.scoring.batches import from_sources
from prognosig_registry.scoring.scorer import Scorer
from prognosig_serving.problems import HttpError

JSON = "application/json"
MAX_BODY_BYTES = 64 << 20
_EXPECTED = 'The body must look like {"samples": [{"id": "p1", "expression": {"AURKA": 9.1}}]}.'
Parsed = TypeVar("Parsed", bound=PredictRequest)


async def read_body(request: Request) -> Upload:
    headers = dict(request.scope["headers"])
    media_type = headers.get(b"content-type", b"").decode("latin-1").partition(";")[0].strip().lower()
    if media_type != JSON and media_type not in MEDIA_TYPES:
        accepted = ", ".join([JSON, *sorted(MEDIA_TYPES)])
        raise HttpError(415, "unsupported_media_type", f"Set the Content-Type header to one of: {accepted}.")
    _check_size(int(headers.get(b"content-length", 0)))
    chunks, size = [], 0
    async for chunk in request.stream():
        _check_size(size := size + len(chunk))
        chunks.append(chunk)
    return Upload(b"".join(chunks), media_type)


def _check_size(size: int) -> None:
    if size > MAX_BODY_BYTES:
        raise TooLargeError(f"The body is over {MAX_BODY_BYTES >> 20} MiB. Send fewer samples at a time.")


def parse_json(content: bytes, shape: type[Parsed]) -> Parsed:
    try:
        return shape.model_validate(orjson.loads(content.removeprefix(BOM_UTF8)))
    except orjson.JSONDecodeError as error:
        message = f"The body is not valid JSON: {error}. Write a missing value as null, not NaN. {_EXPECTED}"
        raise HttpError(400, "malformed_json", message) from None
    except ValidationError as error:
        raise InputError(f"{explain(error)}. {_EXPECTED}") from None


def parse_table(upload: Upload, scorers: Sequence[Scorer], genes_in: str | None) -> list[Matrix]:
    if genes_in not in (None, "rows", "columns"):
        raise InputError("The query parameter genes_in must be 'rows' or 'columns'.")
    if len({scorer.card.reads_proteins for scorer in scorers}) > 1:
        # The body is read for the models that can use it; the others then refuse each sample.
        with open_source(upload) as opened:
            proteins = is_fasta(opened)
        scorers = [scorer for scorer in scorers if scorer.card.reads_proteins == proteins]
    batch = from_sources(
        [upload],
        genes=list(dict.fromkeys(gene for scorer in scorers for gene in scorer.genes)),
        annotations=list(dict.fromkeys(name for scorer in scorers for name in scorer.annotations)),
        genes_in="rows" if genes_in == "rows" else "columns" if genes_in else None,
    )
    if sum(len(matrix.samples) for matrix in batch) > MAX_SAMPLES:
        raise TooLargeError(f"The body has over {MAX_SAMPLES:,} samples. Send it in parts, or use `prognosig predict`.")
    return batch
