"""Compares a survival model with clinical columns and with other models, by ROC curves and DeLong's test.

The models are frozen, and score the cohort as they would a request. Samples that any of them was fitted to are left
out, and so are those that any refuses.
"""

from dataclasses import replace

import numpy as np
import pandas as pd
from pydantic import Field, PositiveFloat

from prognosig_contracts.errors import InputError
from prognosig_contracts.recipe import CohortOptions, Names, TimeUnit
from prognosig_contracts.tables import Floats, Matrix
from prognosig_registry.scoring.scorer import Scorer
from prognosig_registry.store.cache import load_bundle
from prognosig_registry.store.location import Store
from prognosig_training.analyses.base import Analysis
from prognosig_training.assembly.cohort import input_checksums
from prognosig_training.assembly.context import read_context
from prognosig_training.assembly.inputs import read_joined
from prognosig_training.assembly.patients import number_patients, patient_column
from prognosig_training.assembly.roster import Roster, matching
from prognosig_training.cohort import Survival
from prognosig_training.evaluation.held_out import HeldOut, Trial
from prognosig_training.evaluation.rivals import clinical_scores
from prognosig_training.evaluation.roc import HEADER, MODEL, STATUS, as_rows, compare
from prognosig_training.export.hazards import supported
from prognosig_training.figures.roc import roc_figure
from prognosig_training.methods.base import HORIZONS
from prognosig_training.progress import Progress
from prognosig_training.result import Result
from prognosig_training.validation.options import options_for
from prognosig_training.validation.outcomes import ExternalOutcome
from prognosig_training.validation.overlap import drop_training_samples

_OF_THE_COHORT = ("expression", "clinical", "where", "group", "genes_in", "probes", "time", "event", "time_unit")


class Roc(Analysis, CohortOptions):
    model: str = Field(title="MODEL", description="The survival model to test.")
    against: Names = Field(default=[], title="MODEL,MODEL", description="Other survival models, such as formulas.")
    compare_with: Names = Field(default=[], title="COL,COL", description="Clinical columns, such as stage.")
    time: str | None = Field(default=None, title="COL", description="By default, as the model was trained.")
    event: str | None = Field(default=None, title="COL", description="By default, as the model was trained.")
    time_unit: TimeUnit | None = Field(default=None, description="Needed only if the column's name does not say it.")
    event_values: Names = Field(default=[], title="A,B", description="The statuses that are events.")
    years: PositiveFloat | None = Field(default=None, description="The horizon; by default 5, or the nearest known.")

    def run(self, progress: Progress) -> Result:
        if self.genes is not None or self.reaches:
            raise InputError("`analyze roc` uses each model's own genes. Leave out --genes and --reaches.")
        store = Store.from_environment()
        scorers = [_scorer(store, model) for model in (self.model, *self.against)]
        given = {key: value for key, value in self if key in _OF_THE_COHORT}
        options = options_for(scorers[0].card, given | {"event_values": self.event_values or None})
        columns = [one for one in (options.time, options.event) if one]
        matrix, roster, read = read_joined(options, None, columns, [n for one in scorers for n in one.annotations])
        for condition in self.where:
            roster.keep(matching(roster, condition, staged=True), f"excluded by --where {condition}")
        if group := patient_column(self.group, roster):
            roster.keep(roster.cells(group), f"no value for {group}")
        reader, caveats = ExternalOutcome(roster, options, scorers[0].card, cells=False), []
        for card in (scorer.card for scorer in scorers):
            if card.method == "formula":
                caveats.append(f"{card.name} is favoured if its weights were fitted to any of these patients.")
            else:
                checksums = input_checksums(options, matrix.samples)
                seen, said = drop_training_samples(roster, matrix, group, card, checksums, store)
                caveats += [] if seen else said
        own, *others = _scores(scorers, matrix, roster)
        outcome = reader.read(number_patients(roster, group, matrix.take(roster.rows).values))
        assert isinstance(outcome, Survival)
        horizons = supported([self.years] if self.years else HORIZONS, outcome).tolist()
        if self.years and not horizons:
            raise InputError(f"Too few patients had the event by {self.years:g} years, or reached it. Change --years.")
        context = read_context(roster, columns, self.compare_with, [])
        rivals = {name: [one] for name, one in clinical_scores(context, outcome).items()}
        rivals |= {_title(scorer): [score] for scorer, score in zip(scorers[1:], others, strict=True)}
        trial = Trial([HeldOut(own[:, None], [np.arange(len(own))])], outcome, context, None, horizons=horizons)
        found = compare(trial, rivals)
        summary = {"samples": len(own), "events": int(outcome.event.sum())} | {
            "auc_event_status" if one.outcome == STATUS else "auc": one.auc.value for one in found if one.score == MODEL
        }
        remarks = [f"{_title(scorers[0])} on {len(own):,} of {read:,} samples."]
        remarks += [f"Left out {count:,}: {reason}." for reason, count in roster.dropped.items()]
        table = pd.DataFrame(as_rows(found), columns=HEADER)
        return Result({"areas": table}, {"curves": roc_figure(trial, rivals, found)}, summary, [*remarks, *caveats])


def _scorer(store: Store, model: str) -> Scorer:
    scorer = Scorer(load_bundle(store, model))
    if scorer.card.task != "survival":
        raise InputError(f"{_title(scorer)} predicts {scorer.card.endpoint}. Name a survival model, or use `validate`.")
    return scorer


def _title(scorer: Scorer) -> str:
    return f"{scorer.card.name}@{scorer.card.version}"


def _scores(scorers: list[Scorer], matrix: Matrix, roster: Roster) -> Floats:
    """Models by samples, for the samples that every model scores, which are then all that the roster has left."""
    samples, scores = replace(matrix, annotations=roster.columns).take(roster.rows), []
    for scorer in scorers:
        answers = scorer.predict(samples)
        refusals = [one["notes"][0]["message"] for one in answers if one["status"] == "refused"]
        if len(refusals) > len(answers) / 2:
            raise InputError(f"{_title(scorer)} refused {len(refusals):,} of {len(answers):,} samples. {refusals[0]}")
        scores.append([one.get("risk_score", np.nan) for one in answers])
    scored = ~np.isnan(np.sum(scores, axis=0))
    roster.keep(scored, "refused by a model")
    return np.array(scores)[:, scored]
