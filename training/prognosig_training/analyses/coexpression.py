"""Genes that are co-expressed with a signature, and the gene sets that they are enriched for.

A gene is selected if its Pearson correlation with any of the signature's genes is strong enough, and significant.
"""

from dataclasses import replace

import numpy as np
import pandas as pd
from pydantic import Field
from scipy.stats import false_discovery_control

from prognosig_contracts.alignment import dense
from prognosig_contracts.errors import InputError, some
from prognosig_contracts.genes import find_features
from prognosig_contracts.recipe import FileOrName, GeneOptions
from prognosig_registry.store.location import Store
from prognosig_training.analyses._independent import keep_one_sample_each
from prognosig_training.analyses._options import PValue
from prognosig_training.analyses.base import CohortAnalysis
from prognosig_training.assembly.gene_list import listed_genes
from prognosig_training.figures.enrichment import enrichment_figure
from prognosig_training.gene_sets import HALLMARK, gene_sets
from prognosig_training.progress import Progress
from prognosig_training.result import Result
from prognosig_training.stats.correlation import pearson
from prognosig_training.stats.enrichment import enrich
from prognosig_training.stats.selection import FDR

MAX_SIGNATURE = 1000


class Coexpression(CohortAnalysis):
    signature: FileOrName = Field(description="A gene list, a built-in panel or a model.")
    genes: FileOrName = Field(default=None, description="The genes to search; by default, all.")
    correlation: float = Field(default=0.3, ge=0, lt=1, description="The size that a correlation must exceed.")
    p_value: PValue = 0.05
    gene_sets: FileOrName = Field(default=HALLMARK, description="A GMT file, or hallmark.")

    def run(self, progress: Progress) -> Result:
        listed = listed_genes(GeneOptions(genes=self.signature), Store.from_environment())
        assert listed
        if len(listed.genes) > MAX_SIGNATURE:
            raise InputError(f"--signature has {len(listed.genes):,} genes. Give {MAX_SIGNATURE:,} at most.")
        sets, samples = gene_sets(self.gene_sets), self.samples()
        if not any(find_features(listed.genes, samples.raw.features)):
            raise InputError(f"The cohort measures none of the --signature ({some(listed.genes)}). Check the names.")
        keep_one_sample_each(samples)
        matrix, signature = samples.expression(), replace(samples, listed=listed.genes).expression()
        others = np.flatnonzero(~np.isin(matrix.features, signature.features))
        if not len(others):
            raise InputError("--genes holds only the signature's genes. Leave it out, or use `analyze correlation`.")
        r, p_values = (one[others] for one in pearson(dense(matrix.values), dense(signature.values)))
        passing = (np.abs(r) > self.correlation) & (p_values < self.p_value)
        best = np.arange(len(r)), (np.abs(r) + passing).argmax(axis=1)
        columns = {
            "gene": np.array(matrix.features)[others],
            "closest": np.array(signature.features)[best[1]],
            "r": r[best],
            "p_value": p_values[best],
            "q_value": false_discovery_control(p_values, axis=None).reshape(r.shape)[best],
            "partners": passing.sum(axis=1),
            "selected": passing.any(axis=1),
        }
        genes = pd.DataFrame(columns).sort_values(["selected", "p_value"], ascending=[False, True], ignore_index=True)
        chosen = genes["gene"][genes["selected"]].tolist()
        counts = {"positive": (passing & (r > 0)).sum(axis=0), "negative": (passing & (r < 0)).sum(axis=0)}
        enriched = enrich(chosen, genes["gene"].tolist(), sets)
        tables = {"genes": genes, "signature": pd.DataFrame({"gene": signature.features, **counts}), "sets": enriched}
        title = f"Gene sets among the {len(chosen):,} co-expressed genes of {len(genes):,}"
        figures = {"sets": enrichment_figure(enriched, title)} if chosen and len(enriched) else {}
        summary = {
            "patients": len(matrix.samples),
            "genes": len(genes),
            "coexpressed": len(chosen),
            "sets_enriched": int((enriched["q_value"] < FDR).sum()),
        }
        return Result(tables, figures, summary, samples.remarks(), selected=samples.selecting(chosen))
