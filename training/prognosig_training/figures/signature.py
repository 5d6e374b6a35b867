"""Figures of a signature's context. They show summaries, never a patient's own value."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from prognosig_contracts.tables import Floats
from prognosig_training.figures.matrices import signed_map
from prognosig_training.figures.style import COLOURS, styled

_SHOWN, _MOST_NUMBERED, _MOST_NAMED = 20, 12, 60


def correlation_map(r: Floats, genes: Sequence[str], title: str) -> Figure:
    side = min(9, 4 + 0.15 * len(genes))
    with styled(side + 1.2, side) as figure:
        axes = figure.subplots()
        figure.colorbar(axes.imshow(r, cmap="RdBu_r", vmin=-1, vmax=1), label="Pearson's r")
        names = [gene[:20] for gene in genes] if len(genes) <= _MOST_NAMED else []
        axes.set_xticks(range(len(names)), names, rotation=90, fontsize=8)
        axes.set_yticks(range(len(names)), names, fontsize=8)
        for row, column in np.ndindex(r.shape) if len(genes) <= _MOST_NUMBERED else ():
            colour = "white" if abs(r[row, column]) > 0.6 else "black"
            axes.text(column, row, f"{r[row, column]:.2f}", ha="center", va="center", fontsize=8, color=colour)
        axes.set_title(title)
    return figure


def set_spreads(scores: Floats, sets: Sequence[str]) -> Figure:
    widest = np.argsort(-scores.std(axis=0), kind="stable")[:_SHOWN]
    lowest, low, high, highest = np.quantile(scores[:, widest], [0.1, 0.25, 0.75, 0.9], axis=0)
    with styled(8.5, 1.6 + 0.28 * len(widest)) as figure:
        axes = figure.subplots()
        axes.hlines(range(len(widest)), lowest, highest, color=COLOURS[0], lw=1)
        axes.barh(range(len(widest)), high - low, 0.6, low, color=COLOURS[0])
        axes.set_yticks(range(len(widest)), [sets[at][:55] for at in widest], fontsize=8)
        axes.set_xlabel("GSVA score (bars: quartiles; lines: 10% to 90%)")
        axes.invert_yaxis()
        figure.suptitle("The gene sets that vary most between samples")
    return figure


def set_means(table: pd.DataFrame, column: str) -> Figure:
    """Of the first sets of the table, which has a column `mean_at_LEVEL` for each level."""
    means = table.head(_SHOWN).set_index("gene_set").filter(regex="^mean_at_")
    means = means.rename(columns=lambda name: name.removeprefix("mean_at_"))
    return signed_map(means, f"The gene sets that differ most by {column}", "Mean GSVA score", 0.1)


def location_bars(locations: pd.DataFrame, located: int) -> Figure:
    top = locations.head(_SHOWN)
    with styled(7, 1.8 + 0.3 * len(top)) as figure:
        axes = figure.subplots()
        axes.barh(range(len(top)), top["count"], color=COLOURS[0], label="These genes")
        axes.plot(top["share_in_table"] * located, range(len(top)), "|", ms=14, color="black", label="Expected")
        axes.set_yticks(range(len(top)), [name[:40] for name in top["location"]])
        axes.locator_params("x", integer=True)
        axes.set(xlabel="Genes", title=f"Subcellular locations of {located:,} genes")
        axes.invert_yaxis()
        figure.legend(frameon=False, loc="outside lower center", ncols=2)
    return figure
