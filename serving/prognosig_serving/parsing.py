"""From a body to matrices. A helper process may do it, so what goes in and comes out is plain data."""

from codecs import BOM_UTF8
from collections.abc import Sequence
from typing import NamedTuple

import orjson
from pydantic import ValidationError

from prognosig_contracts.errors import InputError, PrognosigError, TooLargeError, explain
from prognosig_contracts.files import Upload
from prognosig_contracts.files.fasta import is_fasta
from prognosig_contracts.files.sources import open_source
from prognosig_contracts.samples import MAX_SAMPLES, PredictRequest, ProfileRequest
from prognosig_contracts.tables import Matrix
from prognosig_registry.scoring.batches import from_samples, from_sources
from prognosig_serving.uniform import read_uniform

# Below this, working out the genes' shape costs more than it saves.
_FEW_BYTES = 16 << 10
_EXPECTED = 'The body must look like {"samples": [{"id": "p1", "expression": {"AURKA": 9.1}}]}.'


class MalformedJsonError(PrognosigError):
    code = "malformed_json"


class Needs(NamedTuple):
    """What one model reads from a table."""

    genes: Sequence[str]
    annotations: Sequence[str]
    proteins: bool


class Parsed(NamedTuple):
    batch: list[Matrix]
    explain: bool = False
    models: list[str] | None = None


def parse_json(upload: Upload, shape: type[PredictRequest]) -> Parsed:
    if len(upload.content) > _FEW_BYTES and (read := read_uniform(upload.content)):
        return Parsed(*read)
    try:
        request = shape.model_validate(orjson.loads(upload.content.removeprefix(BOM_UTF8)))
    except orjson.JSONDecodeError as error:
        message = f"The body is not valid JSON: {error}. Write a missing value as null, not NaN. {_EXPECTED}"
        raise MalformedJsonError(message) from None
    except ValidationError as error:
        raise InputError(f"{explain(error)}. {_EXPECTED}") from None
    models = request.models if shape is ProfileRequest and isinstance(request, ProfileRequest) else None
    return Parsed(from_samples(request.samples), request.explain, models)


def parse_table(
    upload: Upload,
    needs: Sequence[Needs],
    genes_in: str | None,
    others: Sequence[Upload] = (),
    clinical: Upload | None = None,
) -> Parsed:
    if genes_in not in (None, "rows", "columns"):
        raise InputError("The query parameter genes_in must be 'rows' or 'columns'.")
    if len({one.proteins for one in needs}) > 1:
        # The body is read for the models that can use it; the others then refuse each sample.
        with open_source(upload) as opened:
            proteins = is_fasta(opened)
        needs = [one for one in needs if one.proteins == proteins]
    parts = from_sources(
        [upload, *others],
        clinical=clinical,
        genes=list(dict.fromkeys(gene for one in needs for gene in one.genes)),
        annotations=list(dict.fromkeys(name for one in needs for name in one.annotations)),
        genes_in="rows" if genes_in == "rows" else "columns" if genes_in else None,
    )
    batch = list(parts)
    if sum(len(matrix.samples) for matrix in batch) > MAX_SAMPLES:
        raise TooLargeError(f"The body has over {MAX_SAMPLES:,} samples. Send it in parts, or use `prognosig predict`.")
    return Parsed(batch)
