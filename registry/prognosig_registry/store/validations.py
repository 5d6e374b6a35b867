"""Attaching an external cohort's result to a version. The bundle itself never changes."""

from collections.abc import Mapping

from prognosig_contracts.card import ModelCard
from prognosig_contracts.evidence import Evidence, Validation
from prognosig_registry.store.catalog import VALIDATION_TAG
from prognosig_registry.store.location import Store
from prognosig_registry.store.runs import evidence_metrics, log_run

# A tag holds a few thousand characters, so the curves and tables stay in the run.
_IN_TAG = {"scheme", "samples", "patients", "events", "beats_chance", "primary_metric", "chance", "metrics"}
_IN_TAG |= {"caveats", "refused", "training_samples"}


def attach(store: Store, card: ModelCard, validation: Validation, files: Mapping[str, bytes]) -> None:
    """A second result for the same files and options replaces the first on the version; both runs stay."""
    evidence, model = validation.evidence, f"{card.name}@{card.version}"
    run_id = log_run(
        store,
        f"{model} on {validation.cohort}",
        metrics=evidence_metrics(evidence),
        parameters={"model": model, "cohort": validation.cohort, "sha256.cohort": validation.checksum},
        tags={
            "task": "validation",
            "endpoint": validation.endpoint,
            "beats_chance": str(evidence.beats_chance).lower(),
        },
        files={**files, "evidence.json": evidence.model_dump_json(indent=1).encode()},
        started=validation.created,
    )
    brief = Evidence(**evidence.model_dump(include=_IN_TAG))
    text = validation.model_copy(update={"run_id": run_id, "evidence": brief}).model_dump_json(exclude_defaults=True)
    with store.errors(), store.lock():
        store.client().set_model_version_tag(card.name, str(card.version), VALIDATION_TAG + validation.checksum, text)
