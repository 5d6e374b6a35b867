"""Gene sets that a list of genes is enriched for.

A hypergeometric test of each set, with the measured genes as the background.
"""

from pydantic import Field

from prognosig_contracts.errors import InputError, some
from prognosig_contracts.genes import name_features
from prognosig_contracts.recipe import FileOrName, GeneOptions
from prognosig_registry.store.location import Store
from prognosig_training.analyses._options import Fdr
from prognosig_training.analyses.base import Analysis
from prognosig_training.assembly.gene_list import listed_genes
from prognosig_training.figures.enrichment import enrichment_figure
from prognosig_training.gene_sets import HALLMARK, gene_sets
from prognosig_training.progress import Progress
from prognosig_training.result import Result
from prognosig_training.stats.enrichment import enrich


class Enrichment(Analysis, GeneOptions):
    genes: FileOrName = Field(description="A gene list or table, a built-in panel or a model.")
    background: FileOrName = Field(description="The genes that were measured: their list, or the expression file.")
    gene_sets: FileOrName = Field(default=HALLMARK, description="A GMT file, or hallmark.")
    min_size: int = Field(default=5, ge=1, description="Sets with fewer measured genes are not tested.")
    fdr: Fdr = 0.05

    def run(self, progress: Progress) -> Result:
        store = Store.from_environment()
        # Against all genes, a list that --reaches has filtered would always look enriched for secreted proteins.
        among = GeneOptions(genes=self.background, reaches=self.reaches)
        listed, background = listed_genes(self, store), listed_genes(among, store)
        assert listed
        assert background
        genes, measured = set(name_features(listed.genes).names), set(name_features(background.genes).names)
        if not genes & measured:
            raise InputError(
                f"None of the --genes ({some(listed.genes)}) is in the --background ({some(background.genes)}). "
                "Check that both use names of the same kind."
            )
        if measured <= genes:
            raise InputError(
                "--genes holds every gene of the --background, so nothing can be enriched. If it is a table of all "
                "the genes tested, choose its rows with --genes-where, such as selected=true."
            )
        table = enrich(listed.genes, background.genes, gene_sets(self.gene_sets), self.min_size)
        if table.empty:
            raise InputError(
                f"No gene set has {self.min_size} genes in the --background. Check that both hold human genes, or "
                "lower --min-size."
            )
        absent = sorted(genes - measured)
        summary = {
            "genes": len(genes & measured),
            "background": len(measured),
            "sets_tested": len(table),
            "sets_enriched": int((table["q_value"] < self.fdr).sum()),
        }
        title = f"Gene sets among {summary['genes']:,} of {len(measured):,} measured genes"
        remarks = [f"{len(absent):,} listed genes are not in the background: {some(absent)}."] if absent else []
        return Result({"sets": table}, {"sets": enrichment_figure(table, title, self.fdr)}, summary, remarks)
