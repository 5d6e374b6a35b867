"""Each tumour's cells by predicted type."""

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from prognosig_contracts.predictions import UNKNOWN
from prognosig_training.figures.style import COLOURS, styled

MOST_DRAWN = 100


def composition_figure(table: pd.DataFrame) -> Figure:
    """`table` is what `composition` returns. The bars are of all cells, so that refused ones show."""
    shown = table.head(MOST_DRAWN)
    refused = shown["refused"] / shown["cells"]
    shares = shown.filter(regex="^share_").rename(columns=lambda name: name.removeprefix("share_"))
    shares = shares.fillna(0).mul(1 - refused, axis=0)
    unknown = shares.pop(UNKNOWN)
    types = [name for name in shares.columns if shares[name].any()]
    colours = COLOURS[:6] if len(types) <= 6 else colormaps["turbo"](np.linspace(0.03, 0.97, len(types)))
    parts = [(name, shares[name], colour) for name, colour in zip(types, colours, strict=False)]
    parts += [(UNKNOWN, unknown, "#999999"), ("refused", refused, "#E4E4E4")]
    with styled(9, 1.6 + 0.26 * len(shown) + 0.2 * (len(parts) // 4)) as figure:
        axes, places, left = figure.subplots(), np.arange(len(shown)), np.zeros(len(shown))
        for _, share, colour in parts:
            axes.barh(places, share, left=left, color=colour, edgecolor="white", linewidth=0.4)
            left += share
        sizes = zip(shown["tumour"], shown["cells"], strict=True)
        axes.set_yticks(places, [f"{tumour[:30]} ({cells:,})" for tumour, cells in sizes], fontsize=8)
        named = axes.secondary_yaxis("right")
        named.set_ticks(places, [name[:40] for name in shown["predominant"]], fontsize=8)
        named.set_ylabel("Predominant type")
        axes.set(xlim=(0, 1), ylim=(len(shown) - 0.5, -0.5), xlabel="Share of cells", ylabel="Tumour (cells)")
        names = [name[:30] for name, _, _ in parts]
        swatches = [Patch(color=colour) for _, _, colour in parts]
        figure.legend(swatches, names, loc="outside upper center", ncols=4, frameon=False, fontsize=8)
    return figure
