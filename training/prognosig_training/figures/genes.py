"""Figures of gene selections. They show summaries, never a patient's own value."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from prognosig_contracts.tables import Floats, Ints
from prognosig_training.figures.matrices import signed_map
from prognosig_training.figures.style import COLOURS, styled

BLUE, RED, GREY = COLOURS[0], COLOURS[1], COLOURS[-1]


def volcano(table: pd.DataFrame, title: str) -> Figure:
    change, height = table["log2_fold_change"], -np.log10(table["q_value"].clip(lower=1e-300))
    with styled() as figure:
        axes = figure.subplots()
        for name, colour in (("unchanged", GREY), ("lowered", BLUE), ("raised", RED)):
            rows = table["change"] == name
            axes.scatter(change[rows], height[rows], s=6, lw=0, color=colour, label=f"{rows.sum():,} {name}")
        axes.set(xlabel="log2 fold change", ylabel="-log10 q", title=title)
        figure.legend(frameon=False, markerscale=2.5, loc="outside lower center", ncols=3)
    return figure


def counts_by_level(counts: pd.DataFrame, label: str) -> Figure:
    lines = {
        "changed": ("Changed", BLUE, "-"),
        "raised": ("Raised", RED, "-"),
        "changed_at_equal_size": (f"Changed, with {counts['cases'].min()} cases at each level", BLUE, ":"),
    }
    with styled(6.5, 4.5) as figure:
        axes = figure.subplots()
        for column, (name, colour, style) in lines.items():
            axes.plot(range(len(counts)), counts[column], style, marker="o", color=colour, label=name)
        names = [f"{level[:20]}\n{cases} cases" for level, cases in zip(counts["level"], counts["cases"], strict=True)]
        axes.set_xticks(range(len(counts)), names)
        axes.set(xlabel=label, ylabel="Genes", ylim=(0, None), title=f"Differential genes at each {label}")
        axes.legend(frameon=False)
    return figure


def boxes_by_level(genes: Mapping[str, Floats], levels: Ints, names: Sequence[str], label: str, title: str) -> Figure:
    with styled(2.2 * max(len(genes), 3), 3.6) as figure:
        for axes, (gene, values) in zip(figure.subplots(1, len(genes), squeeze=False)[0], genes.items(), strict=True):
            groups = [values[(levels == level) & ~np.isnan(values)] for level in range(len(names))]
            short = [name[:10] for name in names]
            axes.boxplot(groups, tick_labels=short, whis=(10, 90), showfliers=False, medianprops={"color": RED})
            axes.set(title=gene, xlabel=label)
        figure.axes[0].set_ylabel("Expression (whiskers: 10% to 90%)")
        figure.suptitle(title)
    return figure


def correlations_compared(table: pd.DataFrame, title: str) -> Figure:
    with styled(6, 5.5) as figure:
        axes = figure.subplots()
        for replicated, name, colour in ((False, "do not replicate", GREY), (True, "replicate", BLUE)):
            rows = table[table["replicates"] == replicated]
            axes.scatter(rows["rho_found"], rows["rho"], s=10, lw=0, color=colour, label=f"{len(rows):,} {name}")
        axes.axhline(0, color="black", lw=0.5)
        axes.axvline(0, color="black", lw=0.5)
        axes.set(xlabel="Spearman's rho where they were found", ylabel="Spearman's rho in this cohort", title=title)
        axes.legend(frameon=False, markerscale=2)
    return figure


def fold_change_map(changes: pd.DataFrame, title: str) -> Figure:
    """Genes by cancer types."""
    return signed_map(changes, title, "log2 fold change, tumour over normal", 1)


def coverage_bars(table: pd.DataFrame) -> Figure:
    with styled(7, 1.5 + 0.35 * len(table)) as figure:
        axes = figure.subplots()
        bars = axes.barh(table["panel"], 100 * table["share"], color=BLUE)
        axes.bar_label(bars, [f"{row.measured} of {row.genes}" for row in table.itertuples()], padding=3)
        axes.set(xlim=(0, 115), xticks=range(0, 101, 20), xlabel="Genes that the cohort measures, %")
        axes.invert_yaxis()
    return figure
