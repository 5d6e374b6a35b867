"""What `--genes` may be: a file, a table with a condition, a registered model, or from Python a list."""

from dataclasses import dataclass
from pathlib import Path

from prognosig_contracts.card import ModelCard, TrainingData
from prognosig_contracts.errors import InputError
from prognosig_contracts.files import read_clinical, read_gene_list
from prognosig_contracts.recipe import GeneOptions
from prognosig_registry.store.cache import fetch
from prognosig_registry.store.catalog import read_catalog
from prognosig_registry.store.location import Store
from prognosig_training.assembly.roster import Roster, matching


@dataclass(frozen=True)
class GeneList:
    """`model` is the card of the model that they came from, if any."""

    genes: list[str]
    model: ModelCard | None = None

    def check_independent(self, data: TrainingData) -> None:
        """Genes that were selected with these patients' outcomes would carry them into every fold."""
        if self.model is None or not self.model.tuned:
            return
        name, theirs = f"{self.model.name}@{self.model.version}", self.model.data.checksums
        if any(theirs.get(role) == data.checksums[role] for role in ("expression", "sample_ids")):
            raise InputError(
                f"The genes of {name} were selected on this same cohort, so cross-validation would be inflated. "
                "Leave out --genes to select them inside the folds; `--set max_genes=N` limits the panel."
            )
        data.remarks.append(f"The evidence holds only if {name} was trained on none of these patients.")


def listed_genes(recipe: GeneOptions, store: Store) -> GeneList | None:
    source, model = recipe.genes, None
    if source is None:
        return None
    if getattr(source, "ndim", None) == 1 or isinstance(source, list | tuple | set):
        genes = [str(gene) for gene in source]
    elif isinstance(source, str | Path) and not Path(source).expanduser().exists():
        catalog = read_catalog(store)
        if str(source).partition("@")[0] not in catalog.by_name:
            raise InputError(f"--genes {source} is neither a file nor a registered model. Check the path.")
        model = fetch(store, catalog.resolve(str(source))).card
        genes = model.genes
    elif recipe.genes_where:
        table = read_clinical(source)
        rows = Roster(table.ids, table.columns, table.source)
        wanted = matching(rows, recipe.genes_where, staged=False)
        genes = [gene for gene, stays in zip(rows.cells("gene"), wanted, strict=True) if gene and stays]
    else:
        genes = read_gene_list(source)
    if not genes:
        raise InputError("The list of genes is empty. Name some genes, or leave the option out.")
    return GeneList(genes, model)
