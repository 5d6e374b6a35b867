"""A panel's genes ranked and clustered, with the cell types that each gene and cluster marks."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from prognosig_contracts.tables import Floats, Ints
from prognosig_training.markers.ranking import auc_by_type
from prognosig_training.stats.hopach import Hopach, cosine_distance
from prognosig_training.stats.moments import moments

GENE_AUC = 0.6
CLUSTER_AUC = 0.7
MOST_CLUSTERED = 1000
# The split silhouette keeps falling as clusters shrink to a few genes, which would describe nothing.
_TYPICAL_CLUSTER = 5


@dataclass(frozen=True)
class GeneCluster:
    """`members` are positions among the ranked genes, in HOPACH's order. `marks` gives an AUC by type, best first."""

    name: str
    members: Ints
    marks: dict[str, float]


@dataclass(frozen=True)
class Markers:
    """`genes` are best first. `auc` and `means`, which are of z-scores, are genes by types."""

    genes: list[str]
    types: Sequence[str]
    auc: Floats
    means: Floats
    clusters: list[GeneCluster]

    @property
    def marked(self) -> list[str | None]:
        """The type in which each gene stands out most, if in any."""
        return [self.types[own.argmax()] if own.max() >= GENE_AUC else None for own in self.auc]

    def groups(self) -> dict[str, list[str]]:
        """The genes of each cluster and of each type, best first."""
        groups = {one.name: [self.genes[gene] for gene in np.sort(one.members)] for one in self.clusters}
        marked = list(zip(self.genes, self.marked, strict=True))
        of_types = {name: [gene for gene, own in marked if own == name] for name in self.types}
        return groups | {name: genes for name, genes in of_types.items() if genes}


def find_markers(values: Floats, genes: Sequence[str], codes: Ints, types: Sequence[str]) -> Markers:
    """`values` are cells by genes, on a log scale. A missing value is taken as the gene's mean."""
    summary = moments(values)
    spread = np.where(summary.varying, summary.deviation, np.inf)
    profiles = np.ascontiguousarray(np.nan_to_num((values - summary.mean) / spread, copy=False).T)
    auc = auc_by_type(profiles, codes, len(types))
    ranked = np.lexsort((np.array(genes), -np.abs(auc - 0.5).max(axis=1).round(12)))
    profiles = profiles[ranked]
    membership = codes[:, None] == np.arange(len(types))
    means = profiles @ (membership / np.maximum(membership.sum(axis=0), 1))

    # Uncentred, every widely expressed gene points the same way, and they form one cluster whatever they mark.
    tree = Hopach(cosine_distance(profiles[:MOST_CLUSTERED]))
    level = tree.best(_TYPICAL_CLUSTER)
    members = np.split(tree.order(level), np.cumsum([len(one.members) for one in level[:-1]], dtype=np.intp))
    areas = auc_by_type(np.array([profiles[own].mean(axis=0) for own in members]), codes, len(types))
    clusters = [
        GeneCluster(name, own, {types[at]: float(area[at]) for at in (-area).argsort() if area[at] >= CLUSTER_AUC})
        for name, own, area in zip(_cluster_names(len(level), types), members, areas, strict=True)
    ]
    return Markers([genes[gene] for gene in ranked], types, auc[ranked], means, clusters)


def _cluster_names(count: int, types: Sequence[str]) -> list[str]:
    """C1, C2 and so on, unless a cell type has such a name."""
    prefix, taken = "C", {name.casefold() for name in types}
    while any(f"{prefix}{number}".casefold() in taken for number in range(1, count + 1)):
        prefix = f"G{prefix}"
    return [f"{prefix}{number}" for number in range(1, count + 1)]
