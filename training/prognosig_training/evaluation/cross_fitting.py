"""What a served model would have answered for each held-out fold: groups, probabilities and plausible labels.

Groups use the fold's own training cut-off. Hazards and thresholds are fitted to the other folds' held-out outputs.
"""

from collections.abc import Sequence

import numpy as np

from prognosig_contracts.tables import Floats, Ints
from prognosig_registry.scoring.probabilities import EventFree
from prognosig_training.cohort import Cohort, Labels, Survival, centred
from prognosig_training.evaluation.held_out import HeldOut
from prognosig_training.export.hazards import fit_hazards
from prognosig_training.export.heads import label_head
from prognosig_training.splits import Split


def held_out_risks(
    output: Floats,
    splits: Sequence[Split],
    blocks: Sequence[Ints],
    cutoffs: Sequence[Floats],
    cohort: Cohort,
    horizons: Floats,
) -> HeldOut:
    outcome, scores, terms = cohort.outcome, output[:, 0], centred(cohort.features.clinical)
    assert isinstance(outcome, Survival)
    groups, risks = np.empty(len(scores), dtype=np.intp), np.empty((len(scores), len(horizons)))
    for (train, test), own in zip(splits, cutoffs, strict=True):
        groups[test] = own.searchsorted(scores[test])
        hazards = fit_hazards(scores[None, train], terms[train], outcome[train], horizons, cohort.strata)
        risks[test] = 1 - EventFree(hazards)(scores[test], terms[test], outcome[test].stratum)[:, 0].T
    return HeldOut(output, blocks, groups, dict(zip(horizons.tolist(), risks.T, strict=True)))


def held_out_labels(output: Floats, splits: Sequence[Split], blocks: Sequence[Ints], labels: Labels) -> HeldOut:
    plausible = output.argmax(axis=1)[:, None] == np.arange(output.shape[1])
    for train, test in splits:
        plausible[test] |= output[test] >= label_head(output[None, train], labels[train]).plausible_from
    return HeldOut(output, blocks, plausible=plausible)
