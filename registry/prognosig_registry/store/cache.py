"""Fetching bundles. A local copy is kept under its digest, so it can never be mistaken for another model."""

import re
import shutil
import tempfile
from contextlib import suppress
from pathlib import Path

from pydantic import ValidationError

from prognosig_contracts.errors import BundleError, StoreError
from prognosig_contracts.evidence import Validation
from prognosig_registry.bundle import Bundle, read_bundle
from prognosig_registry.flavour import BUNDLE_FOLDER
from prognosig_registry.store.catalog import Version, read_catalog
from prognosig_registry.store.location import Store


def load_bundle(store: Store, reference: str) -> Bundle:
    return fetch(store, read_catalog(store).resolve(reference))


def fetch(store: Store, version: Version) -> Bundle:
    try:
        bundle = read_bundle(_folder(store, version.digest), version.digest)
    except BundleError:
        try:
            bundle = _download(store, version)
        except (BundleError, StoreError) as error:
            raise type(error)(f"Cannot load {version.name}@{version.number}. {error}") from None
    return bundle.as_version(version.name, version.number, version.aliases, _validations(version))


def _validations(version: Version) -> list[Validation]:
    """Anyone can edit a tag in the MLflow UI, and a spoilt one must not stop the model from answering."""
    validations = []
    for text in version.validations:
        with suppress(ValidationError):
            validations.append(Validation.model_validate_json(text))
    return sorted(validations, key=lambda one: one.created)


def run_file(store: Store, version: Version, name: str, run_id: str | None = None) -> bytes | None:
    """A file that was logged beside the version's model, or in the run of one of its validations, if it is there."""
    with store.errors(), tempfile.TemporaryDirectory() as scratch:
        client = store.client()
        run_id = run_id or client.get_model_version(version.name, str(version.number)).run_id
        if not run_id or name not in [one.path for one in client.list_artifacts(run_id)]:
            return None
        return Path(client.download_artifacts(run_id, name, scratch)).read_bytes()


def keep(store: Store, files: Path, digest: str) -> None:
    """A copy that fails, or is cut short, fails its checksums later and is fetched again."""
    with suppress(OSError):
        shutil.copytree(files, _folder(store, digest), dirs_exist_ok=True)


def _download(store: Store, version: Version) -> Bundle:
    with store.errors(), tempfile.TemporaryDirectory() as scratch:
        source = store.client().get_model_version_download_uri(version.name, str(version.number))
        from mlflow.artifacts import download_artifacts

        files = download_artifacts(
            f"{source}/{BUNDLE_FOLDER}", dst_path=scratch, tracking_uri=store.uri, registry_uri=store.uri
        )
        bundle = read_bundle(Path(files), version.digest)
        keep(store, Path(files), version.digest)
        return bundle


def _folder(store: Store, digest: str) -> Path:
    if not re.fullmatch(r"[0-9a-f]{64}", digest):
        raise BundleError("The registry's record of this version is damaged. Restore it, or train it again.")
    return store.home / "bundles" / digest
