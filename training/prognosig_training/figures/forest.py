"""Forest plots: of hazard ratios, of subgroups, and of the yardsticks."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from matplotlib.figure import Figure

from prognosig_contracts.evidence import Estimate
from prognosig_training.figures.style import COLOURS, short, styled

MOST_ROWS = 50
_RATIO_TICKS = [(0.25, 0.5, 0.75, 1, 1.5, 2, 3, 4), (0.1, 0.2, 0.5, 1, 2, 5, 10, 20), (0.01, 0.1, 1, 10, 100)]


@dataclass(frozen=True)
class Row:
    """`cloud` holds values to scatter behind the estimate."""

    label: str
    estimate: Estimate | None
    colour: str = COLOURS[0]
    cloud: Sequence[float] = ()


def forest(rows: Sequence[Row], xlabel: str, reference: float, *, ratios: bool = False) -> Figure:
    """`reference` is the value of no effect. Ratios are drawn on a log scale, between 0.01 and 100."""
    rows, digits = rows[:MOST_ROWS], 2 if ratios else 3
    place = (lambda values: np.log(np.clip(values, 0.01, 100))) if ratios else np.asarray
    with styled(8.6, 0.7 + 0.27 * len(rows), (3, 0.55, 1.9, 0.1)) as figure:
        axes = figure.subplots()
        beside = {"transform": axes.get_yaxis_transform(), "va": "center", "fontsize": 9}
        axes.axvline(float(place([reference])[0]), color="grey", ls=":", lw=1)
        for line, row in enumerate(rows):
            text = "not estimable"
            if len(row.cloud):
                jitter = np.random.default_rng(0).uniform(-0.35, 0.35, len(row.cloud))
                axes.plot(place(row.cloud), line + jitter, ".", color=COLOURS[3], ms=4, mew=0, alpha=0.8)
            if one := row.estimate:
                values = [one.lower, one.value, one.upper]
                axes.plot(place(values), [line] * 3, "s-", markevery=[1], ms=5, lw=1.3, color=row.colour)
                lower, value, upper = (f"{x:.{digits}f}" if abs(x) < 100 else f"{x:.3g}" for x in values)
                text = f"{value} ({lower} to {upper})"
            axes.text(-0.03, line, short(row.label, 42), beside, ha="right")
            axes.text(1.04, line, text, beside)
        if ratios:
            low, high = axes.get_xlim()
            ticks = _RATIO_TICKS[int(np.searchsorted([1.7, 3.2], max(-low, high)))]
            axes.set_xticks(np.log(ticks), [f"{tick:g}" for tick in ticks])
            axes.set_xlim(min(low, -0.35), max(high, 0.45))
        else:
            axes.locator_params(axis="x", nbins=6)
        axes.set(xlabel=xlabel, yticks=[], ylim=(len(rows) - 0.4, -0.6))
        axes.spines["left"].set_visible(False)
    return figure
