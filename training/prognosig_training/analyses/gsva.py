"""A score for each gene set in each sample, by gene set variation analysis.

A score sets a sample against the others that were given, so it changes with the cohort.
"""

import numpy as np
import pandas as pd
from pydantic import Field
from scipy.stats import false_discovery_control, kruskal

from prognosig_contracts.alignment import dense
from prognosig_contracts.errors import InputError
from prognosig_contracts.recipe import FileOrName
from prognosig_contracts.tables import Cells, Floats, Ints
from prognosig_training.analyses.base import CohortAnalysis
from prognosig_training.assembly.context import read_context
from prognosig_training.figures.signature import set_means, set_spreads
from prognosig_training.gene_sets import HALLMARK, gene_sets
from prognosig_training.progress import Progress
from prognosig_training.result import Result
from prognosig_training.stats.enrichment import measured_members
from prognosig_training.stats.gsva import gsva
from prognosig_training.stats.moments import moments

MIN_SAMPLES, MAX_SAMPLES = 10, 5000
_SMALLEST_LEVEL = 5


class Gsva(CohortAnalysis):
    gene_sets: FileOrName = Field(default=HALLMARK, description="A GMT file, or hallmark.")
    min_size: int = Field(default=5, ge=2, description="Sets with fewer measured genes are not scored.")
    by: str | None = Field(default=None, title="COL", description="Compare the scores between this column's levels.")

    def run(self, progress: Progress) -> Result:
        given, samples = gene_sets(self.gene_sets), self.samples(self.by)
        if not MIN_SAMPLES <= (count := len(samples.roster.rows)) <= MAX_SAMPLES:
            remedy = "Add more" if count < MIN_SAMPLES else "Narrow them with --where"
            raise InputError(f"GSVA takes {MIN_SAMPLES} to {MAX_SAMPLES:,} samples, and there are {count:,}. {remedy}.")
        levels = read_context(samples.roster, (), (), [self.by] if self.by else []).subgroups
        matrix = samples.expression()
        column_of = {gene: at for at, gene in enumerate(matrix.features)}
        sets = measured_members(given, set(column_of), self.min_size)
        if not (sets := {name: held for name, held in sets.items() if len(held) < len(column_of)}):
            raise InputError(
                f"No gene set has {self.min_size} of the {len(column_of):,} measured genes and leaves some out. Check "
                "that both hold human genes, give more --genes, or lower --min-size."
            )
        values, remarks = dense(matrix.values), samples.remarks()
        if missing := int(np.isnan(values).sum()):
            values = np.where(np.isnan(values), moments(values).mean, values)
            remarks.append(f"{missing:,} missing values took their gene's mean.")
        scores = gsva(values, [np.array([column_of[gene] for gene in held]) for held in sets.values()])
        table = pd.DataFrame(
            {"gene_set": list(sets), "size": list(map(len, sets.values())), "deviation": scores.std(0)}
        )
        if levels:
            [(column, cells)] = levels.items()
            table = _compared(table, scores, cells, samples.patients(), column)
            figure = set_means(table, column)
        else:
            figure = set_spreads(scores, list(sets))
            table = table.sort_values("deviation", ascending=False, ignore_index=True)
        per_sample = pd.DataFrame(scores, columns=list(sets))
        per_sample.insert(0, "sample", matrix.samples, allow_duplicates=True)
        summary = {"samples": count, "genes": len(column_of), "sets": len(sets)}
        return Result({"sets": table}, {"sets": figure}, summary, remarks, per_sample={"scores": per_sample})


def _compared(table: pd.DataFrame, scores: Floats, cells: Cells, patients: Ints, column: str) -> pd.DataFrame:
    """Kruskal and Wallis's test. A patient's samples of one level count once, by their mean."""
    by_patient = pd.DataFrame(scores).groupby([np.array(cells, dtype=object), patients]).mean()
    groups = {level: own.to_numpy() for level, own in by_patient.groupby(level=0) if len(own) >= _SMALLEST_LEVEL}
    if len(groups) < 2:
        raise InputError(f"'{column}' has no two levels with {_SMALLEST_LEVEL} patients each. Name another column.")
    with np.errstate(invalid="ignore"):
        p_values = np.nan_to_num(kruskal(*groups.values()).pvalue, nan=1)
    means = {f"mean_at_{level}": own.mean(axis=0) for level, own in groups.items()}
    table = table.assign(p_value=p_values, q_value=false_discovery_control(p_values), **means)
    return table.sort_values("p_value", ignore_index=True)
