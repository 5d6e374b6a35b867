"""Which lagged correlations are edges, and which genes regulate most."""

import numpy as np
from scipy.sparse import csr_array

from prognosig_contracts.tables import Flags, Floats
from prognosig_training.trajectory.lagged import lagged_correlations

DAMPING = 0.85
CUTOFFS = np.arange(101) / 100
_ROUNDS, _GENES_A_ROUND = 100, 100


def permutation_fdr(ordered: Floats, correlation: Floats, seed: int) -> Floats:
    """At each of `CUTOFFS`, the share of edges expected if every gene's cells were shuffled. Both signs count."""
    random, genes = np.random.default_rng(seed), ordered.shape[1]
    null = np.zeros(len(CUTOFFS))
    for _ in range(_ROUNDS):
        drawn = ordered[:, random.permutation(genes)[:_GENES_A_ROUND]]
        null += _share_reaching(lagged_correlations(random.permuted(drawn, axis=0)).correlation) / _ROUNDS
    observed = _share_reaching(correlation)
    return np.minimum(null / np.where(observed > 0, observed, np.inf), 1)


def _share_reaching(correlation: Floats) -> Floats:
    genes = len(correlation)
    counts = np.histogram(np.abs(correlation), np.r_[CUTOFFS, np.inf])[0]
    counts[0] -= genes
    return counts[::-1].cumsum()[::-1] / (genes * (genes - 1))


def regulator_rank(edges: Flags) -> Floats:
    """PageRank against the arrows: a gene shares its rank among those that lead it. The ranks add up to 1."""
    leads, regulators = csr_array(edges).astype(float), np.maximum(edges.sum(axis=0), 1)
    rank = np.full(len(edges), 1 / len(edges))
    while True:
        previous, rank = rank, (1 - DAMPING) / len(edges) + DAMPING * (leads @ (rank / regulators))
        if np.abs(rank - previous).sum() < 1e-12:
            return rank / rank.sum()
