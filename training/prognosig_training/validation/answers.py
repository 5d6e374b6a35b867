"""The scorer's answers as held-out predictions, so that what is validated is what is served."""

from collections.abc import Sequence

import numpy as np

from prognosig_contracts.predictions import Prediction
from prognosig_registry.frozen import LabelHead, RiskHead
from prognosig_registry.scoring.heads import group_names
from prognosig_training.cohort import Context, Outcome, Survival
from prognosig_training.evaluation.held_out import HeldOut, Trial
from prognosig_training.export.hazards import supported
from prognosig_training.methods.base import HORIZONS


def trial_of(answers: Sequence[Prediction], head: RiskHead | LabelHead, outcome: Outcome, context: Context) -> Trial:
    blocks = [np.arange(len(answers))]
    if isinstance(head, LabelHead):
        output = np.array([list(one["probabilities"].values()) for one in answers])
        plausible = np.array([[label in one["plausible_labels"] for label in head.labels] for one in answers])
        return Trial([HeldOut(output, blocks, plausible=plausible)], outcome, context, None)
    assert isinstance(outcome, Survival)
    names, own = group_names(len(head.cutoffs)), [horizon.years for horizon in head.horizons]
    horizons = supported(own or HORIZONS, outcome).tolist()
    risks = {
        at: np.array([1 - one["survival"][position]["probability"] for one in answers])
        for position, at in enumerate(own)
        if at in horizons
    }
    output = np.array([[one["risk_score"]] for one in answers])
    groups = np.array([names.index(one["risk_group"]) for one in answers])
    return Trial([HeldOut(output, blocks, groups, risks)], outcome, context, None, names, horizons)
