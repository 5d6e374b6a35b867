"""MAGIC (van Dijk et al. 2018): each cell becomes an average of the cells that a short random walk reaches."""

import numpy as np
from scipy.sparse import csr_array, diags_array, eye_array
from sklearn.decomposition import PCA
from sklearn.neighbors import NearestNeighbors

from prognosig_contracts.alignment import dense
from prognosig_contracts.tables import DenseOrSparse, Floats
from prognosig_training.stats.moments import moments

_COMPONENTS, _MOST_GENES = 100, 5000
# The kernel's width is the distance to the fifth neighbour, and it is cut off after the fifteenth.
_WIDTH_AT, _NEIGHBOURS, _FAINTEST = 5, 15, 1e-4


def principal_components(values: DenseOrSparse, count: int, seed: int) -> Floats:
    """Of the most variable genes. With no more genes than `count`, the genes themselves."""
    genes = dense(values[:, np.sort(np.argsort(-moments(values).deviation, kind="stable")[:_MOST_GENES])])
    if min(genes.shape) <= count:
        return genes
    return PCA(count, random_state=seed).fit_transform(genes)


class Diffusion:
    """With no `steps`, it changes nothing."""

    def __init__(self, values: DenseOrSparse, steps: int, seed: int) -> None:
        self._steps = steps
        self._walk: DenseOrSparse = _transitions(principal_components(values, _COMPONENTS, seed)) if steps else None

    def imputed(self, values: DenseOrSparse) -> Floats:
        values = dense(values).astype(float)
        for _ in range(self._steps):
            values = self._walk @ values
        return values

    def averages(self, weights: Floats, values: DenseOrSparse) -> Floats:
        """`weights @ imputed(values)`, without the imputed matrix, which is large and dense."""
        for _ in range(self._steps):
            weights = weights @ self._walk
        return weights @ values


def _transitions(space: Floats) -> DenseOrSparse:
    distances, nearest = NearestNeighbors(n_neighbors=_NEIGHBOURS).fit(space).kneighbors()
    affinity = np.exp(-distances / np.maximum(distances[:, _WIDTH_AT - 1, None], 1e-12))
    affinity[affinity < _FAINTEST] = 0
    cells = len(space)
    links = csr_array((affinity.ravel(), nearest.ravel(), np.arange(cells + 1) * _NEIGHBOURS), shape=(cells, cells))
    both_ways = (links + links.T) / 2 + eye_array(cells)
    return diags_array(1 / both_ways.sum(axis=1)) @ both_ways
