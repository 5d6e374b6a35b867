"""ROC curves of a model and of what it is compared with."""

from collections.abc import Mapping, Sequence
from itertools import cycle

import numpy as np
from matplotlib.figure import Figure
from scipy.stats import rankdata
from sklearn.metrics import roc_curve

from prognosig_contracts.evidence import Roc
from prognosig_contracts.tables import Floats
from prognosig_training.cohort import Survival
from prognosig_training.evaluation.held_out import Trial
from prognosig_training.evaluation.roc import MODEL, STATUS, definitions
from prognosig_training.figures.style import COLOURS, styled


def roc_figure(trial: Trial, rivals: Mapping[str, Sequence[Floats]], found: Sequence[Roc]) -> Figure:
    """The curves are of the first repeat."""
    assert isinstance(trial.outcome, Survival)
    panels, first = definitions(trial.outcome, trial.horizons), trial.repeats[0]
    scores = {MODEL: first.output[:, 0]} | {name: repeats[0] for name, repeats in rivals.items()}
    colours = dict(zip(scores, cycle(COLOURS)))
    with styled(4.8 * len(panels), 4.8) as figure:
        for axes, cases in zip(figure.subplots(1, len(panels), squeeze=False)[0], panels, strict=True):
            axes.plot([0, 1], [0, 1], color=COLOURS[-1], lw=0.8, ls=":")
            for one in (one for one in found if one.outcome == cases.name):
                score = scores[one.score].copy()
                # A refitted model's scores are comparable between folds only as ranks.
                for rows in first.blocks if len(np.unique(score[~np.isnan(score)])) > 10 else ():
                    score[rows] = rankdata(score[rows], nan_policy="omit") / (np.sum(~np.isnan(score[rows])) + 1)
                known = ~np.isnan(score)
                false, true, _ = roc_curve(cases.case[known], score[known], sample_weight=cases.weight[known])
                tested = "" if one.p_value is None else f", p = {one.p_value:.2g}"
                axes.plot(false, true, color=colours[one.score], label=f"{one.score[:30]}: {one.auc.value:.3f}{tested}")
            title = cases.name.capitalize() + " (ignores censoring)" * (cases.name == STATUS)
            axes.set(xlabel="1 - specificity", ylabel="Sensitivity", title=title, xlim=(0, 1), ylim=(0, 1.01))
            axes.legend(frameon=False, loc="lower right", fontsize=8, title="AUC")
    return figure
