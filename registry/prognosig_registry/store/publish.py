"""Logging a finished model as an MLflow run and registering it. The version is made last, or not at all."""

import json
from collections.abc import Mapping
from contextlib import ExitStack
from typing import TYPE_CHECKING

from prognosig_contracts.card import ModelCard
from prognosig_registry.bundle import Bundle
from prognosig_registry.flavour import BUNDLE_FOLDER, VERSION_FILE, write_mlflow_model
from prognosig_registry.store.cache import keep
from prognosig_registry.store.catalog import CHAMPION, DIGEST_TAG, read_catalog
from prognosig_registry.store.location import Store
from prognosig_registry.store.promotion import alias_for_new_version
from prognosig_registry.store.runs import evidence_metrics, log_values, open_run, quietly, staged
from prognosig_registry.store.writer import writes

if TYPE_CHECKING:
    from mlflow import MlflowClient
    from mlflow.entities.model_registry import ModelVersion

# Holds the alias that a new version is due, until it has it.
_UNFINISHED_TAG = "prognosig.unfinished"


@writes
def publish(store: Store, bundle: Bundle, artifacts: Mapping[str, bytes]) -> Bundle:
    """Returns the bundle with its version and aliases."""
    card = bundle.card
    with store.errors():
        client = store.client()
        with store.lock(), open_run(store, client, card.name, card.created) as run, ExitStack() as undo:
            _finish_interrupted(store, client)
            _log_card(client, run.run_id, card)
            digest = _log_files(store, client, run.run_id, bundle, artifacts)
            alias = alias_for_new_version(card, read_catalog(store))
            client.set_terminated(run.run_id)
            # By run, not by number: an interruption can fall between making the version and learning its number.
            undo.callback(quietly, _unregister, client, card.name, run.run_id)
            _create_name(client, card.name)
            version = client.create_model_version(
                card.name,
                f"{run.artifact_uri}/model",
                run.run_id,
                tags={
                    DIGEST_TAG: digest,
                    _UNFINISHED_TAG: alias or "none",
                    "method": card.method,
                    "beats_chance": str(card.evidence.beats_chance).lower(),
                },
                description=f"{card.endpoint} from {len(card.genes)} genes; {card.evidence.headline}",
            )
            _finish(client, version, alias)
            undo.pop_all()
    return bundle.as_version(card.name, int(version.version), [alias] if alias else [])


def _finish(client: MlflowClient, version: ModelVersion, alias: str | None) -> None:
    if alias:
        client.set_registered_model_alias(version.name, alias, version.version)
    registered_as = json.dumps({"model_name": version.name, "model_version": str(version.version)})
    client.log_text(version.run_id or "", registered_as, f"model/{VERSION_FILE}")
    client.delete_model_version_tag(version.name, version.version, _UNFINISHED_TAG)


def _finish_interrupted(store: Store, client: MlflowClient) -> None:
    """A process that was killed just after making its version left it whole, but without its alias."""
    for version in client.search_model_versions(f"tags.`{_UNFINISHED_TAG}` LIKE '%'"):
        alias, catalog = version.tags[_UNFINISHED_TAG], read_catalog(store)
        taken = catalog.find(f"{version.name}@{alias}")
        # A promotion since then has the last word.
        stale = taken and (alias == CHAMPION or taken.number > int(version.version))
        named = (found := catalog.find(f"{version.name}@{version.version}")) and found.aliases
        # On a shared server it may be another account's, and is then not ours to finish.
        quietly(_finish, client, version, None if alias == "none" or stale or named else alias)


def _log_card(client: MlflowClient, run_id: str, card: ModelCard) -> None:
    figures = evidence_metrics(card.evidence) | {"genes": len(card.genes)} | card.tuned
    parameters = {"method": card.method, "seed": card.seed, "scheme": card.evidence.scheme} | card.settings
    parameters |= {f"sha256.{role}": checksum for role, checksum in card.data.checksums.items()}
    tags = {"task": card.task, "endpoint": card.endpoint, "beats_chance": str(card.evidence.beats_chance).lower()}
    tags |= {f"version.{library}": version for library, version in card.libraries.items()}
    log_values(client, run_id, figures, parameters, tags)


def _log_files(store: Store, client: MlflowClient, run_id: str, bundle: Bundle, artifacts: Mapping[str, bytes]) -> str:
    with staged(artifacts) as folder:
        digest = write_mlflow_model(bundle, folder / "model", run_id)
        client.log_artifacts(run_id, str(folder))
        keep(store, folder / "model" / BUNDLE_FOLDER, digest)
    return digest


def _create_name(client: MlflowClient, name: str) -> None:
    from mlflow.exceptions import MlflowException

    try:
        client.create_registered_model(name)
    except MlflowException as error:
        if error.error_code != "RESOURCE_ALREADY_EXISTS":
            raise


def _unregister(client: MlflowClient, name: str, run_id: str) -> None:
    versions = client.search_model_versions(f"name = '{name}'")
    for version in versions:
        if version.run_id == run_id:
            client.delete_model_version(name, version.version)
    if all(version.run_id == run_id for version in versions):
        client.delete_registered_model(name)
