"""Writing predictions to a file."""

import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import orjson

from prognosig_contracts.errors import InputError
from prognosig_contracts.predictions import PredictResponse
from prognosig_contracts.spreadsheet import to_delimited
from prognosig_registry.frozen import LabelHead, RiskHead
from prognosig_registry.scoring.annotated import check_annotatable, copy_annotated
from prognosig_registry.scoring.tabular import as_frame, as_table

_DELIMITERS = {".csv": ",", ".tsv": "\t", ".txt": "\t"}
SUFFIXES = (*_DELIMITERS, ".json", ".parquet", ".h5ad")


def check_destination(path: Path, files: Sequence[Path], others: Iterable[Path | None] = ()) -> None:
    """`files` are the expression to be scored, and `others` the rest of the inputs."""
    if path.suffix.lower() not in SUFFIXES:
        raise InputError(f"Cannot tell which format to write {path} in. End its name with {', '.join(SUFFIXES)}.")
    if path.exists() and any(one and one.exists() and path.samefile(one) for one in (*files, *others)):
        raise InputError(f"{path} is one of the input files. Write the predictions to another file.")
    if not path.parent.is_dir():
        raise InputError(f"There is no folder {path.parent} to write in. Create it, or choose another.")
    if path.suffix.lower() == ".h5ad":
        check_annotatable(files)


def render(response: PredictResponse, head: RiskHead | LabelHead, suffix: str) -> bytes:
    suffix = suffix.lower()
    if suffix == ".json":
        return orjson.dumps(response, option=orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE)
    if suffix == ".parquet":
        return as_frame(response, head).to_parquet(index=False)
    columns, rows = as_table(response, head)
    return to_delimited(list(columns), rows, _DELIMITERS[suffix]).encode()


def write_predictions(path: Path, response: PredictResponse, head: RiskHead | LabelHead, source: Path) -> None:
    """An .h5ad is a copy of `source` with the predictions added."""
    with _replacing(path) as draft:
        if path.suffix.lower() == ".h5ad":
            copy_annotated(source, draft, response, head)
        else:
            draft.write_bytes(render(response, head, path.suffix))


def write_whole(path: Path, content: bytes) -> None:
    with _replacing(path) as draft:
        draft.write_bytes(content)


@contextmanager
def _replacing(path: Path) -> Iterator[Path]:
    """Where to write. An earlier file stays as it was unless the new one is complete."""
    try:
        with tempfile.TemporaryDirectory(dir=path.parent) as scratch:
            yield (draft := Path(scratch) / path.name)
            draft.replace(path)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}. Choose another place.") from None
