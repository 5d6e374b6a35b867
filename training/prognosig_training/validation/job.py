"""A validation: the frozen model scores the cohort as it would a request. Nothing is refitted, and no sign flipped."""

import hashlib
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from prognosig_contracts.card import ModelCard
from prognosig_contracts.errors import InputError
from prognosig_contracts.evidence import Evidence, Validation
from prognosig_contracts.predictions import Prediction
from prognosig_contracts.tables import Floats, Ints, Matrix
from prognosig_registry.scoring.scorer import Scorer
from prognosig_registry.store.cache import load_bundle
from prognosig_registry.store.location import Store
from prognosig_registry.store.validations import attach
from prognosig_training.assembly.cohort import input_checksums, patients_are_known
from prognosig_training.assembly.context import read_context
from prognosig_training.assembly.inputs import read_joined
from prognosig_training.assembly.patients import number_patients, patient_column
from prognosig_training.assembly.roster import Roster, matching
from prognosig_training.assembly.survival import endpoint_of
from prognosig_training.evaluation.assess import assess
from prognosig_training.evaluation.signatures import on_new_cohort
from prognosig_training.export.bundle import now
from prognosig_training.report.page import report_files
from prognosig_training.report.subject import Subject
from prognosig_training.validation.answers import trial_of
from prognosig_training.validation.options import ValidationOptions, options_for
from prognosig_training.validation.outcomes import ExternalOutcome
from prognosig_training.validation.overlap import drop_training_samples

MIN_SAMPLES = 10
_DEFINING = {"time", "event", "event_values", "competing", "label", "levels", "where", "group"}


def run_validation(given: Mapping[str, Any], store: Store) -> Evidence:
    started, scorer = now(), Scorer(load_bundle(store, given["model"]))
    if scorer.card.reads_proteins:
        raise InputError(
            "A `secretome` model keeps no sequences, so homologues of its training proteins could not be left out. "
            "Train on the new labels instead, or compare them with `prognosig predict`."
        )
    card, options = scorer.card, options_for(scorer.card, given)
    cells, columns = card.method == "celltype", [one for one in (options.time, options.event, options.label) if one]
    matrix, roster, _ = read_joined(options, scorer.genes, columns, [*scorer.annotations, options.competing])
    for condition in options.where:
        roster.keep(matching(roster, condition, staged=not cells), f"excluded by --where {condition}")
    if group := patient_column(options.group, roster):
        roster.keep(roster.cells(group), f"no value for {group}")
    reader = ExternalOutcome(roster, options, card, cells=cells)
    wanted = {name.casefold() for name in scorer.annotations}
    matrix = replace(
        matrix, annotations={name: one for name, one in roster.columns.items() if name.casefold() in wanted}
    )
    checksums = input_checksums(options, matrix.samples)
    seen, caveats = drop_training_samples(roster, matrix, group, card, checksums, store)
    before = len(roster.rows)
    answers = _answers(scorer, matrix, roster)
    scored = matrix.take(roster.rows)
    outcome = reader.read(number_patients(roster, group, scored.values))
    clinical = options.compare_with or _covariates_at_hand(card, roster)
    trial = trial_of(
        answers, scorer.bundle.scoring.head, outcome, read_context(roster, columns, clinical, options.subgroups)
    )
    primary = (card.adaptation.parent_evidence if card.adaptation else card.evidence).primary_metric or ""
    evidence = assess(trial, primary, "external validation", patients_known=patients_are_known(group, roster.ids))

    endpoint = options.endpoint or (card.endpoint if options.label else endpoint_of(options.event or ""))
    if endpoint.casefold() != card.endpoint.casefold():
        caveats.append(f"The model predicts {card.endpoint}, and is tested here on {endpoint}.")
    if refused := before - len(answers):
        caveats.append(f"The model refused {refused:,} of {before:,} samples, and the figures leave them out.")
    evidence.yardsticks = on_new_cohort(card, scored, trial)
    if unknown := sum(one.get("plausible_labels") == [] for one in answers):
        caveats.append(
            f"The model calls {unknown:,} of {len(answers):,} cells unknown. Only accuracy_unknown_as_wrong counts "
            "them as missed; the other accuracies take their most probable class."
        )
    counts = {"left_out": roster.dropped, "refused": refused, "training_samples": seen}
    evidence = evidence.model_copy(update={"caveats": caveats, **counts})
    checksum = _checksum(options, checksums, card)
    validation = Validation(
        cohort=options.title, checksum=checksum, endpoint=endpoint, evidence=evidence, run_id="", created=started
    )

    def expression(rows: Ints, genes: Ints) -> Floats:
        return scorer.features(scored.take(rows.tolist()))[0][:, genes]

    attach(store, card, validation, report_files(Subject(scorer.bundle, trial, expression, validation=validation)))
    return evidence


def _answers(scorer: Scorer, matrix: Matrix, roster: Roster) -> list[Prediction]:
    """Of the samples that were scored, which are then all that the roster has left."""
    answers = scorer.predict(matrix.take(roster.rows))
    refusals = [one["notes"][0] for one in answers if one["status"] == "refused"]
    if len(refusals) > len(answers) / 2:
        raise InputError(
            f"The model refused {len(refusals):,} of {len(answers):,} samples, so nothing was recorded. "
            f"The first: {refusals[0]['message']}"
        )
    for code in dict.fromkeys(note["code"] for note in refusals):
        kept = [one["status"] == "ok" or one["notes"][0]["code"] != code for one in answers]
        roster.keep(kept, f"refused by the model ({code})")
        answers = [one for one, stays in zip(answers, kept, strict=True) if stays]
    if len(answers) < MIN_SAMPLES:
        raise InputError(f"A validation needs {MIN_SAMPLES} samples or more, and {len(answers)} are usable. Add more.")
    return answers


def _covariates_at_hand(card: ModelCard, roster: Roster) -> list[str]:
    """A covariate may be constant in this cohort, and then there is nothing to adjust for."""
    written = card.settings.get("covariates")
    pairs = zip(map(str, written if isinstance(written, list) else []), card.covariates, strict=True)
    return [text for text, name in pairs if len(set(roster.cells(name)) - {None}) > 1]


def _checksum(options: ValidationOptions, files: Mapping[str, str], card: ModelCard) -> str:
    defined = options.model_dump_json(include=_DEFINING).casefold()
    scope = [card.labels, card.stratum, card.settings.get("censor_at")]
    return hashlib.sha256(repr([sorted(files.items()), defined, scope]).encode()).hexdigest()[:32]
