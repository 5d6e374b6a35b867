"""How many genes of each built-in panel a cohort measures."""

from dataclasses import replace

import pandas as pd
from pydantic import Field

from prognosig_contracts.files import read_gene_list
from prognosig_contracts.genes import find_features
from prognosig_contracts.recipe import FileOrName
from prognosig_training.analyses.base import CohortAnalysis
from prognosig_training.figures.genes import coverage_bars
from prognosig_training.gene_sets import panels
from prognosig_training.progress import Progress
from prognosig_training.result import Result


class Coverage(CohortAnalysis):
    genes: FileOrName = Field(default=None, description="A list, panel or model to report on instead.")

    def run(self, progress: Progress) -> Result:
        samples = self.samples()
        lists = {name: read_gene_list(path) for name, path in panels().items()}
        measured, rows = replace(samples, listed=None).expression().features, []
        for name, genes in ({"listed": samples.listed} if samples.listed else lists).items():
            absent = [gene for gene, found in zip(genes, find_features(genes, measured), strict=True) if not found]
            present = len(genes) - len(absent)
            rows.append((name, len(genes), present, present / len(genes), " ".join(absent)))
        table = pd.DataFrame(rows, columns=["panel", "genes", "measured", "share", "absent"])
        summary = {name: share for name, _, _, share, _ in rows}
        return Result({"panels": table}, {"panels": coverage_bars(table)}, summary, samples.remarks())
