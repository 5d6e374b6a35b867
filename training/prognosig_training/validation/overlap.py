"""Keeping a model's own training samples out of its validation, and out of the evidence for its genes."""

from collections.abc import Mapping

import numpy as np

from prognosig_contracts.card import ModelCard
from prognosig_contracts.errors import InputError, counted
from prognosig_contracts.tables import Matrix
from prognosig_registry.store.location import Store
from prognosig_registry.store.origins import fingerprints_file
from prognosig_training.assembly.roster import Roster
from prognosig_training.cohort import Cohort
from prognosig_training.validation.fingerprints import Fingerprints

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
    caveats = [f"Left out as the model's own training patients: {counted(count, 'sample')}."] if count else []
    if stored.set_aside and (tested := int(np.sum(stored.set_aside.recognises(samples, patients) & ~seen))):
        caveats.append(f"Not from another cohort, but set aside by `--set split`: {counted(tested, 'sample')}.")
    return count, caveats


def chosen_with(card: ModelCard, store: Store, *, cells: bool) -> Fingerprints | None:
    """The samples that chose a model's genes. The types of a patient's cells say nothing of their outcome."""
    return stored_fingerprints(card, store) if card.tuned and (card.method == "celltype") == cells else None


def check_genes_are_from_others(cohort: Cohort, card: ModelCard, stored: Fingerprints) -> None:
    """`card` is of the model that gave the genes."""
    if seen := stored.recognises(cohort.raw, cohort.patient_ids).sum():
        raise InputError(
            f"The genes of {card.name}@{card.version} were selected with {seen:,} of these {len(cohort.features):,} "
            "samples, or with their patients, so cross-validation would be inflated. Leave those out, or leave out "
            "--genes to select inside the folds. If only their ids are alike, give the genes as a file."
        )


def stored_fingerprints(card: ModelCard, store: Store) -> Fingerprints | None:
    content = fingerprints_file(store, card)
    remedy = "Restore it in its MLflow run from a backup, or train or import the model again."
    return Fingerprints.read(content, f"{card.name}@{card.version}", remedy) if content else None
