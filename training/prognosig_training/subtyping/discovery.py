"""From layers to subtypes: the rank, each layer's metagenes and their features, and the fused network's clusters."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from joblib import delayed
from scipy.spatial.distance import pdist, squareform
from scipy.stats import zscore

from prognosig_contracts.tables import Floats, Ints
from prognosig_training.parallel import in_parallel
from prognosig_training.progress import Progress
from prognosig_training.stats.fusion import affinity, fuse, spectral_clusters
from prognosig_training.stats.nmf import (
    Factors,
    before_the_fall,
    consensus,
    cophenetic,
    specific_features,
    uses_every_metagene,
)
from prognosig_training.subtyping.layers import Layer

if TYPE_CHECKING:
    from prognosig_training.methods.subtypes import Subtypes


@dataclass(frozen=True)
class Rank:
    """`runs` and `cophenetic` have an entry for each layer."""

    rank: int
    runs: Sequence[Sequence[Factors]]
    cophenetic: Sequence[float]

    @property
    def mean(self) -> float:
        return float(np.mean(self.cophenetic))

    @property
    def all_used(self) -> bool:
        return uses_every_metagene([run for own in self.runs for run in own])


@dataclass(frozen=True)
class Metagenes:
    """The features extracted from one layer. `values` is samples by features."""

    layer: str
    genes: Ints
    metagene: Ints
    score: Floats
    by_rule: int
    values: Floats


@dataclass(frozen=True)
class Discovery:
    """`labels` number the subtypes from the largest."""

    metagenes: Sequence[Metagenes]
    network: Floats
    labels: Ints

    @property
    def genes(self) -> Ints:
        return np.concatenate([one.genes for one in self.metagenes])

    @property
    def z_scores(self) -> Floats:
        return np.hstack([zscore(one.values) for one in self.metagenes])

    @property
    def points(self) -> Floats:
        """The samples, in a space where each layer weighs the same."""
        return np.hstack([zscore(one.values) / np.sqrt(len(one.genes)) for one in self.metagenes])


def factorise(
    layers: Sequence[Layer], rank: int, runs: int, seed: int, progress: Progress, earlier: Rank | None = None
) -> Rank:
    """The `earlier` runs at this rank count towards `runs`."""
    done = earlier.runs if earlier else [[] for _ in layers]
    jobs = [
        delayed(layer.factoriser.from_random)(rank, [seed, rank, run])
        for run in range(len(done[0]), runs)
        for layer in layers
    ]
    new = in_parallel(jobs, progress, f"NMF at rank {rank}, {runs} runs") if jobs else []
    by_layer = [[*own, *new[at :: len(layers)]] for at, own in enumerate(done)]
    return Rank(rank, by_layer, [cophenetic(consensus(own)) for own in by_layer])


def scan_ranks(layers: Sequence[Layer], method: Subtypes, seed: int, progress: Progress) -> tuple[list[Rank], Rank]:
    """Every rank, and the last before the layers' mean cophenetic coefficient falls."""
    scanned: list[Rank] = []
    chosen = -1
    for rank in method.ranks:
        # Ranks after the fall cannot change the choice, and they are the slow ones.
        runs = method.runs if chosen == len(scanned) - 1 else min(method.runs, method.runs_after_fall)
        scanned.append(factorise(layers, rank, runs, seed, progress))
        chosen = before_the_fall([one.mean for one in scanned], [one.all_used for one in scanned])
    return scanned, scanned[chosen]


def discover(layers: Sequence[Layer], runs: Sequence[Sequence[Factors]], method: Subtypes) -> Discovery:
    """As many subtypes as the runs have metagenes, unless one comes out empty."""
    metagenes = [_extract(layer, own, method.per_metagene) for layer, own in zip(layers, runs, strict=True)]
    neighbours = min(method.neighbours, len(metagenes[0].values) // 4)
    distances = [
        pdist(one.values, "sqeuclidean") if method.distance == "squared" else pdist(zscore(one.values, ddof=1))
        for one in metagenes
    ]
    network = fuse([affinity(squareform(one), neighbours) for one in distances], neighbours)
    clusters = spectral_clusters(network, len(runs[0][0].coefficients))
    return Discovery(metagenes, network, np.argsort(np.argsort(-np.bincount(clusters), kind="stable"))[clusters])


def _extract(layer: Layer, runs: Sequence[Factors], fewest: int) -> Metagenes:
    """From the run that fits best. The rule alone may leave a metagene no feature, which makes subtypes unsteady."""
    values = layer.factoriser.values
    basis = min(runs, key=lambda run: run.divergence(values)).basis
    (score, kept), metagene = specific_features(basis), basis.argmax(axis=1)
    by_rule, order = int(kept.sum()), np.lexsort((-score, metagene))
    for one in range(basis.shape[1]):
        kept[order[metagene[order] == one][:fewest]] = True
    rows = order[kept[order]]
    return Metagenes(layer.name, layer.genes[rows], metagene[rows], score[rows], by_rule, values[rows].T)
