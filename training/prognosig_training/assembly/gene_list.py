"""What `--genes` may be: a file, a table with a condition, a built-in panel, a model or one of its clusters, or from
Python a list or what an analysis selected."""

import hashlib
import os
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

from prognosig_contracts.barcodes import join_key
from prognosig_contracts.card import ModelCard, TrainingData
from prognosig_contracts.errors import InputError, some, suggest
from prognosig_contracts.files import Source, read_gene_list, read_gene_table
from prognosig_contracts.files.sources import is_anndata, path_of
from prognosig_contracts.recipe import GeneOptions
from prognosig_contracts.spreadsheet import to_delimited
from prognosig_registry.store.cache import fetch
from prognosig_registry.store.catalog import read_catalog
from prognosig_registry.store.location import Store
from prognosig_training.assembly.reach import within_reach
from prognosig_training.assembly.roster import Roster, matching
from prognosig_training.gene_sets import panels

_SELECTED_ON = "# Selected on: "


@dataclass(frozen=True)
class GeneList:
    """`model` is the card of the model that they came from, and `selected_on` the samples that chose them, if known."""

    genes: list[str]
    model: ModelCard | None = None
    selected_on: str | None = None
    remarks: tuple[str, ...] = ()

    def as_text(self) -> str:
        return f"{_SELECTED_ON}{self.selected_on}\n" + to_delimited(["gene"], ([gene] for gene in self.genes))

    def check_independent(self, data: TrainingData) -> None:
        """Genes that were selected with these patients' outcomes would carry them into every fold."""
        data.remarks.extend(self.remarks)
        if self.selected_on == f"cohort {data.checksums['sample_ids']}":
            raise InputError(
                "These --genes were selected by an analysis of this same cohort, so cross-validation would be "
                "inflated. Leave out --genes; `svm-rfe --set select=...` repeats such a selection inside the folds."
            )
        if self.selected_on:
            source = "another cohort" if self.selected_on.startswith("cohort ") else self.selected_on
            data.remarks.append(f"The genes were selected on {source}. The evidence holds only for other patients.")
        if self.model is None or not self.model.tuned:
            return
        name, theirs = f"{self.model.name}@{self.model.version}", self.model.data.checksums
        if any(theirs.get(role) == data.checksums[role] for role in ("expression", "sample_ids")):
            raise InputError(
                f"The genes of {name} were selected on this same cohort, so cross-validation would be inflated. "
                "Leave out --genes to select them inside the folds; `--set max_genes=N` limits the panel."
            )
        data.remarks.append(f"The evidence holds only if {name} was trained on none of these patients.")


def cohort_digest(samples: Iterable[str]) -> str:
    return hashlib.sha256("\n".join(sorted(map(join_key, samples))).encode()).hexdigest()


def listed_genes(options: GeneOptions, store: Store) -> GeneList | None:
    listed = _given_genes(options, store)
    if options.reaches is None:
        return listed
    genes, remark = within_reach(listed.genes if listed else None, options.reaches, store)
    return replace(listed or GeneList([]), genes=genes, remarks=(remark,))


def _given_genes(options: GeneOptions, store: Store) -> GeneList | None:
    source = options.genes
    if source is None:
        return None
    if options.genes_where:
        rows = gene_rows(source, "--genes-where chooses among the rows of a table, but --genes")
        wanted = matching(rows, options.genes_where, staged=False)
        genes = [gene for gene, stays in zip(rows.cells("gene"), wanted, strict=True) if gene and stays]
        listed = GeneList(genes, selected_on=_selected_on(source))
    elif _is_result(source):
        listed = source.selected or GeneList([])
    elif _is_sequence(source):
        listed = GeneList([str(gene) for gene in source])
    elif not _is_name(source):
        listed = _from_file(source)
    elif str(source) in panels():
        listed = _from_file(panels()[str(source)])
    else:
        listed = _from_model(str(source), store)
    if not listed.genes:
        raise InputError("The list of genes is empty. Name some genes, or leave the option out.")
    return listed


def gene_rows(source: Any, what: str) -> Roster:
    """A table with a `gene` column, or an analysis's main table. `what` starts the message if it is neither."""
    source = source.table if _is_result(source) else source
    if not (_is_sequence(source) or _is_name(source) or is_anndata(source)):
        table = read_gene_table(source)
        if len(table.columns) > 1 and "gene" in map(str.casefold, table.columns):
            return Roster(table.ids, table.columns, table.source)
    named = f" {source}" if path_of(source) else ""
    raise InputError(f"{what}{named} is not a table with a 'gene' column and others. Check the path and its header.")


def _is_result(source: object) -> bool:
    """Told by its class's attributes, because `Result` itself holds a GeneList."""
    return hasattr(type(source), "selected")


def _is_sequence(source: object) -> bool:
    return getattr(source, "ndim", None) == 1 or isinstance(source, list | tuple | set)


def _is_name(source: Any) -> bool:
    return (path := path_of(source)) is not None and not os.path.exists(path)  # noqa: PTH110 (Path.exists may raise)


def _from_file(source: Source) -> GeneList:
    return GeneList(read_gene_list(source), selected_on=_selected_on(source))


def _selected_on(source: Any) -> str | None:
    """A list says so in a comment. An analysis's table has that list beside it."""
    if _is_result(source):
        return source.selected and source.selected.selected_on
    if (path := path_of(source)) is None:
        return None
    if path.name.endswith("-genes.csv"):
        path = path.with_name(path.name.removesuffix("genes.csv") + "selected.txt")
    if not path.is_file():
        return None
    with path.open("rb") as stream:
        lines = stream.read(2000).decode("utf-8-sig", "replace").splitlines()
    return next((line.removeprefix(_SELECTED_ON).strip() for line in lines if line.startswith(_SELECTED_ON)), None)


def _from_model(text: str, store: Store) -> GeneList:
    reference, clustered, cluster = text.partition(":")
    catalog = read_catalog(store)
    if reference.partition("@")[0] not in catalog.by_name:
        raise InputError(
            f"--genes {text} is neither a file nor a registered model, nor a built-in panel ({some(panels(), 20)}). "
            "Check the path."
        )
    card = fetch(store, catalog.resolve(reference)).card
    if card.reads_proteins:
        raise InputError(f"{reference} reads proteins, and has no genes. Give it as --reaches {text}, not as --genes.")
    if clustered and cluster not in card.clusters:
        remedy = suggest(cluster, card.clusters) if card.clusters else f"It has none: give --genes {reference}."
        raise InputError(f"{card.name}@{card.version} has no cluster '{cluster}'. {remedy}")
    return GeneList(card.clusters[cluster] if clustered else card.genes, card)
