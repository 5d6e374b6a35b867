"""The lines of a text file, which stay in the file until they are asked for."""

import io
import re
from array import array
from itertools import islice
from typing import BinaryIO

from ..errors import InputError, TooLargeError
from .cells import plain_spaces
from .sources import BLOCK, Opened

_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]
_LONGEST_LINE = 32 << 20
_MOST_LINES_IN_CELL = 100
# Comments, and the metadata of GEO's series matrix and SOFT files.
_COMMENT_MARKS = (b"#", b'"#', b"!", b'"!', b"^")
_CONTENT = re.compile(rb'[^\s,;"\x1a]')
_QUOTED_CELL = re.compile(rb'(?:^|[\t,;|]) *+"(?:[^"]|"")*+(?P<closing>")?')


class Lines:
    """Empty lines are left out, and a line break inside quotes does not end a line."""

    def __init__(self, opened: Opened) -> None:
        self._stream = stream = as_utf8(opened)
        self._starts, self._sizes = array("q"), array("q")
        self.numbers = array("q")  # as an editor counts them
        self.comments: set[int] = set()
        start = number = 0
        while line := stream.readline(_LONGEST_LINE):
            size = len(line)
            first = number = number + 1
            if line.startswith(_COMMENT_MARKS):
                self.comments.add(len(self.numbers))
            elif b'"' in line and _opens_quote(line):
                for more in islice(stream, _MOST_LINES_IN_CELL):
                    size, number = size + len(more), number + 1
                    if not _opens_quote(b'"' + more):
                        break
                else:
                    raise InputError(f"{opened.name}: a quote on line {first:,} is never closed. Remove it.")
            if size >= _LONGEST_LINE:
                raise TooLargeError(f"{opened.name}: line {first:,} is over 32 MiB long. Split the table.")
            if number > opened.limits.rows:
                opened.limits.check(opened.name, rows=number)
            if _CONTENT.search(line):
                self._starts.append(start)
                self._sizes.append(size)
                self.numbers.append(first)
            start += size

    def __len__(self) -> int:
        return len(self.numbers)

    def __getitem__(self, at: int) -> str:
        self._stream.seek(self._starts[at])
        return self._stream.read(self._sizes[at]).decode().rstrip("\r\n")


def _opens_quote(line: bytes) -> bool:
    """Whether a line ends inside a quoted cell. A quote within a cell, as in 5", opens nothing."""
    quoted = line[: line.rfind(b'"') + 1]
    return quoted.count(b'"') % 2 == 1 and any(not cell["closing"] for cell in _QUOTED_CELL.finditer(quoted))


def as_utf8(opened: Opened) -> BinaryIO:
    """The stream itself if it needs no conversion, so that a large matrix is never held as text."""
    stream = opened.stream
    blocks = iter(lambda: stream.read(BLOCK), b"")
    first = next(blocks, b"")
    plain = first.isascii() and b"\0" not in first and not re.search(rb"\r[^\n]", first)
    if plain and all(map(bytes.isascii, blocks)):
        stream.seek(0)
        return stream
    from charset_normalizer import from_bytes

    opened.limits.check(opened.name, bytes=stream.seek(0, io.SEEK_END))
    stream.seek(0)
    # A table is not prose: judged on more of its characters, UTF-8 with a "≥" passes for Windows-1252.
    matches = from_bytes(stream.read(), steps=1, chunk_size=1, threshold=1, cp_isolation=_ENCODINGS)
    text = str(matches.best() or "\0")
    if "\0" in text:
        raise InputError(
            f"{opened.name} is binary, or damaged, and not in a format that Prognosig reads. "
            "Save it as CSV or TSV (in UTF-8), xlsx, Parquet, Arrow or h5ad."
        )
    return io.BytesIO(plain_spaces(text).replace("\r\n", "\n").replace("\r", "\n").encode())
