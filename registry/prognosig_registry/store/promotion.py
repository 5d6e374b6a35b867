"""Who gets the `champion` and `challenger` aliases."""

import getpass
import os
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any

from pydantic import ValidationError

from prognosig_contracts.card import ModelCard
from prognosig_contracts.errors import InputError, PrognosigError, StoreError, some
from prognosig_contracts.promotions import Promotion, SharedResult
from prognosig_registry.scoring.cases import tested_scorer
from prognosig_registry.store.cache import fetch
from prognosig_registry.store.catalog import CHALLENGER, CHAMPION, LATEST, Catalog, Version, read_catalog
from prognosig_registry.store.comparison import shared_results
from prognosig_registry.store.location import Store

if TYPE_CHECKING:
    from mlflow import MlflowClient

MAX_REASON = 1000
# On the registered name, followed by a serial number.
_HISTORY_TAG = "prognosig.promotion."
_ANYWAY = "To promote it anyway, give --force and --reason."


def alias_for_new_version(card: ModelCard, catalog: Catalog) -> str | None:
    if not deserves_alias(card):
        return None
    return CHALLENGER if catalog.find(card.name) else CHAMPION


def deserves_alias(card: ModelCard) -> bool:
    """Until it is validated, an adapted model takes its standing from its parent's evidence."""
    if card.adaptation and not card.validations:
        return card.adaptation.parent_evidence.beats_chance
    return card.beats_chance


def promote(store: Store, reference: str, *, force: bool = False, reason: str | None = None) -> Promotion:
    """Makes a version the champion. A bare name means its challenger."""
    if force and not (reason and reason.strip()):
        raise InputError("--force needs --reason, which is recorded with the version.")
    _candidate(read_catalog(store), reference)
    with store.errors():
        client = store.client()
        with store.lock():
            catalog = read_catalog(store)
            version = _candidate(catalog, reference)
            card, champion = tested_scorer(fetch(store, version)).card, catalog.find(version.name)
            reigning = _card_of(store, champion) if champion and champion != version else None
            compared = shared_results(card, reigning) if reigning else []
            if not force:
                _check_worthy(card, reigning, compared)
            details = {"forced": force, "was_challenger": CHALLENGER in version.aliases, "compared": compared}
            return _crown(client, version, champion, action="promote", reason=reason, **details)


def _candidate(catalog: Catalog, reference: str) -> Version:
    if reference in catalog.by_name and not catalog.find(f"{reference}@{CHALLENGER}"):
        newest = catalog.by_name[reference][-1].number
        raise InputError(
            f"'{reference}' has no challenger. Name the version to promote, such as '{reference}@{newest}'."
        )
    return catalog.resolve(reference if "@" in reference else f"{reference}@{CHALLENGER}")


def _check_worthy(card: ModelCard, champion: ModelCard | None, compared: Sequence[SharedResult]) -> None:
    model = f"{card.name}@{card.version}"
    if not deserves_alias(card):
        tested = [one.evidence for one in card.validations] if card.adaptation else []
        failed = next((one for one in tested if not one.beats_chance), card.evidence)
        raise InputError(f"{model} does not beat chance: {failed.headline}. {_ANYWAY}")
    if champion and (change := _change_of_meaning(card, champion)):
        raise InputError(f"{model} {change}. Train it under another name, or give --force and --reason.")
    for result in compared:
        if result.clearly_worse:
            raise InputError(f"{model} is clearly worse on {result}. {_ANYWAY} `models rollback` undoes a promotion.")


def _change_of_meaning(card: ModelCard, champion: ModelCard) -> str | None:
    """Clients ask by name, and would read the new answers as they read the old."""
    if card.task != champion.task:
        return f"is a {card.task} model and the champion is not, so clients would get other fields"
    if card.endpoint.casefold() != champion.endpoint.casefold():
        return f"predicts '{card.endpoint}', and the champion '{champion.endpoint}'"
    if differing := set(card.labels or ()) ^ set(champion.labels or ()):
        return f"and the champion have different labels: only one of them has {some(sorted(differing))}"
    if card.probability_kind != champion.probability_kind:
        return f"gives {card.probability_kind}, and the champion {champion.probability_kind}"
    return None


def rollback(store: Store, name: str, *, reason: str | None = None) -> Promotion:
    """Undoes the last promotion that still stands."""
    if "@" in name:
        raise InputError(f"A rollback takes a bare name. To choose the version, use `models promote {name[:120]}`.")
    read_catalog(store).resolve(name)
    with store.errors():
        client = store.client()
        with store.lock():
            catalog = read_catalog(store)
            champion = catalog.resolve(name)
            standing = _standing(_history(client, name), champion.number)
            if not standing or standing[-1].version != champion.number or standing[-1].replaced is None:
                raise InputError(
                    f"No recorded promotion put {name}@{champion.number} in another version's place, so there is none "
                    f"to undo. Use `models promote {name}@N`."
                )
            version = catalog.resolve(f"{name}@{standing[-1].replaced}")
            # A version that no longer loads must not take over.
            tested_scorer(fetch(store, version))
            record = _crown(client, version, champion, action="rollback", reason=reason)
            if standing[-1].was_challenger and not catalog.find(f"{name}@{CHALLENGER}"):
                client.set_registered_model_alias(name, CHALLENGER, str(champion.number))
            return record


def history(store: Store, name: str) -> list[Promotion]:
    """Oldest first."""
    name = read_catalog(store).resolve(f"{name.partition('@')[0]}@{LATEST}").name
    with store.errors():
        return _history(store.client(), name)


def _history(client: MlflowClient, name: str) -> list[Promotion]:
    tags = sorted(client.get_registered_model(name).tags.items())
    try:
        return [Promotion.model_validate_json(text) for tag, text in tags if tag.startswith(_HISTORY_TAG)]
    except ValidationError:
        raise StoreError(
            f"A tag {_HISTORY_TAG}N of '{name}' was edited. Restore or delete it in the MLflow UI."
        ) from None


def _standing(records: Sequence[Promotion], champion: int) -> list[Promotion]:
    standing: list[Promotion] = []
    for record, after in zip(records, [*(one.replaced for one in records[1:]), champion], strict=False):
        # The record is written before the alias moves, so an interruption leaves one that changed nothing.
        if after != record.replaced:
            standing = standing[:-1] if record.action == "rollback" else [*standing, record]
    return standing


def _crown(client: MlflowClient, version: Version, champion: Version | None, **details: Any) -> Promotion:
    name, number, replaced = version.name, str(version.number), champion.number if champion else None
    if len(details["reason"] or "") > MAX_REASON:
        raise InputError(f"--reason is over {MAX_REASON:,} characters. Shorten it.")
    at = datetime.now(UTC).replace(microsecond=0)
    record = Promotion(name=name, version=version.number, replaced=replaced, by=_account(), at=at, **details)
    if version == champion:
        return record
    tags = client.get_registered_model(name).tags
    serial = max((int(tag[-6:]) for tag in tags if tag.startswith(_HISTORY_TAG) and tag[-6:].isdigit()), default=0) + 1
    client.set_registered_model_tag(name, f"{_HISTORY_TAG}{serial:06}", record.model_dump_json())
    for key, value in {"at": at.isoformat(), "by": record.by, "reason": record.reason}.items():
        client.set_model_version_tag(name, number, f"promoted.{key}", value or "")
    client.set_registered_model_alias(name, CHAMPION, number)
    if CHALLENGER in version.aliases:
        client.delete_registered_model_alias(name, CHALLENGER)
    return record


def _account() -> str:
    try:
        return getpass.getuser()
    except KeyError, OSError:  # As in a container that is run under a bare number.
        return f"user {os.getuid()}"


def _card_of(store: Store, version: Version) -> ModelCard | None:
    """None for a damaged champion, which must stay replaceable."""
    try:
        return fetch(store, version).card
    except PrognosigError:
        return None
