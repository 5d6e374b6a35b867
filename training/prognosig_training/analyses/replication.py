"""The share of monotone genes that replicates in another cohort.

A gene replicates if Mann and Whitney's test of the highest level against the lowest is significant in its direction.
"""

import numpy as np
import pandas as pd
from pydantic import Field

from prognosig_contracts.clinical import parse_event, parse_number
from prognosig_contracts.errors import InputError, some
from prognosig_contracts.genes import find_features
from prognosig_contracts.recipe import FileOrName
from prognosig_training.analyses._options import Control, Label, Levels, PValue
from prognosig_training.analyses.base import CohortAnalysis
from prognosig_training.assembly.gene_list import gene_rows
from prognosig_training.assembly.tissues import column_of, graded_cases
from prognosig_training.figures.genes import correlations_compared
from prognosig_training.progress import Progress
from prognosig_training.result import Result
from prognosig_training.stats.selection import TREND_P, trends


class Replication(CohortAnalysis):
    trends: FileOrName = Field(description="The table of genes that `analyze monotone` wrote.")
    label: Label
    levels: Levels = Field(default=[])
    control: Control = Field(default=None, description="Samples to leave out. By default, normals by TCGA barcode.")
    p_value: PValue = TREND_P

    def run(self, progress: Progress) -> Result:
        earlier = self._earlier()
        samples = self.samples(self.label, column_of(self.control))
        design = graded_cases(samples, self.control, self.label, self.levels)
        positions = find_features(earlier["gene"].tolist(), design.genes)
        genes = earlier[[bool(found) for found in positions]].copy()
        if not genes["selected"].any():
            raise InputError(f"This cohort measures none of the monotone genes ({some(earlier['gene'])}).")
        found = trends(design.tissues.values[:, [at[0] for at in positions if at]], design.tissues.kinds)
        genes["rho"], genes["mann_whitney_p"] = found.rho, found.ends_p
        genes["replicates"] = (found.ends_p < self.p_value) & (found.ends * genes["rho_found"] > 0)
        chosen = genes[genes["selected"]].drop(columns="selected").sort_values("mann_whitney_p", ignore_index=True)
        summary = {
            "patients": len(design.tissues.kinds),
            "monotone": int(earlier["selected"].sum()),
            "measured": len(chosen),
            "replicated": int(chosen["replicates"].sum()),
            "share_replicated": float(chosen["replicates"].mean()),
            # In a large cohort most genes differ somehow, so this, not 5%, is the figure to beat.
            "share_with_random_directions": float(np.mean(found.ends_p < self.p_value) / 2),
        }
        title = f"{summary['share_replicated']:.0%} of {len(chosen):,} genes replicate for {self.label}"
        return Result({"genes": chosen}, {"genes": correlations_compared(chosen, title)}, summary, samples.remarks())

    def _earlier(self) -> pd.DataFrame:
        rows = gene_rows(self.trends, "--trends takes the table of `analyze monotone`, but")
        columns = {
            "gene": rows.cells("gene"),
            "rho_found": [parse_number(cell or "") for cell in rows.cells("rho")],
            "selected": [parse_event(cell or "") for cell in rows.cells("selected")],
        }
        table = pd.DataFrame(columns)
        if table.isna().any(axis=None) or not table["selected"].any():
            raise InputError(
                "--trends must select some genes, and give each row a gene, a number for rho, and true or false for "
                "selected. Give the table as `analyze monotone` wrote it."
            )
        return table
