"""Kaplan-Meier or cumulative incidence curves, with the numbers at risk."""

from collections.abc import Mapping, Sequence
from itertools import cycle
from typing import Literal

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import FigureBase
from matplotlib.ticker import MaxNLocator

from prognosig_contracts.tables import Flags, Floats
from prognosig_training.figures.style import COLOURS, short
from prognosig_training.stats.curves import Curve, cumulative_incidence, kaplan_meier

# Curves are read off a grid, so that a vector file stays small and holds no patient's exact time.
_GRID = 300


def draw_kaplan_meier(
    figure: FigureBase,
    years: Floats,
    event: Flags,
    groups: Mapping[str, Flags],
    endpoint: str,
    competing: Flags | None = None,
    colours: Sequence[str] = COLOURS,
) -> Axes:
    """`groups` marks each group's members. `competing` gives cumulative incidence. Returns the curves' axes."""
    curves, table = figure.subplots(2, 1, height_ratios=[14, len(groups)])
    end = np.sort(years)[-min(10, len(years) // 10 + 1)] or years.max() or 1
    ticks = [tick for tick in MaxNLocator(7, steps=[1, 2, 5, 10]).tick_values(0, end) if 0 <= tick <= end]
    grid = np.linspace(0, end, _GRID)
    for line, ((group, member), colour) in enumerate(zip(groups.items(), cycle(colours))):
        if member.any():
            times, follow_up = grid[grid <= years[member].max()], (years[member], event[member])
            if competing is None:
                curve = kaplan_meier(*follow_up)
                band = [Curve(curve.times, bound, curve.variance).at(times) for bound in curve.band()]
                curves.fill_between(times, *band, step="post", color=colour, alpha=0.15, lw=0)
                heights = curve.at(times)
            else:
                moments, incidence = cumulative_incidence(*follow_up, competing[member])
                heights = np.r_[0, incidence][moments.searchsorted(times, side="right")]
            label = f"{group} ({member.sum():,} patients, {event[member].sum():,} events)"
            curves.step(times, heights, where="post", color=colour, label=label)
        for tick in ticks:
            table.text(tick, line, f"{np.sum(years[member] >= tick):,}", ha="center", va="center", color=colour)
    endpoint, xlim = short(endpoint, 28), (-0.04 * end, 1.02 * end)
    if competing is None:
        curves.set(ylim=(0, 1.02), ylabel=endpoint.capitalize() if "survival" in endpoint else f"Free of {endpoint}")
    else:
        curves.set(ylim=(0, min(1.02, 1.3 * curves.get_ylim()[1])), ylabel=f"Cumulative incidence, {endpoint}")
    curves.set(xlim=xlim, xticks=ticks, xlabel="Years")
    curves.legend(frameon=False, loc=_free_corner(curves) if competing is None else "upper left")
    table.set(ylim=(len(groups) - 0.4, -0.6), yticks=range(len(groups)), yticklabels=list(groups), frame_on=False)
    table.set(xlim=xlim, xticks=[])
    table.set_title("Number at risk", loc="left", fontsize=10, y=1)
    table.tick_params(length=0)
    return curves


def _free_corner(curves: Axes) -> Literal["lower left", "upper right"]:
    """Curves that all fall early leave room above them, not below."""
    heights = [np.asarray(line.get_ydata()) for line in curves.lines]
    halfway = [own[_GRID // 2] if len(own) > _GRID // 2 else own[-1] for own in heights]
    return "upper right" if halfway and min(halfway) < 0.25 and max(halfway) < 0.7 else "lower left"
