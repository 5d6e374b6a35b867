"""The evidence that two versions share. Figures from different patients or outcomes are not comparable."""

from prognosig_contracts.card import ModelCard
from prognosig_contracts.evidence import Evidence
from prognosig_contracts.promotions import SharedResult

_OUTCOME_SETTINGS = ("time", "event", "event_values", "label", "where", "censor_at", "strata", "group")


def training_cohort(card: ModelCard) -> tuple[object, ...]:
    """Equal for two models that were cross-validated on the same patients and outcome."""
    evidence, settings = card.evidence, [str(card.settings.get(name)).casefold() for name in _OUTCOME_SETTINGS]
    return card.data.checksums.get("sample_ids"), evidence.samples, evidence.events, *(card.labels or ()), *settings


def shared_results(challenger: ModelCard, champion: ModelCard) -> list[SharedResult]:
    pairs: list[tuple[str, Evidence, Evidence]] = []
    if training_cohort(challenger) == training_cohort(champion):
        pairs.append(("cross-validation", challenger.evidence, champion.evidence))
    theirs = {one.checksum: one.evidence for one in champion.validations}
    pairs += [
        (one.cohort, one.evidence, theirs[one.checksum]) for one in challenger.validations if one.checksum in theirs
    ]
    return [
        SharedResult(cohort=cohort, metric=metric, challenger=new.metrics[metric], champion=old.metrics[metric])
        for cohort, new, old in pairs
        if (metric := old.primary_metric) and metric in new.metrics
    ]
