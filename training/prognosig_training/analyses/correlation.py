"""How a signature's genes correlate with each other, by Pearson's coefficient."""

import numpy as np
import pandas as pd
from pydantic import Field
from scipy.stats import false_discovery_control

from prognosig_contracts.alignment import dense
from prognosig_contracts.errors import InputError
from prognosig_contracts.recipe import FileOrName
from prognosig_training.analyses._independent import keep_one_sample_each
from prognosig_training.analyses.base import CohortAnalysis
from prognosig_training.figures.signature import correlation_map
from prognosig_training.progress import Progress
from prognosig_training.result import Result
from prognosig_training.stats.correlation import pearson

MAX_GENES = 500


class Correlation(CohortAnalysis):
    genes: FileOrName = Field(description="A gene list, a built-in panel or a model.")

    def run(self, progress: Progress) -> Result:
        samples = self.samples()
        keep_one_sample_each(samples)
        matrix = samples.expression()
        genes, values = np.array(matrix.features), matrix.values
        if not 2 <= len(genes) <= MAX_GENES:
            raise InputError(f"The cohort measures {len(genes):,} of the --genes. Give from 2 to {MAX_GENES}.")
        (r, p_values), pair = pearson(dense(values), dense(values)), np.triu_indices(len(genes), 1)
        columns = {"gene": genes[pair[0]], "other": genes[pair[1]], "r": r[pair], "p_value": p_values[pair]}
        pairs = pd.DataFrame(columns | {"q_value": false_discovery_control(p_values[pair])})
        sizes = pairs["r"].abs()
        summary = {"patients": len(matrix.samples), "genes": len(genes)}
        return Result(
            {"pairs": pairs.sort_values("r", key=abs, ascending=False, ignore_index=True)},
            {"pairs": correlation_map(r, matrix.features, f"Correlation in {len(matrix.samples):,} patients")},
            summary | {"median_absolute_r": float(sizes.median()), "largest_absolute_r": float(sizes.max())},
            samples.remarks(),
        )
