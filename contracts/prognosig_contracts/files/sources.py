"""Where data comes from: a path, an HTTP body, or an object in memory."""

import gzip
import hashlib
import io
import os
import sys
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO, cast

from ..errors import InputError
from .limits import FILE_LIMITS, UPLOAD_LIMITS, Limits

if TYPE_CHECKING:
    from anndata import AnnData
    from pandas import DataFrame

FASTA_TYPES = ("text/x-fasta", "application/x-fasta")
MEDIA_TYPES = frozenset(
    {
        *FASTA_TYPES,
        "text/csv",
        "text/tab-separated-values",
        "application/vnd.apache.arrow.stream",
        "application/vnd.apache.arrow.file",
        "application/vnd.apache.parquet",
        "application/x-parquet",
        "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
        "application/gzip",
    }
)
BLOCK = 1 << 20
_SIGNATURES = {
    b"\x1f\x8b": "gzip",
    b"PAR1\x15": "parquet",
    b"ARROW1\0\0": "arrow",
    b"\xff\xff\xff\xff": "arrow",
    b"PK\x03\x04": "xlsx",
    b"\x89HDF": "hdf5",
    b"\xd0\xcf\x11\xe0": "xls",
}


@dataclass(frozen=True)
class Upload:
    """An HTTP body. Its format is told from the content, which is never taken for a path.

    `name` is the sender's name for the file. It appears in messages, and names the sample of a one-sample file.
    """

    content: bytes = field(repr=False)
    media_type: str
    name: str = field(default="", repr=False)


type Source = str | Path | Upload | DataFrame | AnnData


@dataclass(frozen=True)
class Opened:
    """A file or upload as a seekable, decompressed stream."""

    stream: BinaryIO
    format: str
    name: str
    limits: Limits


def is_frame(source: object) -> bool:
    return "pandas" in sys.modules and isinstance(source, sys.modules["pandas"].DataFrame)


def is_anndata(source: object) -> bool:
    return "anndata" in sys.modules and isinstance(source, sys.modules["anndata"].AnnData)


def is_text(upload: Upload) -> bool:
    return not upload.content.startswith(tuple(_SIGNATURES))


def path_of(source: Source) -> Path | None:
    return Path(os.path.expanduser(source)) if isinstance(source, str | Path) else None  # noqa: PTH111


def is_folder(path: Path) -> bool:
    return os.path.isdir(path)  # noqa: PTH112 (Path.is_dir raises on a path that is too long or forbidden)


def files_in(folder: Path) -> list[Path]:
    """The visible files of a folder and of its subfolders, one level down, as the GDC lays them out."""
    paths = [*folder.glob("[!.]*"), *folder.glob("[!.]*/[!.]*")]
    return sorted(path for path in paths if path.is_file())


@contextmanager
def damaged(name: str, *faults: type[BaseException]) -> Iterator[None]:
    """Turns a library's complaint about a file into a message for the user."""
    try:
        yield
    except faults as fault:
        detail = str(fault).partition("\n")[0][:200]
        raise InputError(f"{name} is damaged or cut short ({detail}). Export or download it again.") from None


@contextmanager
def open_source(source: Source) -> Iterator[Opened]:
    with ExitStack() as stack:
        stream: BinaryIO
        if isinstance(source, Upload):
            name, limits, stream = source.name or "the upload", UPLOAD_LIMITS, io.BytesIO(source.content)
            limits.check(name, bytes=len(source.content))
        else:
            name, limits, stream = str(source), FILE_LIMITS, stack.enter_context(_open_file(source))
        if not stream.seekable():
            stream = _into_memory(stream, name, limits)
        if _format(stream) == "gzip":
            with damaged(name, OSError, EOFError, zlib.error):
                stream = _into_memory(gzip.GzipFile(fileobj=stream), name, limits)
        if (format := _format(stream)) == "gzip":
            raise InputError(f"{name} is compressed more than once. Decompress it first.")
        yield Opened(stream, format, name, limits)


def digest(source: Source) -> str:
    """The SHA-256 of a source's content, in hexadecimal."""
    if isinstance(source, Upload):
        return hashlib.sha256(source.content).hexdigest()
    if is_frame(source) or is_anndata(source):
        content = hashlib.sha256()
        for part in _parts_in_memory(source):
            content.update(part)
        return content.hexdigest()
    if (folder := path_of(source)) and is_folder(folder):
        listing = [(path.relative_to(folder).as_posix(), digest(path)) for path in files_in(folder)]
        return hashlib.sha256(repr(listing).encode()).hexdigest()
    with _open_file(source) as stream:
        return hashlib.file_digest(cast(io.BufferedReader, stream), "sha256").hexdigest()


def _parts_in_memory(source: Any) -> Iterator[Any]:
    import numpy as np
    from pandas.util import hash_pandas_object

    for frame in [source] if is_frame(source) else [source.obs, source.var]:
        yield repr([str(name) for name in frame.columns]).encode()
        yield hash_pandas_object(frame).to_numpy()
    if is_anndata(source) and source.X is not None:
        values = source.X[:] if source.isbacked else source.X
        rows = values.tocsr() if hasattr(values, "tocsr") else None
        yield from map(np.ascontiguousarray, [values] if rows is None else [rows.data, rows.indices, rows.indptr])


def _open_file(source: Source) -> BinaryIO:
    path = path_of(source)
    if path is None:
        raise InputError(f"Cannot read a {type(source).__name__}. Give a path, a DataFrame or an AnnData.")
    try:
        return path.open("rb", buffering=1 << 16)
    except (OSError, ValueError) as fault:
        raise InputError(f"Cannot open {source}: {getattr(fault, 'strerror', fault)}. Check the path.") from None


def _format(stream: BinaryIO) -> str:
    start = stream.read(8)
    stream.seek(0)
    return next((format for magic, format in _SIGNATURES.items() if start.startswith(magic)), "text")


def _into_memory(stream: BinaryIO | gzip.GzipFile, name: str, limits: Limits) -> BinaryIO:
    held = io.BytesIO()
    while block := stream.read(BLOCK):
        limits.check(name, bytes=held.tell() + len(block))
        held.write(block)
    held.seek(0)
    return held
