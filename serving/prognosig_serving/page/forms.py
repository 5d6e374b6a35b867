"""The page's upload: one or more files of `samples`, and perhaps a `clinical` table."""

import io
import sys
from collections.abc import Sequence
from threading import Event

from python_multipart import FormParser
from python_multipart.exceptions import FormParserError
from python_multipart.multipart import File, parse_options_header

from prognosig_contracts.errors import InputError, TooLargeError
from prognosig_contracts.files import Upload, read_clinical
from prognosig_registry.scoring.composition import tumour_column
from prognosig_serving.bodies import FORM
from prognosig_serving.parsing import Needs, Parsed, parse_table

MAX_FILES = 100


def parse_form(body: Upload, content_type: str, needs: Sequence[Needs], genes_in: str | None, cells: bool) -> Parsed:
    files = _files(body.content, content_type)
    samples, clinical = files.get(b"samples"), files.get(b"clinical", [])
    if not samples or len(clinical) > 1:
        raise InputError("The form needs one or more files called 'samples', and at most one called 'clinical'.")
    if cells:
        named = [column for table in clinical if (column := tumour_column(read_clinical(table).columns))]
        needs = [*needs, Needs([], named, proteins=False)]
    return parse_table(samples[0], needs, genes_in, samples[1:], *clinical)


def _files(content: bytes, content_type: str) -> dict[bytes | None, list[Upload]]:
    parts: list[File] = []
    ended = Event()

    def keep(part: File) -> None:
        parts.append(part)
        if len(parts) > MAX_FILES:
            raise TooLargeError(f"There are over {MAX_FILES} files. Send fewer, or use `prognosig predict`.")

    try:
        boundary = parse_options_header(content_type)[1].get(b"boundary")
        # Never spooled, so that no patient's values reach the disk.
        in_memory = {"MAX_MEMORY_FILE_SIZE": sys.maxsize}
        parser = FormParser(FORM, None, keep, ended.set, boundary=boundary, config=in_memory)
        parser.write(content)
        parser.finalize()
    except FormParserError, ValueError:
        ended.clear()
    # The parser itself would drop a last file that is cut short.
    if not ended.is_set():
        raise InputError(f"The body is not valid {FORM}. Choose the files again.")
    files: dict[bytes | None, list[Upload]] = {}
    for part in parts:
        assert isinstance(part.file_object, io.BytesIO)
        name = (part.file_name or b"").decode(errors="replace")[:200]
        files.setdefault(part.field_name, []).append(Upload(part.file_object.getvalue(), FORM, name))
    return files
