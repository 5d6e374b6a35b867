"""The markers as part of a model: its card, its files and its report."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from prognosig_contracts.alignment import dense
from prognosig_contracts.errors import some
from prognosig_contracts.spreadsheet import to_delimited
from prognosig_training.cohort import Cohort, Labels
from prognosig_training.draft import Draft, Finding
from prognosig_training.gene_sets import gene_sets
from prognosig_training.markers.clusters import CLUSTER_AUC, GENE_AUC, Markers, find_markers
from prognosig_training.markers.heat_map import marker_heat_map
from prognosig_training.markers.ranking import cells_to_describe
from prognosig_training.result import rows_of
from prognosig_training.stats.enrichment import enrich_each

_FDR = 0.05
_GENES_SHOWN = 25


def describe_markers(draft: Draft, cohort: Cohort) -> Draft:
    """Puts the card's genes in order of AUC, and names their groups for `--genes MODEL:CLUSTER`."""
    labels, genes = cohort.outcome, draft.bundle.card.genes
    assert isinstance(labels, Labels)
    column_of = {name: column for column, name in enumerate(cohort.raw.features)}
    rows = cells_to_describe(labels.codes)
    values = dense(cohort.transformed[rows][:, [column_of[gene] for gene in genes]])
    markers = find_markers(values, genes, labels.codes[rows], labels.names)
    groups = markers.groups()
    enriched = _enrichment(groups, cohort.names(cohort.features.genes))
    header, ranking = _ranking(markers)
    files = {
        "markers.csv": to_delimited(header, ranking).encode(),
        "marker_enrichment.csv": to_delimited(list(enriched.columns), rows_of(enriched)).encode(),
    }
    cells = f"{len(rows):,} of the {len(labels.codes):,}" if len(rows) < len(labels.codes) else f"the {len(rows):,}"
    ranked = Finding(
        "Genes by AUC",
        f"How well each gene alone tells one type from the rest, among {cells} training cells. An AUC below 0.5 "
        "means that the gene is low in that type. The genes were chosen on these cells, so this is no measure of "
        f"accuracy. A gene marks the type of its highest AUC, from {GENE_AUC}. markers.csv has them all.",
        header[:6],
        [[rank, gene, round(auc, 3), *rest[:3]] for rank, gene, auc, *rest in ranking[:_GENES_SHOWN]],
    )
    described = draft.with_card(genes=markers.genes, clusters=groups)
    return described.adding(ranked, _clusters(markers, enriched, draft.bundle.card.name), files=files)


def _ranking(markers: Markers) -> tuple[list[str], list[list[Any]]]:
    cluster_of = {gene: one.name for one in markers.clusters for gene in one.members.tolist()}
    # Of two types, a gene is as low in one as it is high in the other: name the latter.
    clearest = np.abs(markers.auc - (0.5 - 1e-9)).argmax(axis=1)
    rows = [
        [at + 1, gene, auc[best], markers.types[best], marked, cluster_of.get(at), *auc]
        for at, (gene, auc, best, marked) in enumerate(
            zip(markers.genes, markers.auc.tolist(), clearest, markers.marked, strict=True)
        )
    ]
    return ["rank", "gene", "auc", "in_type", "marks", "cluster", *(f"auc_{name}" for name in markers.types)], rows


def _enrichment(groups: dict[str, list[str]], measured: Sequence[str]) -> pd.DataFrame:
    """The hallmark sets that share a gene with each group."""
    tables = enrich_each(groups.values(), measured, gene_sets())
    table = pd.concat(tables, keys=list(groups), names=["cluster"]).reset_index("cluster")
    return table[table["overlap"] > 0]


def _clusters(markers: Markers, enriched: pd.DataFrame, model: str) -> Finding:
    found = enriched[enriched["q_value"] < _FDR]
    rows = [
        [
            one.name,
            len(one.members),
            some((f"{name} (AUC {auc:.2f})" for name, auc in one.marks.items()), 3) or "none",
            some(markers.genes[gene] for gene in np.sort(one.members)),
            some(found["gene_set"][found["cluster"] == one.name], 3) or "none",
        ]
        for one in markers.clusters
    ]
    return Finding(
        "Clusters of genes",
        f"HOPACH clusters of the {sum(len(one.members) for one in markers.clusters):,} best genes, by the cosine "
        f"distance between their centred profiles. A cluster marks the types in which its mean has an AUC of "
        f"{CLUSTER_AUC} or more. Hallmark sets are tested against the measured genes, at a false discovery rate of "
        f"{_FDR}. `--genes {model}:{markers.clusters[0].name}` takes a cluster's genes, and a type's name in its "
        "place takes the genes that mark that type.",
        ["cluster", "genes", "marks", "best genes", "enriched for"],
        rows,
        marker_heat_map(markers),
    )
