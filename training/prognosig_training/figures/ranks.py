"""Each contender's rank in each cohort, and its mean."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from prognosig_training.figures.style import COLOURS, styled


def ranks_figure(ranks: pd.DataFrame) -> Figure:
    """`ranks` is cohorts by contenders, the best contender first."""
    cohorts, contenders = ranks.shape
    with styled(7, 1.5 + 0.35 * contenders) as figure:
        axes, lines = figure.subplots(), np.arange(contenders)
        spread = lines + np.linspace(-0.2, 0.2, cohorts)[:, None]
        axes.scatter(ranks.to_numpy(), spread, s=12, color=COLOURS[-1], label="One cohort")
        axes.scatter(ranks.mean(), lines, marker="D", color=COLOURS[0], label="Mean")
        axes.set_yticks(lines, [str(name)[:40] for name in ranks.columns])
        axes.set(ylim=(contenders - 0.5, -0.5), xlabel="Rank (1 is best)", title=f"Over {cohorts} cohorts")
        axes.locator_params("x", integer=True)
        axes.legend(frameon=False)
    return figure
