"""Writing predictions to a file."""

import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any

import orjson

from prognosig_contracts.errors import InputError
from prognosig_registry.scoring.annotated import check_annotatable, copy_annotated
from prognosig_registry.scoring.scored import Scored
from prognosig_registry.scoring.scorer import Scorer
from prognosig_registry.scoring.tabular import as_arrow, as_delimited

_DELIMITERS = {".csv": ",", ".tsv": "\t", ".txt": "\t"}
SUFFIXES = (*_DELIMITERS, ".json", ".parquet", ".h5ad")
_JSON_END = b"\n  ]\n}"
_PARTS_IN_A_ROW_GROUP = 64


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


def rendered(scorer: Scorer, parts: Iterable[Scored], suffix: str) -> Iterator[bytes]:
    """Text, a part at a time, so that no more than one part is held."""
    if suffix != ".json":
        yield from (text.encode() for text in as_delimited(scorer, parts, _DELIMITERS[suffix]))
        return
    for number, part in enumerate(parts):
        whole = orjson.dumps(scorer.response([part]), option=orjson.OPT_INDENT_2).removesuffix(_JSON_END)
        yield b"," + whole.partition(b'\n  "predictions": [')[2] if number else whole
    yield _JSON_END + b"\n"


def write_predictions(path: Path, scorer: Scorer, parts: Iterable[Scored], source: Path) -> None:
    """An .h5ad is a copy of `source` with the predictions added."""
    with _replacing(path) as draft:
        if (suffix := path.suffix.lower()) == ".h5ad":
            copy_annotated(source, draft, scorer, parts)
        elif suffix == ".parquet":
            _write_parquet(draft, (as_arrow(scorer, part) for part in parts))
        else:
            with draft.open("wb") as file:
                file.writelines(rendered(scorer, parts, suffix))


def _write_parquet(path: Path, batches: Iterator[Any]) -> None:
    from pyarrow import Table, parquet

    group = list(islice(batches, _PARTS_IN_A_ROW_GROUP))
    with path.open("wb") as file, parquet.ParquetWriter(file, group[0].schema) as writer:
        while group:
            writer.write_table(Table.from_batches(group))
            group = list(islice(batches, _PARTS_IN_A_ROW_GROUP))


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
