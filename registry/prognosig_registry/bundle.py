"""A model as files: JSON documents and an ONNX graph, listed with checksums in a manifest."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

from pydantic import BaseModel, TypeAdapter, ValidationError

from prognosig_contracts.card import ModelCard
from prognosig_contracts.errors import BundleError, explain
from prognosig_contracts.evidence import Validation
from prognosig_contracts.samples import Sample
from prognosig_registry.frozen import Scoring
from prognosig_registry.graphs import check_graph

# Format 1 lacks fields that have defaults, so it needs no migration.
FORMAT_VERSION = 2
FILES = MANIFEST, _CARD, _SCORING, _LEARNER, _CASES = (
    "manifest.json",
    "card.json",
    "scoring.json",
    "learner.onnx",
    "cases.json",
)


class _Manifest(BaseModel):
    format_version: int
    sha256: dict[str, str] = {}


class Case(BaseModel):
    """A synthetic sample, and the figures that the model gave for it when it was made."""

    sample: Sample
    expected: dict[str, float]


_CASE_LIST = TypeAdapter(list[Case])


def sha256(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


@dataclass(frozen=True)
class Bundle:
    card: ModelCard
    scoring: Scoring
    learner: bytes
    cases: list[Case] = field(default_factory=list)

    def as_version(
        self, name: str, version: int, aliases: Sequence[str] = (), validations: Sequence[Validation] = ()
    ) -> Self:
        """The registry numbers a bundle after it is written, and may rename it, so these are set on loading."""
        registered = {"name": name, "version": version, "aliases": list(aliases), "validations": list(validations)}
        return replace(self, card=self.card.model_copy(update=registered))

    def files(self) -> dict[str, bytes]:
        files = {
            _CARD: self.card.model_dump_json(indent=1).encode(),
            _SCORING: self.scoring.model_dump_json().encode(),
            _LEARNER: self.learner,
        }
        if self.cases:
            files[_CASES] = _CASE_LIST.dump_json(self.cases, exclude_defaults=True)
        checksums = {name: sha256(content) for name, content in files.items()}
        return files | {MANIFEST: _Manifest(format_version=FORMAT_VERSION, sha256=checksums).model_dump_json().encode()}

    def write(self, folder: Path) -> str:
        """Returns the bundle's digest: the manifest's checksum, which covers every other file."""
        files = self.files()
        folder.mkdir(parents=True, exist_ok=True)
        for name, content in files.items():
            (folder / name).write_bytes(content)
        return sha256(files[MANIFEST])


def read_bundle(folder: Path, digest: str | None = None) -> Bundle:
    return parse_bundle(lambda name: (folder / name).read_bytes(), digest)


def parse_bundle(read: Callable[[str], bytes], digest: str | None = None) -> Bundle:
    """Verifies every file, and the manifest against `digest`, before parsing it."""

    def verified(name: str, checksum: str | None) -> bytes:
        try:
            content = read(name)
        except OSError, KeyError:
            raise damaged(f"{name} cannot be read") from None
        if checksum is not None and sha256(content) != checksum:
            raise damaged(f"{name} does not match its checksum")
        return content

    try:
        manifest = _Manifest.model_validate_json(verified(MANIFEST, digest))
        if manifest.format_version > FORMAT_VERSION:
            raise BundleError(
                f"The model is in format {manifest.format_version}, and this Prognosig reads up to "
                f"{FORMAT_VERSION}. Upgrade Prognosig."
            )
        checksums = manifest.sha256
        card, scoring, learner = (verified(name, checksums.get(name, "")) for name in (_CARD, _SCORING, _LEARNER))
        check_graph(learner)
        cases = _CASE_LIST.validate_json(verified(_CASES, checksums[_CASES])) if _CASES in checksums else []
        return Bundle(ModelCard.model_validate_json(card), Scoring.model_validate_json(scoring), learner, cases)
    except ValidationError as error:
        raise damaged(explain(error)) from None


def damaged(cause: str) -> BundleError:
    return BundleError(f"The model's files are damaged: {cause}. Restore them from a backup, or train it again.")
