"""Known signatures' risk groups, and their figures on a cohort that validates the model."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from prognosig_contracts.card import ModelCard
from prognosig_contracts.errors import InputError
from prognosig_contracts.evidence import Estimate, Yardstick
from prognosig_contracts.genes import find_features
from prognosig_contracts.tables import Floats, Ints, Matrix
from prognosig_registry.scoring.heads import group_names
from prognosig_training.assembly.scale import fit_transform
from prognosig_training.cohort import Context, Features, Survival
from prognosig_training.evaluation.held_out import HeldOut, Trial
from prognosig_training.evaluation.intervals import Measured, estimate
from prognosig_training.evaluation.metrics import measure
from prognosig_training.evaluation.refitting import standardised_by
from prognosig_training.evaluation.risk_groups import hazard_ratios
from prognosig_training.export.heads import cutoffs
from prognosig_training.methods import SurvivalMethod
from prognosig_training.splits import Split

LEAST_COVERAGE = 0.5


def compared(
    model: Sequence[Measured], measured: Sequence[Measured], patients: Ints, folds: int | None, **fields: Any
) -> Yardstick:
    difference = estimate([own.less(one) for own, one in zip(model, measured, strict=False)], patients, folds)
    if difference is None:
        return Yardstick(**fields, result="not evaluable")
    result = "better" if difference.lower > 0 else "worse" if difference.upper < 0 else "no clear difference"
    figures = {"estimate": estimate(measured, patients, folds), "difference": difference, "result": result}
    return Yardstick.model_validate(fields | figures)


def grouped(
    outputs: Sequence[Floats], splits: Sequence[Split], blocks: Sequence[Ints], method: SurvivalMethod
) -> HeldOut:
    """`outputs` are each fold's scores of every sample. Its test rows are cut where its training rows say."""
    # A cut-off that was given as a score means nothing for another score.
    by_share = method.model_copy(update={"cutoff": [], "risk_groups": len(method.cutoff) + 1} if method.cutoff else {})
    held_out, groups = np.empty_like(outputs[0]), np.empty(len(outputs[0]), dtype=np.intp)
    for output, (train, test) in zip(outputs, splits, strict=True):
        held_out[test], groups[test] = output[test], cutoffs(output[train, 0], by_share).searchsorted(output[test, 0])
    return HeldOut(held_out, blocks, groups)


def high_against_low(repeats: Sequence[HeldOut], outcome: Survival, folds: int | None, groups: int) -> Estimate | None:
    no_terms = Context([], np.zeros((len(outcome.years), 0)))
    return hazard_ratios(Trial(repeats, outcome, no_terms, folds, group_names(groups - 1)), outcome)[0].alone


def on_new_cohort(card: ModelCard, matrix: Matrix, trial: Trial) -> list[Yardstick]:
    """The signatures that were fitted beside the model. No outcome of this cohort has a part in their scores."""
    training = card.adaptation.parent_evidence if card.adaptation else card.evidence
    signatures, outcome = [one for one in training.yardsticks if one.weights], trial.outcome
    if not (signatures and isinstance(outcome, Survival)):
        return []
    try:
        _, values = fit_transform(matrix, "auto", cells=False, rank_among=np.arange(len(matrix.features)))
    except InputError:
        # Another gene's stray value must not stop the model's own validation.
        note = "The scale of the cohort's genes is unclear."
        return [Yardstick(kind="signature", name=one.name, result="not evaluable", note=note) for one in signatures]
    return [_scored(one, replace(matrix, values=values), trial, outcome) for one in signatures]


def _scored(signature: Yardstick, matrix: Matrix, trial: Trial, outcome: Survival) -> Yardstick:
    positions = find_features(list(signature.weights), matrix.features)
    found = {at[0]: weight for at, weight in zip(positions, signature.weights.values(), strict=True) if at}
    fields: dict[str, Any] = {"kind": "signature", "name": signature.name, "genes": signature.genes}
    fields["genes_found"] = len(found)
    if len(found) < LEAST_COVERAGE * len(signature.weights):
        note = f"The cohort has under {LEAST_COVERAGE:.0%} of the genes that it was fitted with."
        return Yardstick(**fields, result="not evaluable", note=note)
    [model], genes, rows = trial.repeats, np.array(list(found)), np.arange(len(matrix.samples))
    features = standardised_by(Features(matrix.values[:, genes], genes, np.zeros((len(rows), 0))), rows)
    scores = features.expression @ np.array(list(found.values()))
    # Its groups are as large as the model's, so that their hazard ratios can be compared.
    groups = np.sort(model.groups)[np.sort(scores).searchsorted(scores)]
    own = HeldOut(scores[:, None], model.blocks, groups)
    theirs, its = ([measure(outcome, one.output, one.blocks)["c_index"]] for one in (model, own))
    ratio = high_against_low([own], outcome, None, len(trial.group_names))
    return compared(theirs, its, outcome.patients, None, **fields, hazard_ratio=ratio)
