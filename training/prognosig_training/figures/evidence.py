"""The figure that each run logs, drawn from out-of-fold predictions."""

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from sklearn.metrics import roc_curve

from prognosig_contracts.tables import Flags, Floats
from prognosig_training.cohort import Cohort, Labels, Survival
from prognosig_training.evaluation.metrics import auc
from prognosig_training.evaluation.nested import Evaluation
from prognosig_training.figures.style import as_png, styled
from prognosig_training.figures.survival import draw_kaplan_meier

_MOST_CURVES = 20


def evidence_figure(evaluation: Evaluation, cohort: Cohort, name: str) -> dict[str, bytes]:
    """The file's name and its content."""
    with styled() as figure:
        if isinstance(cohort.outcome, Survival):
            file_name = "kaplan_meier.png"
            _kaplan_meier(figure, evaluation, cohort.outcome, cohort.endpoint)
        else:
            file_name = "roc.png"
            _roc(figure.subplots(), evaluation, cohort.outcome)
        evidence = evaluation.evidence
        figure.suptitle(f"{name}: out-of-fold predictions\n{evidence.headline}; {evidence.scheme}", fontsize=11)
    return {file_name: as_png(figure)}


def _kaplan_meier(figure: Figure, evaluation: Evaluation, outcome: Survival, endpoint: str) -> None:
    # Scores are centred on each training fold, so each held-out fold is cut at the median of the other folds.
    scores, high = evaluation.outputs[0, :, 0], np.zeros(len(outcome.years), dtype=bool)
    for rows in evaluation.folds[0]:
        high[rows] = scores[rows] > np.median(np.delete(scores, rows))
    draw_kaplan_meier(figure, outcome.years, outcome.event, {"Low risk": ~high, "High risk": high}, endpoint)


def _roc(axes: Axes, evaluation: Evaluation, labels: Labels) -> None:
    commonest = np.sort(np.argsort(-np.bincount(labels.codes), kind="stable")[:_MOST_CURVES])
    colours = colormaps["tab10" if len(commonest) <= 10 else "tab20"]
    for position, code in enumerate([1] if len(labels.names) == 2 else commonest):
        positive = labels.codes == code
        repeats = list(zip(evaluation.outputs[:, :, code], evaluation.folds, strict=True))
        curve = _mean_roc([(positive[rows], score[rows]) for score, folds in repeats for rows in folds])
        if curve is not None:
            area = np.nanmean([auc(score, positive, folds).value for score, folds in repeats])
            rest = labels.names[0] if len(labels.names) == 2 else "the rest"
            axes.plot(
                *curve, color=colours(position), label=f"{labels.names[code][:40]} against {rest[:40]}: AUC {area:.2f}"
            )
    axes.plot([0, 1], [0, 1], color="grey", linestyle=":", label="Chance")
    axes.set(xlim=(-0.01, 1), ylim=(0, 1.01), xlabel="1 - specificity", ylabel="Sensitivity")
    axes.legend(frameon=False, loc="lower right", fontsize=9)


def _mean_roc(folds: list[tuple[Flags, Floats]]) -> tuple[Floats, Floats] | None:
    """The folds' own curves, averaged with the weights that the AUC gives them."""
    grid = np.linspace(0, 1, 201)
    mixed = [(positive, score) for positive, score in folds if 0 < positive.sum() < len(positive)]
    if not mixed:
        return None
    heights = [np.interp(grid, *roc_curve(positive, score)[:2]) for positive, score in mixed]
    pairs = [positive.sum() * np.sum(~positive) for positive, _ in mixed]
    return np.r_[0, grid], np.r_[0, np.average(heights, axis=0, weights=pairs)]
