"""Kaplan-Meier curves with the numbers at risk."""

from collections.abc import Mapping
from itertools import cycle

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import FigureBase

from prognosig_contracts.tables import Flags, Floats
from prognosig_training.figures.style import COLOURS
from prognosig_training.stats.curves import kaplan_meier


def draw_kaplan_meier(
    figure: FigureBase, years: Floats, event: Flags, groups: Mapping[str, Flags], endpoint: str
) -> Axes:
    """`groups` marks each group's members. Returns the curves' axes, for a title."""
    curves, table = figure.subplots(2, 1, sharex=True, height_ratios=[14, len(groups)])
    end = np.sort(years)[-min(10, len(years) // 10 + 1)]
    ticks = [tick for tick in curves.xaxis.get_major_locator().tick_values(0, end) if 0 <= tick <= end]
    for line, ((group, member), colour) in enumerate(zip(groups.items(), cycle(COLOURS))):
        if member.any():
            curve = kaplan_meier(years[member], event[member])
            label = f"{group} ({member.sum():,} patients, {event[member].sum():,} events)"
            curves.step(np.r_[0, curve.times], np.r_[1, curve.survival], where="post", color=colour, label=label)
            curves.fill_between(curve.times, *curve.band(), step="post", color=colour, alpha=0.15, lw=0)
        for tick in ticks:
            table.text(tick, line, f"{np.sum(years[member] >= tick):,}", ha="center", va="center", color=colour)
    ylabel = endpoint.capitalize() if "survival" in endpoint else f"Free of {endpoint}"
    curves.set(ylim=(0, 1.02), xlim=(-0.04 * end, 1.02 * end), xticks=ticks, ylabel=ylabel, xlabel="Years")
    curves.tick_params(labelbottom=True)
    curves.legend(frameon=False, loc="lower left")
    table.set(ylim=(len(groups) - 0.4, -0.6), yticks=range(len(groups)), yticklabels=list(groups), frame_on=False)
    table.set_title("Number at risk", loc="left", fontsize=10)
    table.tick_params(length=0, labelbottom=False)
    return curves
