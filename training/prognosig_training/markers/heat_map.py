"""The heat map of a panel's clusters. It shows each type's mean, and so no one cell's values."""

import numpy as np
from matplotlib.figure import Figure

from prognosig_contracts.errors import some
from prognosig_training.figures.style import styled
from prognosig_training.markers.clusters import Markers

_MOST_NAMED = 80
_LINES_OF_TEXT = 50


def marker_heat_map(markers: Markers) -> Figure:
    clusters, types = markers.clusters, markers.types
    order = np.concatenate([one.members for one in clusters])
    edges = np.cumsum([0, *(len(one.members) for one in clusters)])
    named = len(order) <= _MOST_NAMED
    with styled(min(5 + 0.3 * len(types), 16), max(4, 2.5 + 0.11 * len(order)) if named else 8) as figure:
        axes = figure.subplots()
        image = axes.imshow(
            markers.means[order], cmap="RdBu_r", vmin=-2, vmax=2, aspect="auto", interpolation="nearest"
        )
        axes.hlines(edges[1:-1] - 0.5, -0.5, len(types) - 0.5, color="black", linewidth=0.6)
        axes.set_xticks(range(len(types)), [name[:30] for name in types], rotation=45, ha="right", fontsize=8)
        axes.set_yticks(range(len(order) * named), [markers.genes[gene] for gene in order if named], fontsize=7)
        axes.set_ylabel(f"{len(order):,} genes")
        # A cluster's label needs a line to itself.
        roomy = [at for at, one in enumerate(clusters) if named or len(one.members) >= len(order) / _LINES_OF_TEXT]
        marks = [some((name[:20] for name in clusters[at].marks), 2) for at in roomy]
        labels = [f"{clusters[at].name}  {text}" for at, text in zip(roomy, marks, strict=True)]
        axes.secondary_yaxis("right").set_ticks((edges[:-1] + edges[1:] - 1)[roomy] / 2, labels, fontsize=8)
        figure.colorbar(image, location="top", shrink=0.6, aspect=30, label="Mean z-score in the cell type")
    return figure
