"""What a version's run says of where it came from: the file that was imported, and the samples it was trained on."""

from prognosig_contracts.card import ModelCard
from prognosig_registry.fingerprints import FINGERPRINTS
from prognosig_registry.store.cache import run_file
from prognosig_registry.store.catalog import read_catalog
from prognosig_registry.store.location import Store

IMPORTED = "imported.json"


def fingerprints_file(store: Store, card: ModelCard) -> bytes | None:
    """An adapted model has its parent's. Once imported it has only what it came with: that name is another's here."""
    catalog = read_catalog(store)
    version = catalog.find(f"{card.name}@{card.version}")
    if card.adaptation and not (version and run_file(store, version, IMPORTED)):
        version = catalog.find(card.adaptation.parent)
    return run_file(store, version, FINGERPRINTS) if version else None
