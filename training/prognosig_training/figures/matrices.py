"""The confusion matrix, and heat maps of a model's genes and of a table."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from prognosig_contracts.evidence import ClassResult
from prognosig_contracts.tables import Floats
from prognosig_training.figures.style import COLOURS, short, styled

_MOST_NUMBERED, _MOST_NAMED = 12, 40


def confusion_matrix(classes: Mapping[str, ClassResult]) -> Figure:
    counts = np.array([list(one.called.values()) for one in classes.values()])
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1e-9)
    names = [short(name, 22) for name in classes] if len(classes) <= _MOST_NAMED else []
    longest, side = max(map(len, names), default=0), min(2.2 + 0.3 * len(classes), 6.5)
    margin, upright = 0.5 + 0.085 * longest, 0.085 * longest > side / len(classes)
    below = margin if upright else 0.6
    with styled(side + margin + 0.15, side + below + 0.1, (margin, below, 0.15, 0.1)) as figure:
        axes = figure.subplots()
        axes.imshow(shares, cmap="Blues", vmin=0, vmax=1, aspect="auto", interpolation="none")
        for (row, column), count in np.ndenumerate(counts if len(classes) <= _MOST_NUMBERED else counts[:0]):
            if count >= 0.5 or len(classes) <= 4:
                text = f"{count:,.0f}" + f"\n{shares[row, column]:.0%}" * (len(classes) <= 6)
                colour = "white" if shares[row, column] > 0.6 else "black"
                axes.text(column, row, text, ha="center", va="center", color=colour, fontsize=9)
        axes.set_xticks(range(len(names)), names, rotation=90 * upright, fontsize=9)
        axes.set_yticks(range(len(names)), names, fontsize=9)
        axes.set(xlabel="Called", ylabel="True")
        axes.spines[:].set_visible(True)
    return figure


def heat_map(
    means: Floats,
    genes: Sequence[str],
    xlabel: str,
    columns: Sequence[str] = (),
    above: tuple[str, Floats] | None = None,
) -> Figure:
    """`means` are z-scores, genes by columns. `above` names a figure of each column, drawn as bars over the map."""
    columns = [short(name, 18) for name in columns]
    body, head = 0.4 + 0.15 * len(genes), 1.0 if above else 0.1
    foot = 0.45 + 0.08 * max(map(len, columns), default=0)
    height, limit = body + head + foot, float(np.clip(np.abs(means).max(), 0.5, 2).round(1))
    with styled(8.6, height, (1.5, foot, 1.1, head)) as figure:
        axes = figure.subplots()
        image = axes.imshow(means, cmap="RdBu_r", vmin=-limit, vmax=limit, aspect="auto", interpolation="none")
        axes.set_xticks(range(len(columns)), columns, rotation=90, fontsize=8)
        axes.set(yticks=[], xlabel=xlabel, frame_on=False)
        beside = {"transform": axes.get_yaxis_transform(), "ha": "right", "va": "center", "fontsize": 8}
        for line, gene in enumerate(genes):
            axes.text(-0.01, line, short(gene, 18), beside)
        box = axes.get_position()
        key = figure.add_axes((box.x1 + 0.015, box.y0, 0.015, min(body, 1.5) / height))
        figure.colorbar(image, key, ticks=[-limit, 0, limit], label="Mean z").solids.set_rasterized(False)  # type: ignore[union-attr]
        if above:
            bars = figure.add_axes((box.x0, box.y1 + 0.12 / height, box.width, 0.75 / height))
            bars.stairs(above[1], fill=True, color=COLOURS[-1])
            bars.set(xlim=(0, means.shape[1]), xticks=[])
            bars.set_ylabel(above[0], fontsize=8)
            bars.locator_params(axis="y", nbins=3)
            bars.tick_params(labelsize=8)
    return figure


def signed_map(table: pd.DataFrame, title: str, label: str, least: float) -> Figure:
    """Blue below zero and red above, on a scale that reaches at least `least`."""
    limit, rows = max(least, np.nanmax(np.abs(table.to_numpy()), initial=0)), [short(name, 55) for name in table.index]
    width = 3.3 + 0.05 * max(map(len, rows), default=0) + 0.35 * table.shape[1]
    with styled(width, 2.4 + 0.22 * len(table)) as figure:
        axes = figure.subplots()
        image = axes.imshow(table, cmap="RdBu_r", vmin=-limit, vmax=limit, aspect="auto")
        axes.set_xticks(range(table.shape[1]), [short(name, 20) for name in table.columns], rotation=90)
        axes.set_yticks(range(len(table)), rows, fontsize=8)
        figure.colorbar(image, label=label)
        figure.suptitle(title)
    return figure
