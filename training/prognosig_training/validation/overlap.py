"""Keeping a model's own training samples out of its validation."""

from collections.abc import Mapping

import numpy as np

from prognosig_contracts.card import ModelCard
from prognosig_contracts.errors import InputError
from prognosig_contracts.tables import Matrix
from prognosig_registry.store.cache import run_file
from prognosig_registry.store.catalog import read_catalog
from prognosig_registry.store.location import Store
from prognosig_training.assembly.roster import Roster
from prognosig_training.validation.fingerprints import FILE, Fingerprints

_REMEDY = "Give a cohort of other patients; the card already has the cross-validated figures of these."


def drop_training_samples(
    roster: Roster, matrix: Matrix, group: str | None, card: ModelCard, checksums: Mapping[str, str], store: Store
) -> tuple[int, list[str]]:
    """How many there were, and what the verdict must say."""
    stored = stored_fingerprints(card, store)
    model = f"{card.name}@{card.version}"
    if stored is None:
        if any(card.data.checksums.get(role) == checksums[role] for role in ("expression", "sample_ids")):
            raise InputError(f"This is the cohort that {model} was trained on. {_REMEDY}")
        return 0, ["This version kept no record of its training samples, so a few of them here would go unnoticed."]
    samples, names = matrix.take(roster.rows), roster.cells(group) if group else roster.ids
    patients = [name or "" for name in names]
    seen = stored.recognises(samples, patients)
    # Another sample of a training patient is no new patient either.
    seen = np.isin(patients, np.array(patients)[seen])
    if seen.all():
        raise InputError(
            f"All {len(seen):,} samples were in the training set of {model}, or their patients were. {_REMEDY}"
        )
    roster.keep(~seen, "in the training set, or of a patient who was")
    count = int(seen.sum())
    return count, [f"{count:,} samples were in the training set, or their patients were, and are left out."] * bool(
        count
    )


def stored_fingerprints(card: ModelCard, store: Store) -> Fingerprints | None:
    version = read_catalog(store).find(card.adaptation.parent if card.adaptation else f"{card.name}@{card.version}")
    content = run_file(store, version, FILE) if version else None
    return Fingerprints.model_validate_json(content) if content else None
