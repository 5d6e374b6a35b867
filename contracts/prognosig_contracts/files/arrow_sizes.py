"""Arrow decompresses without a limit, so what Arrow and Parquet data expand to is added up first."""

import struct
from collections.abc import Iterator
from itertools import islice
from typing import Any

import numpy as np

from .sources import Opened, damaged

_FEW_BATCHES = 16


def check_parquet_size(opened: Opened, file: Any) -> None:
    metadata, limits = file.metadata, opened.limits
    groups = [metadata.row_group(at) for at in range(metadata.num_row_groups)]
    # Not asked of each column: on damaged metadata, RowGroupMetaData.column aborts the process.
    stored = sum(group.total_byte_size for group in groups)
    height = sum(group.num_rows for group in groups)
    limits.check(opened.name, rows=height, columns=metadata.num_columns, bytes=stored)
    # A long text is stored once however many rows repeat it, so texts are measured a few rows at a time.
    texts = [at for at, column in enumerate(file.schema) if column.physical_type.endswith("BYTE_ARRAY")]
    rows = max(1, min(limits.rows, limits.bytes // max(stored, 1)))
    size = 0
    for batch in file.reader.iter_batches(rows, range(len(groups)), texts) if texts else ():
        limits.check(opened.name, bytes=(size := size + batch.nbytes))


def is_plain_arrow(content: bytes) -> bool:
    """Whether it is Arrow of a few batches, which holds no more than its size suggests."""
    if not content.startswith((b"ARROW1", b"\xff\xff\xff\xff")):
        return False
    import pyarrow as pa

    try:
        _, *batches = islice(pa.ipc.MessageReader.open_stream(_stream_in(content)), _FEW_BATCHES + 2)
        return len(batches) <= _FEW_BATCHES and all(map(_is_plain, batches))
    except pa.ArrowException, OSError, ValueError, struct.error, IndexError:
        return False


def _is_plain(message: Any) -> bool:
    """No dictionary, compression or views, no buffer used twice, and a byte or more for each cell."""
    if message.type != "record batch":
        return False
    metadata = message.metadata.to_pybytes()
    batch = _child(metadata, _read("<I", metadata, 0), 2)
    if _child(metadata, batch, 3) or ((views := _child(metadata, batch, 4)) and _read("<I", metadata, views)):
        return False
    cells = sum(abs(length) for length, _ in _pairs(metadata, _child(metadata, batch, 1)))
    return bool(
        max(cells, sum(abs(size) for _, size in _pairs(metadata, _child(metadata, batch, 2)))) <= message.body.size
    )


def _stream_in(content: bytes) -> Any:
    """A file is a stream between a signature and a footer. Reading it as one reads only what was measured."""
    import pyarrow as pa

    if (is_file := content.startswith(b"ARROW1")) and not content.endswith(b"ARROW1"):
        raise ValueError("the Arrow file has no footer")
    return pa.py_buffer(content)[8 * is_file :]


def read_ipc(opened: Opened) -> Any:
    import pyarrow as pa

    content = _stream_in(opened.stream.read())
    with damaged(opened.name, struct.error, IndexError):
        size = sum(map(_expanded_size, pa.ipc.MessageReader.open_stream(content)))
    opened.limits.check(opened.name, bytes=size)
    table = pa.ipc.open_stream(content).read_all()
    table.validate(full=True)
    # Views may all point at one long text. Each is 16 bytes, and starts with its length.
    kinds = pa.string_view().id, pa.binary_view().id
    views = [chunk for at, type in enumerate(table.schema.types) if type.id in kinds for chunk in table[at].chunks]
    lengths = (np.frombuffer(chunk.buffers()[1], np.uint32, 4 * len(chunk))[::4] for chunk in views if len(chunk))
    opened.limits.check(opened.name, bytes=sum(int(chunk.sum()) for chunk in lengths))
    return table


def _expanded_size(message: Any) -> int:
    """Follows Message.fbs in the Arrow specification. A compressed buffer starts with its full length."""
    if message.type == "schema":
        return 0
    metadata = message.metadata.to_pybytes()
    batch = _child(metadata, _read("<I", metadata, 0), 2)
    if message.type == "dictionary":
        batch = _child(metadata, batch, 1)
    if not _child(metadata, batch, 3):
        return int(message.body.size)
    spans, body = _pairs(metadata, _child(metadata, batch, 2)), message.body
    return sum(max(_read("<q", body, start), size) for start, size in spans if size)


def _pairs(flatbuffer: bytes, vector: int) -> Iterator[tuple[int, ...]]:
    """The nodes of a batch are lengths and null counts, and its buffers are offsets and lengths."""
    return struct.iter_unpack("<qq", flatbuffer[vector + 4 : vector + 4 + 16 * _read("<I", flatbuffer, vector)])


def _child(flatbuffer: bytes, table: int, field: int) -> int:
    """The position of what a table's field points to, or 0 if the field is absent."""
    fields = table - _read("<i", flatbuffer, table)
    slot = 4 + 2 * field
    offset = _read("<H", flatbuffer, fields + slot) if slot < _read("<H", flatbuffer, fields) else 0
    return offset and table + offset + _read("<I", flatbuffer, table + offset)


def _read(format: str, buffer: Any, at: int) -> int:
    return struct.unpack_from(format, buffer, at)[0]
