"""The curves of a model's evidence, drawn from held-out predictions."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from prognosig_contracts.evidence import Calibration, DecisionCurve, Estimate, Evidence
from prognosig_contracts.tables import Flags, Floats, Ints
from prognosig_training.cohort import Labels, Survival
from prognosig_training.evaluation.held_out import Trial
from prognosig_training.evaluation.metrics import within_strata
from prognosig_training.evaluation.survival import status_at
from prognosig_training.figures.roc import mean_curve
from prognosig_training.figures.style import COLOURS, short, styled
from prognosig_training.figures.survival import draw_kaplan_meier
from prognosig_training.splits import evenly_spaced

MOST_CURVES, MOST_HORIZONS = len(COLOURS), 4
_GROUP_COLOURS = {"low": COLOURS[0], "intermediate": COLOURS[2], "high": COLOURS[1]}


def risk_groups(trial: Trial, outcome: Survival, endpoint: str) -> Figure:
    """Of the first repeat, so that the numbers at risk are whole."""
    names = trial.group_names
    groups = {f"{name.capitalize()} risk": trial.repeats[0].groups == code for code, name in enumerate(names)}
    with styled(7.5, 5, (1.4, 0.15, 0.3, 0.35)) as figure:
        figure.subplots_adjust(hspace=0.42)
        colours = [_GROUP_COLOURS[name] for name in names]
        draw_kaplan_meier(figure, outcome.years, outcome.event, groups, endpoint, outcome.competing, colours)
    return figure


@contextmanager
def _square(xlabel: str, ylabel: str, legend: str) -> Iterator[tuple[Figure, Axes]]:
    with styled(4.55, 4.3, (0.95, 0.55, 0.15, 0.35)) as figure:
        axes = figure.subplots()
        yield figure, axes
        axes.set(xlabel=xlabel, ylabel=ylabel)
        if axes.get_legend_handles_labels()[0]:
            axes.legend(frameon=False, loc=legend, fontsize=8.5, handlelength=1.4)  # type: ignore[call-overload]


def roc(trial: Trial, evidence: Evidence) -> Figure:
    with _square("1 - specificity", "Sensitivity", "lower right") as (figure, axes):
        axes.plot([0, 1], [0, 1], ":", color="grey", lw=1)
        for (name, area, blocks), colour in zip(_contrasts(trial, evidence), COLOURS, strict=False):
            false, true = mean_curve(blocks)
            if area and len(true):
                axes.plot(false, true, color=colour, label=f"{name}: AUC {area.value:.2f}")
        axes.set(xlim=(-0.01, 1), ylim=(0, 1.01))
    return figure


def _contrasts(
    trial: Trial, evidence: Evidence
) -> Iterator[tuple[str, Estimate | None, list[tuple[Floats, Flags, Floats]]]]:
    """For each curve: its name, its AUC, and each block's scores, cases and weights."""
    outcome = trial.outcome

    def blocks(column: int, case: Flags, weight: Floats) -> list[tuple[Floats, Flags, Floats]]:
        return [
            (one.output[rows, column], case[rows], weight[rows]) for one in trial.repeats for rows in parts(one.blocks)
        ]

    def parts(folds: Sequence[Ints]) -> Sequence[Ints]:
        return folds if isinstance(outcome, Labels) else within_strata(folds, outcome)

    if isinstance(outcome, Survival):
        for at in np.array(trial.horizons)[evenly_spaced(len(trial.horizons), MOST_HORIZONS)]:
            yield f"{at:g}-year", evidence.metrics.get(f"auc_{at:g}y"), blocks(0, *status_at(at, outcome))
        return
    commonest = np.sort(np.argsort(-np.bincount(outcome.codes), kind="stable")[:MOST_CURVES])
    for code in [1] if len(outcome.names) == 2 else commonest.tolist():
        name, member = outcome.names[code], outcome.codes == code
        yield short(name, 22), evidence.classes[name].auc, blocks(code, member, np.ones(len(member)))


def calibration(curves: Sequence[Calibration]) -> Figure:
    with _square("Predicted probability", "Observed share", "upper left") as (figure, axes):
        shown, top = [curves[at] for at in evenly_spaced(len(curves), MOST_HORIZONS)], 0.05
        for curve, colour in zip(shown, COLOURS, strict=False):
            points = [
                (one.predicted, one.observed.value, one.observed.lower, one.observed.upper) for one in curve.points
            ]
            predicted, observed, lower, upper = np.array(points).T
            label = short(curve.of.replace("by 1 years", "by 1 year"), 30)
            axes.vlines(predicted, lower, upper, color=colour, lw=0.8, alpha=0.6)
            axes.plot(predicted, observed, "o-", color=colour, ms=3.5, lw=1, label=label)
            top = max(top, predicted.max(), upper.max())
        axes.plot([0, 1], [0, 1], ":", color="grey", lw=1)
        axes.set(xlim=(0, min(1.02, 1.05 * top)), ylim=(0, min(1.02, 1.05 * top)))
    return figure


def decision_curve(curve: DecisionCurve) -> Figure:
    points = [(one.threshold, one.model.value, one.model.lower, one.model.upper, one.treat_all) for one in curve.points]
    threshold, model, lower, upper, everyone = np.array(points).T
    with _square(f"Threshold of {curve.years:g}-year risk", "Net benefit", "upper right") as (figure, axes):
        axes.fill_between(threshold, lower, upper, color=COLOURS[0], alpha=0.15, lw=0)
        axes.plot(threshold, model, color=COLOURS[0], label="Treat by the model")
        axes.plot(threshold, everyone, "--", color=COLOURS[1], lw=1.2, label="Treat all")
        axes.axhline(0, color="black", lw=0.8, label="Treat none")
        top = 1.1 * max(upper.max(), everyone.max(), 0.01)
        axes.set(xlim=(0, threshold[-1]), ylim=(-0.2 * top, top))
    return figure
