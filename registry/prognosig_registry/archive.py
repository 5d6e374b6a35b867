"""One model as one file: a zip of its bundle and of what describes it. No name in it is ever used as a path."""

import io
import re
import zipfile
import zlib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from prognosig_contracts.errors import BundleError, InputError, some
from prognosig_contracts.recipe import check_name
from prognosig_registry.bundle import FILES, MANIFEST, Bundle, parse_bundle, sha256
from prognosig_registry.fingerprints import FINGERPRINTS

SUFFIX = ".prognosig"
DESCRIPTIONS = ("report.html", "genes.csv", "selection.csv")
MAX_BYTES, MAX_VALIDATIONS = 256 << 20, 200
# zipfile has no one error for a bad archive.
_FAULTS = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError, OverflowError, OSError)


@dataclass(frozen=True)
class Archive:
    """The card holds the version, aliases and validations that the model had when it was exported."""

    bundle: Bundle
    digest: str
    extras: dict[str, bytes]


def validation_report(position: int) -> str:
    return f"validation-{position + 1}.html"


def pack(bundle: Bundle, extras: Mapping[str, bytes]) -> bytes:
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        for name, content in (bundle.files() | dict(extras)).items():
            # A bare ZipInfo has a fixed date, so the same model gives the same file.
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return packed.getvalue()


def read_archive(path: Path) -> Archive:
    files = _members(path)
    try:
        bundle = parse_bundle(files.__getitem__)
    except BundleError as error:
        raise BundleError(f"Cannot load {path}. {error}") from None
    card = bundle.card
    check_name(card.name)
    checksums = [one.checksum for one in card.validations]
    # Validations are sorted by time on every load, and a time without a zone cannot be compared.
    sound = all(one.created.tzinfo and re.fullmatch("[0-9a-f]{1,64}", one.checksum) for one in card.validations)
    if len(checksums) > MAX_VALIDATIONS or not sound:
        raise _refused(path, "its list of validations is malformed")
    known = {*FILES, *DESCRIPTIONS, FINGERPRINTS, *map(validation_report, range(len(checksums)))}
    if strays := sorted(set(files) - known):
        raise _refused(path, f"it also holds {some(map(ascii, strays))}")
    return Archive(bundle, sha256(files[MANIFEST]), {name: one for name, one in files.items() if name not in FILES})


def _members(path: Path) -> dict[str, bytes]:
    if not path.is_file():
        raise InputError(f"There is no file {path}. Give one that `prognosig models export` wrote.")
    try:
        if path.stat().st_size > MAX_BYTES:
            raise _refused(path, f"it is over {MAX_BYTES >> 20} MiB")
        with zipfile.ZipFile(path) as archive:
            members = archive.infolist()
            if sum(one.file_size for one in members) > MAX_BYTES or len(members) > 2 * MAX_VALIDATIONS:
                raise _refused(path, f"it unpacks to over {MAX_BYTES >> 20} MiB or {2 * MAX_VALIDATIONS} files")
            if len({one.filename for one in members}) < len(members):
                raise _refused(path, "two of its files have one name")
            # Only these methods stop unpacking at the size that is asked for.
            if any(one.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for one in members):
                raise _refused(path, "it was packed again in another way")
            files = {}
            for one in members:
                with archive.open(one) as member:
                    files[one.filename] = member.read(one.file_size + 1)
            return files
    except _FAULTS as fault:
        raise _refused(path, f"it is damaged, cut short or unreadable ({str(fault)[:100]!a})") from None


def _refused(path: Path, cause: str) -> InputError:
    return InputError(f"{path} is not an exported model: {cause}. Copy it again, or export it again.")
