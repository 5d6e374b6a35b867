"""Figures of subtypes. A cell of a heat map is the mean of several patients, never one patient's value."""

from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from scipy.cluster.hierarchy import average, leaves_list
from scipy.spatial.distance import squareform

from prognosig_contracts.tables import Cells, Flags, Floats, Ints
from prognosig_training.cohort import Survival
from prognosig_training.figures.style import COLOURS, styled
from prognosig_training.figures.survival import draw_kaplan_meier

_BLOCK, _BANDS = 5, 20
_PALETTE = (*COLOURS, "#882255", "#DDCC77", "#332288", "#99DDBB")
# In the order of the palette, so that they have the colours of their survival curves.
_RISKS = ("low", "high", "intermediate")


def _blocks(order: Ints) -> list[Ints]:
    return np.array_split(order, max(1, len(order) // _BLOCK))


def rank_figure(curves: Mapping[str, Mapping[int, float]], chosen: int, together: Mapping[str, Floats]) -> Figure:
    """Each layer's cophenetic coefficient by rank, and its consensus at the chosen one."""
    with styled(max(7.5, 3 * len(together)), 6.5) as figure:
        upper, lower = figure.subfigures(2, 1, squeeze=False).flat
        axes, ranks = upper.subplots(), list(next(iter(curves.values())))
        for (layer, curve), colour in zip(curves.items(), COLOURS, strict=False):
            axes.plot(ranks, list(curve.values()), marker=".", lw=1, color=colour, label=layer)
        axes.plot(ranks, np.mean([list(one.values()) for one in curves.values()], axis=0), "ko-", label="mean")
        axes.axvline(chosen, color=COLOURS[-1], ls=":")
        axes.set(xticks=ranks, xlabel="Rank", ylabel="Cophenetic coefficient")
        axes.legend(frameon=False)
        for axes, (layer, shares) in zip(
            lower.subplots(1, len(together), squeeze=False)[0], together.items(), strict=True
        ):
            blocks = _blocks(leaves_list(average(squareform(1 - shares, checks=False))))
            rows = np.array([shares[block].mean(axis=0) for block in blocks])
            image = axes.imshow([rows[:, block].mean(axis=1) for block in blocks], cmap="Blues", vmin=0, vmax=1)
            axes.set(title=f"{layer}, rank {chosen}", xticks=[], yticks=[])
        lower.colorbar(image, ax=axes, label="Share of runs together", shrink=0.8)
    return figure


def heat_map(
    z_scores: Floats, layers: Sequence[str], highest_in: Ints, order: Ints, subtypes: Cells, tracks: Mapping[str, Cells]
) -> Figure:
    """`layers` and `highest_in` sort the features; `order` sorts the samples, a subtype at a time."""
    ordered = np.array(subtypes)[order]
    by_subtype = [_blocks(order[ordered == name]) for name in dict.fromkeys(ordered)]
    blocks, edges = [block for own in by_subtype for block in own], np.cumsum([len(own) for own in by_subtype])
    features = {layer: np.flatnonzero(np.array(layers) == layer) for layer in dict.fromkeys(layers)}
    heights = [0.45] * (len(tracks) + 1) + [5.5 * len(own) / len(layers) for own in features.values()]
    with styled(11, sum(heights) + 1) as figure:
        rows = figure.subplots(len(heights), 1, sharex=True, height_ratios=heights)
        for axes, (name, cells) in zip(rows, [("subtype", subtypes), *tracks.items()], strict=False):
            _track(axes, name, cells, blocks)
        means = np.array([z_scores[block].mean(axis=0) for block in blocks]).T
        for axes, (layer, own) in zip(rows[len(tracks) + 1 :], features.items(), strict=True):
            shown = means[own[np.argsort(highest_in[own], kind="stable")]]
            image = axes.imshow(shown, cmap="RdBu_r", vmin=-2, vmax=2, aspect="auto", interpolation="nearest")
            axes.set(ylabel=f"{layer} ({len(own)})", xticks=[], yticks=[], frame_on=False)
            for edge in edges[:-1]:
                axes.axvline(edge - 0.5, color="black", lw=1)
        figure.colorbar(image, axes.inset_axes((1.02, 0, 0.015, 1)), label="z-score")
        axes.set_xlabel(f"{len(order):,} samples; a column is the mean of about {_BLOCK}")
    return figure


def _track(axes: Axes, name: str, cells: Cells, blocks: Sequence[Ints]) -> None:
    """Each column is divided among its samples' levels. White is unknown, or a level too rare to have a colour."""
    levels = sorted(level for level, _ in Counter(filter(None, cells)).most_common(len(_PALETTE)))
    if set(levels) <= set(_RISKS):
        levels.sort(key=_RISKS.index)
    codes = np.array([levels.index(cell) if cell in levels else len(_PALETTE) for cell in cells])
    bands = [np.sort(codes[block])[np.arange(_BANDS) * len(block) // _BANDS] for block in blocks]
    colours = np.array([to_rgb(colour) for colour in (*_PALETTE, "white")])
    axes.imshow(colours[np.transpose(bands)], aspect="auto", interpolation="nearest")
    axes.set(yticks=[(_BANDS - 1) / 2], yticklabels=[name[:24]], frame_on=False)
    axes.tick_params(length=0)
    keys = [Patch(color=colour, label=level[:20]) for level, colour in zip(levels, _PALETTE, strict=False)]
    spacing = {"handlelength": 0.8, "columnspacing": 0.8, "labelspacing": 0.15, "handletextpad": 0.4}
    axes.legend(
        handles=keys, loc="center left", bbox_to_anchor=(1, 0.5), ncols=-(-len(keys) // 3), fontsize=7, **spacing
    ).set_frame_on(False)


def survival_panels(
    panels: Mapping[str, tuple[Survival, Mapping[str, Flags]]], endpoint: str, title: str = ""
) -> Figure:
    """Each panel's groups, under its title: Kaplan-Meier, or with a competing event the cumulative incidence."""
    across = min(len(panels), 2)
    down = -(-len(panels) // across)
    with styled(max(7.5, 5.5 * across), 4.6 * down) as figure:
        parts = figure.subfigures(down, across, squeeze=False).flat
        for part, (name, (survival, groups)) in zip(parts, panels.items(), strict=False):
            risks = [group.removesuffix(" risk") for group in groups]
            colours = [COLOURS[_RISKS.index(one)] for one in risks] if set(risks) <= set(_RISKS) else _PALETTE
            curves = draw_kaplan_meier(
                part, survival.years, survival.event, groups, endpoint, survival.competing, colours
            )
            curves.set_title(name)
        figure.suptitle(title)
    return figure
