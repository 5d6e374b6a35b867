"""FASTA: told by its first lines, parsed by Biopython."""

import io
import re
from collections.abc import Iterator

from .lines import as_utf8
from .sources import Opened

# Blank lines and comments, a header, and then a line that is no row of a table.
_START = re.compile(rb"(?:\s|[;#][^\r\n]*+)*+>[^\r\n]*+\s*+(?:>|[^,;\t\r\n]*+[ \t]*+(?:[\r\n]|\Z))")


def is_fasta(opened: Opened) -> bool:
    start = opened.stream.read(1 << 16)
    opened.stream.seek(0)
    # What is left without byte-order marks and the zeros of UTF-16 is ASCII.
    return opened.format == "text" and bool(_START.match(start.translate(None, b"\0\xef\xbb\xbf\xfe\xff")))


def fasta_records(opened: Opened) -> Iterator[tuple[str, str]]:
    """Each header, without its `>`, and the text below it."""
    from Bio.SeqIO.FastaIO import SimpleFastaParser

    opened.limits.check(opened.name, bytes=opened.stream.seek(0, io.SEEK_END))
    opened.stream.seek(0)
    with io.TextIOWrapper(as_utf8(opened), encoding="utf-8-sig") as text:
        lines = (line for line in map(str.lstrip, text) if line and line[0] not in ";#")
        for count, record in enumerate(SimpleFastaParser(lines), 1):
            opened.limits.check(opened.name, rows=count)
            yield record
