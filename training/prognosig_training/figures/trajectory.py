"""Genes along pseudotime, the hubs of their network, and the search for a signature."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from prognosig_contracts.tables import Floats
from prognosig_training.figures.style import COLOURS, short, styled


def bins_figure(groups: Mapping[str, Mapping[str, Sequence[float]]]) -> Figure:
    """A heat map for each group of genes, each gene from its lowest bin to its highest, in the order of their peaks."""
    groups = {title: genes for title, genes in groups.items() if genes}
    heights = [len(genes) for genes in groups.values()]
    with styled(7, 1.2 + 0.4 * len(groups) + 0.17 * sum(heights)) as figure:
        panels = figure.subplots(len(groups), squeeze=False, sharex=True, height_ratios=heights)[:, 0]
        for axes, (title, genes) in zip(panels, groups.items(), strict=True):
            names = sorted(genes, key=lambda gene: np.argmax(genes[gene]))
            means = np.array([genes[gene] for gene in names])
            scaled = (means - means.min(axis=1, keepdims=True)) / np.maximum(np.ptp(means, axis=1), 1e-9)[:, None]
            image = axes.imshow(scaled, cmap="RdBu_r", vmin=0, vmax=1, aspect="auto", interpolation="none")
            axes.set_yticks(range(len(names)), [short(name, 18) for name in names], fontsize=8)
            axes.set_title(title, loc="left", fontsize=10)
            axes.set_xticks(range(means.shape[1]), map(str, range(1, means.shape[1] + 1)))
        panels[-1].set_xlabel("Pseudotime, in bins of equally many cells")
        key = figure.colorbar(image, ax=panels, shrink=0.5, aspect=15, label="Mean expression")
        key.set_ticks([0, 1], labels=["lowest", "highest"])
    return figure


def hubs_figure(hubs: pd.DataFrame, edges: pd.DataFrame, genes: int) -> Figure:
    with styled(10, 4.8) as figure:
        bars, web = figure.subplots(1, 2, width_ratios=[1, 1.25])
        names, lines = [short(name, 14) for name in hubs["gene"]], np.arange(len(hubs))
        drawn = bars.barh(lines, hubs["net"] * genes, color=COLOURS[0])
        bars.bar_label(drawn, [f"leads {count:,}" for count in hubs["targets"]], padding=3, fontsize=8)
        bars.set_yticks(lines, names)
        bars.set(ylim=(len(hubs) - 0.5, -0.5), xlabel="PageRank, as a multiple of the average gene's", xmargin=0.22)
        angles = 2 * np.pi * lines / len(hubs)
        place = dict(zip(hubs["gene"], zip(np.sin(angles), np.cos(angles), strict=True), strict=True))
        for leader, follower, correlation, lag in edges.itertuples(index=False):
            arrow = {"arrowstyle": "-|>" if lag else "-", "color": COLOURS[int(correlation < 0)], "alpha": 0.4}
            web.annotate("", place[follower], place[leader], arrowprops=arrow | {"shrinkA": 5, "shrinkB": 5})
        for name, (x, y) in zip(names, place.values(), strict=True):
            web.plot(x, y, "o", color="black", markersize=5)
            web.text(1.08 * x, 1.1 * y, name, ha="left" if x > 0.1 else "right" if x < -0.1 else "center", va="center")
        web.set(xlim=(-1.6, 1.6), ylim=(-1.2, 1.2), aspect="equal")
        web.set_title("Edges among them: blue positive, orange negative.\nArrows point to the later gene.", fontsize=9)
        web.set_axis_off()
    return figure


def search_figure(accuracy: Floats, chosen: int) -> Figure:
    """`accuracy` is weightings by panel sizes."""
    with styled(7, 3.4) as figure:
        axes, sizes = figure.subplots(), np.arange(1, accuracy.shape[1] + 1)
        others = axes.plot(sizes, accuracy.T, color=COLOURS[-1], alpha=0.3, linewidth=0.7)
        others[0].set_label("Other weights")
        axes.plot(sizes, accuracy[chosen], color=COLOURS[0], label="Chosen weights")
        axes.plot(accuracy[chosen].argmax() + 1, accuracy[chosen].max(), "o", color=COLOURS[0])
        axes.set(xlabel="Genes", ylabel="C-index in the inner folds")
        axes.legend(frameon=False)
    return figure
