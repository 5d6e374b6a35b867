"""The most enriched gene sets."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from prognosig_training.figures.style import COLOURS, styled

_SHOWN = 15


def enrichment_figure(table: pd.DataFrame, title: str, fdr: float = 0.05) -> Figure:
    """`table` is what `enrich` returns."""
    top = table.head(_SHOWN)
    with styled(8.5, 1.6 + 0.28 * len(top)) as figure:
        axes = figure.subplots()
        colours = np.where(top["q_value"] < fdr, COLOURS[0], COLOURS[-1])
        bars = axes.barh(range(len(top)), -np.log10(top["p_value"].clip(lower=1e-300)), color=colours)
        counts = [f"{overlap} of {size}" for overlap, size in zip(top["overlap"], top["size"], strict=True)]
        axes.bar_label(bars, counts, padding=3, fontsize=8)
        axes.set_yticks(range(len(top)), [name[:55] for name in top["gene_set"]], fontsize=8)
        axes.set_xlabel(f"-log10 p (blue: q below {fdr:g})")
        axes.invert_yaxis()
        axes.margins(x=0.15, y=0.01)
        figure.suptitle(title)
    return figure
