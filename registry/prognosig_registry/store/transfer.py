"""Moving one version out of a store as a file, and into another."""

import json
from dataclasses import replace
from pathlib import Path

from prognosig_contracts.card import ModelCard
from prognosig_contracts.errors import InputError, StoreError
from prognosig_contracts.recipe import check_name
from prognosig_registry.archive import DESCRIPTIONS, SUFFIX, pack, read_archive, validation_report
from prognosig_registry.bundle import Bundle
from prognosig_registry.fingerprints import FINGERPRINTS, FingerprintRecord
from prognosig_registry.scoring.cases import tested_scorer, with_cases
from prognosig_registry.scoring.output import write_whole
from prognosig_registry.store.cache import fetch, load_bundle, run_file
from prognosig_registry.store.catalog import LATEST, read_catalog
from prognosig_registry.store.location import Store
from prognosig_registry.store.origins import IMPORTED, fingerprints_file
from prognosig_registry.store.publish import publish
from prognosig_registry.store.reports import REPORT
from prognosig_registry.store.validations import attach


def export_model(
    store: Store, reference: str, path: Path | None, *, with_fingerprints: bool = False, with_samples: bool = False
) -> Path:
    """`path` may be a folder, and is the working directory by default. Returns the file."""
    version = read_catalog(store).resolve(reference)
    if path is None or path.is_dir():
        path = (path or Path()) / f"{check_name(version.name)}-{version.number}{SUFFIX}"
    if path.suffix != SUFFIX:
        raise InputError(f"{path} is neither a folder nor named as an exported model. End its name with {SUFFIX}.")
    bundle = fetch(store, version)
    if bundle.card.embeds_samples and not with_samples:
        raise InputError(
            f"The learner of {version.name}@{version.number} holds training samples' expression, which the file "
            "would give to whoever gets it. Give --with-samples if they may have it, or train another learner."
        )
    tested_scorer(bundle)
    extras = {name: run_file(store, version, name) for name in DESCRIPTIONS}
    if with_fingerprints:
        extras[FINGERPRINTS] = fingerprints_file(store, bundle.card)
    for position, validation in enumerate(bundle.card.validations):
        extras[validation_report(position)] = run_file(store, version, REPORT, validation.run_id)
    found = {name: content for name, content in extras.items() if content}
    write_whole(path, pack(bundle if bundle.cases else with_cases(bundle), found))
    return path


def import_model(store: Store, path: Path, name: str | None = None) -> Bundle:
    """Registers the next version of its name, as training would. MLflow's metadata is written anew."""
    archive = read_archive(path)
    tested_scorer(archive.bundle)
    card, extras = archive.bundle.card, dict(archive.extras)
    if FINGERPRINTS in extras:
        FingerprintRecord.read(extras[FINGERPRINTS], path, "Export it again, without --with-fingerprints if need be.")
    reports = [extras.pop(validation_report(position), None) for position in range(len(card.validations))]
    extras[IMPORTED] = json.dumps({"name": card.name, "version": card.version, "digest": archive.digest}).encode()
    anew = card.model_copy(update={"name": check_name(name or card.name), "version": None, "aliases": []})
    registered = _interrupted(store, anew, extras[IMPORTED])
    registered = registered or publish(store, replace(archive.bundle, card=anew), extras).card
    model, attached = f"{registered.name}@{registered.version}", {one.checksum for one in registered.validations}
    try:
        for validation, report in zip(card.validations, reports, strict=True):
            if validation.checksum not in attached:
                attach(store, registered, validation, {REPORT: report} if report else {})
    except StoreError as error:
        raise StoreError(f"{error} {model} lacks validations until you import the file again.") from None
    return load_bundle(store, model)


def _interrupted(store: Store, card: ModelCard, origin: bytes) -> ModelCard | None:
    """The name's newest version, if it came from this very file and did not get all of its validations."""
    newest = read_catalog(store).find(f"{card.name}@{LATEST}")
    if not (card.validations and newest and run_file(store, newest, IMPORTED) == origin):
        return None
    found = fetch(store, newest).card
    lacking = {one.checksum for one in card.validations} - {one.checksum for one in found.validations}
    return found if lacking else None
