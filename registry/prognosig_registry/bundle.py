"""A model as files: two JSON documents and an ONNX graph, listed with checksums in a manifest."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from pydantic import BaseModel, ValidationError

from prognosig_contracts.card import ModelCard
from prognosig_contracts.errors import BundleError, explain
from prognosig_contracts.evidence import Validation
from prognosig_registry.frozen import Scoring

FORMAT_VERSION = 1
_MANIFEST, _CARD, _SCORING, _LEARNER = "manifest.json", "card.json", "scoring.json", "learner.onnx"


class _Manifest(BaseModel):
    format_version: int
    sha256: dict[str, str] = {}


def _sha256(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


@dataclass(frozen=True)
class Bundle:
    card: ModelCard
    scoring: Scoring
    learner: bytes

    def as_version(
        self, name: str, version: int, aliases: Sequence[str] = (), validations: Sequence[Validation] = ()
    ) -> Self:
        """The registry numbers a bundle after it is written, and may rename it, so these are set on loading."""
        registered = {"name": name, "version": version, "aliases": list(aliases), "validations": list(validations)}
        return replace(self, card=self.card.model_copy(update=registered))

    def write(self, folder: Path) -> str:
        """Returns the bundle's digest: the manifest's checksum, which covers every other file."""
        files = {
            _CARD: self.card.model_dump_json(indent=1).encode(),
            _SCORING: self.scoring.model_dump_json().encode(),
            _LEARNER: self.learner,
        }
        checksums = {name: _sha256(content) for name, content in files.items()}
        files[_MANIFEST] = _Manifest(format_version=FORMAT_VERSION, sha256=checksums).model_dump_json().encode()
        folder.mkdir(parents=True, exist_ok=True)
        for name, content in files.items():
            (folder / name).write_bytes(content)
        return _sha256(files[_MANIFEST])


def read_bundle(folder: Path, digest: str | None = None) -> Bundle:
    """Verifies every file, and the manifest against `digest`, before parsing it."""

    def verified(name: str, checksum: str | None) -> bytes:
        content = (folder / name).read_bytes()
        if checksum is not None and _sha256(content) != checksum:
            raise _damaged(f"{name} does not match its checksum")
        return content

    try:
        manifest = _Manifest.model_validate_json(verified(_MANIFEST, digest))
        if manifest.format_version > FORMAT_VERSION:
            raise BundleError(
                f"The model is in format {manifest.format_version}, and this Prognosig reads up to "
                f"{FORMAT_VERSION}. Upgrade Prognosig."
            )
        card, scoring, learner = (verified(name, manifest.sha256.get(name, "")) for name in (_CARD, _SCORING, _LEARNER))
        return Bundle(ModelCard.model_validate_json(card), Scoring.model_validate_json(scoring), learner)
    except OSError as error:
        raise _damaged(f"{Path(error.filename).name} cannot be read") from None
    except ValidationError as error:
        raise _damaged(explain(error)) from None


def _damaged(cause: str) -> BundleError:
    return BundleError(f"The model's files are damaged: {cause}. Restore them from a backup, or train it again.")
