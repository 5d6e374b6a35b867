"""Genes that rise or fall steadily with grade or stage.

The levels' means must move strictly one way. Spearman's correlation, and Mann and Whitney's test of the highest level
against the lowest, must agree with them and be significant.
"""

import numpy as np
import pandas as pd
from pydantic import Field
from scipy.stats import false_discovery_control

from prognosig_training.analyses._options import Control, Label, Levels, PValue
from prognosig_training.analyses.base import CohortAnalysis
from prognosig_training.assembly.tissues import column_of, graded_cases
from prognosig_training.figures.genes import boxes_by_level
from prognosig_training.progress import Progress
from prognosig_training.result import Result
from prognosig_training.stats.selection import FDR, TREND_P, count_trends, trends

_SHUFFLES = 20
_SHOWN = 4


class Monotone(CohortAnalysis):
    label: Label
    levels: Levels = Field(default=[])
    control: Control = Field(default=None, description="Samples to leave out. By default, normals by TCGA barcode.")
    p_value: PValue = TREND_P

    def run(self, progress: Progress) -> Result:
        samples = self.samples(self.label, column_of(self.control))
        design = graded_cases(samples, self.control, self.label, self.levels)
        values, levels = design.tissues.values, design.tissues.kinds
        found = trends(values, levels)
        columns = {
            "gene": design.genes,
            "direction": np.where(found.rho > 0, "rises", "falls"),
            "rho": found.rho,
            "p_value": found.rho_p,
            "q_value": false_discovery_control(found.rho_p),
            "mann_whitney_p": found.ends_p,
            "selected": found.passing(self.p_value),
        }
        means = {f"mean_at_{name}": mean for name, mean in zip(design.names, found.means, strict=True)}
        genes = pd.DataFrame(columns | means).sort_values(["selected", "p_value"], ascending=[False, True])
        chosen = genes[genes["selected"]]
        # The tests are not corrected for their number, so the count means little without what chance would give.
        random = np.random.default_rng(0)
        shuffled = count_trends(values, np.array([random.permutation(levels) for _ in range(_SHUFFLES)]), self.p_value)
        summary = {
            "patients": len(levels),
            "genes": len(genes),
            "monotone": len(chosen),
            "monotone_by_chance": float(np.mean(shuffled)),
            "monotone_at_fdr": int((chosen["q_value"] < FDR).sum()),
        }
        shown = (chosen if len(chosen) else genes).groupby("direction").head(_SHOWN // 2)
        boxes = {f"{row.gene}, rho {row.rho:.2f}": values[:, row.Index] for row in shown.itertuples()}
        title = f"{len(chosen):,} genes move with {self.label}; shuffled labels give {np.mean(shuffled):,.0f}"
        return Result(
            {"genes": genes.reset_index(drop=True)},
            {"genes": boxes_by_level(boxes, levels, design.names, self.label, title)},
            summary,
            samples.remarks(),
            selected=samples.selecting(chosen["gene"]),
        )
