"""ROC curves of a model and of what it is compared with."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import cycle, product
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from prognosig_contracts.evidence import Roc
from prognosig_contracts.tables import Flags, Floats
from prognosig_training.cohort import Survival
from prognosig_training.evaluation.held_out import Trial
from prognosig_training.evaluation.metrics import within_strata
from prognosig_training.evaluation.roc import MODEL, STATUS, definitions
from prognosig_training.figures.style import COLOURS, short, styled

_FALSE_POSITIVES = np.linspace(0, 1, 201)
_MOST_INSIDE = 5


def mean_curve(blocks: Iterable[tuple[Floats, Flags, Floats]]) -> tuple[Floats, Floats]:
    """From each block's scores, cases and weights. Its own curve counts as the AUC counts it, by its pairs."""
    curves, pairs = [], []
    for score, case, weight in blocks:
        rank = np.unique(-score, return_inverse=True)[1]
        hits, misses = (np.r_[0, np.bincount(rank, weight * side).cumsum()] for side in (case, ~case))
        if hits[-1] and misses[-1]:
            curves.append(np.interp(_FALSE_POSITIVES, misses / misses[-1], hits / hits[-1]))
            pairs.append(hits[-1] * misses[-1])
    if not curves:
        return np.zeros(0), np.zeros(0)
    return np.r_[0, _FALSE_POSITIVES], np.r_[0, np.average(curves, axis=0, weights=pairs)]


def roc_figure(trial: Trial, rivals: Mapping[str, Sequence[Floats]], found: Sequence[Roc]) -> Figure:
    """Like the areas, the curves compare samples only within a fold and a stratum."""
    assert isinstance(trial.outcome, Survival)
    panels = definitions(trial.outcome, trial.horizons)
    scores = {MODEL: [repeat.output[:, 0] for repeat in trial.repeats], **rivals}
    blocks = [within_strata(repeat.blocks, trial.outcome) for repeat in trial.repeats]
    looks = {MODEL: ("-", COLOURS[0])} | dict(zip(rivals, cycle(product(("-", "--", "-."), COLOURS[1:]))))
    # A long legend would cover the curves, so it goes under them.
    below = len(scores) > _MOST_INSIDE
    place: Any = {"loc": "upper center", "bbox_to_anchor": (0.5, -0.14)} if below else {"loc": "lower right"}
    with styled(4.8 * len(panels), 4.8 + 0.18 * len(scores) * below) as figure:
        for axes, cases in zip(figure.subplots(1, len(panels), squeeze=False)[0], panels, strict=True):
            axes.plot([0, 1], [0, 1], color=COLOURS[-1], lw=0.8, ls=":")
            for one in (one for one in found if one.outcome == cases.name):
                false, true = mean_curve(
                    (score[known], cases.case[known], cases.weight[known])
                    for score, own in zip(scores[one.score], blocks, strict=True)
                    for known in (rows[~np.isnan(score[rows])] for rows in own)
                )
                tested = "" if one.p_value is None else f", p = {one.p_value:.2g}"
                label = f"{short(one.score, 30)}: {one.auc.value:.3f}{tested}"
                style, colour = looks[one.score]
                emphasis: Any = {"lw": 2.2, "zorder": 3} if one.score == MODEL else {"lw": 1.2}
                axes.plot(false, true, ls=style, color=colour, label=label, **emphasis)
            title = cases.name.capitalize() + " (ignores censoring)" * (cases.name == STATUS)
            axes.set(xlabel="1 - specificity", ylabel="Sensitivity", title=title, xlim=(0, 1), ylim=(0, 1.01))
            axes.legend(frameon=False, fontsize=8, title="AUC", **place)
    return figure
