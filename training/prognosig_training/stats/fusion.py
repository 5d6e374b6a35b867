"""Similarity network fusion (Wang et al., Nature Methods 2014) and its spectral clustering, as in R's SNFtool."""

from collections.abc import Sequence

import numpy as np
from scipy.linalg import eigh
from scipy.sparse import csr_array

from prognosig_contracts.tables import Floats, Ints

NEIGHBOURS, WIDTH, ROUNDS = 20, 0.5, 20
_EPSILON = 2.0**-52
_MOST_ROTATIONS = 20


def affinity(distances: Floats, neighbours: int = NEIGHBOURS, width: float = WIDTH) -> Floats:
    """A normal density of each distance, whose spread follows the two samples' distances to their neighbours."""
    near = np.sort(distances, axis=1)[:, 1 : neighbours + 1].mean(axis=1) + _EPSILON
    spread = width * ((near[:, None] + near + distances) / 3 + _EPSILON)
    return np.exp(-0.5 * (distances / spread) ** 2) / (spread * np.sqrt(2 * np.pi))


def fuse(affinities: Sequence[Floats], neighbours: int = NEIGHBOURS, rounds: int = ROUNDS) -> Floats:
    """Each layer's nearest neighbours diffuse the other layers' similarities. One layer alone is only normalised."""
    networks = [_normalised(one) for one in affinities]
    kernels = [_nearest(one, neighbours) for one in networks]
    for _ in range(rounds if len(networks) > 1 else 0):
        total = np.sum(networks, axis=0)
        others = [(total - own) / (len(networks) - 1) for own in networks]
        networks = [_normalised(local @ (local @ other).T) for local, other in zip(kernels, others, strict=True)]
    return _normalised(np.mean(networks, axis=0))


def _normalised(network: Floats) -> Floats:
    to_others = network.copy()
    np.fill_diagonal(to_others, 0)
    sums = to_others.sum(axis=1, keepdims=True)
    to_others /= 2 * np.where(sums > 0, sums, 1)
    np.fill_diagonal(to_others, 0.5)
    return (to_others + to_others.T) / 2


def _nearest(network: Floats, neighbours: int) -> csr_array:
    """A sample is one of its own neighbours."""
    kept = network.copy()
    np.put_along_axis(kept, np.argsort(network, axis=1, kind="stable")[:, :-neighbours], 0, axis=1)
    return csr_array(kept / kept.sum(axis=1, keepdims=True))


def spectral_clusters(network: Floats, clusters: int) -> Ints:
    """Yu and Shi's rotation of the normalised Laplacian's eigenvectors. A cluster may end up empty."""
    samples, root = len(network), network.sum(axis=1) ** -0.5
    _, vectors = eigh(np.eye(samples) - root[:, None] * network * root, subset_by_index=(0, clusters - 1))
    vectors /= np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), _EPSILON)
    rotation = vectors[[round(samples / 2) - 1]].T
    while rotation.shape[1] < clusters:
        rotation = np.column_stack([rotation, vectors[np.abs(vectors @ rotation).sum(axis=1).argmin()]])
    for _ in range(_MOST_ROTATIONS):
        labels = (vectors @ rotation).argmax(axis=1)
        left, _, right = np.linalg.svd(np.eye(clusters)[labels].T @ vectors)
        rotation = (left @ right).T
    return labels


def network_silhouettes(network: Floats, labels: Ints) -> Floats:
    """Each sample's mean similarity to its own cluster against that to the nearest other, from -1 to 1."""
    member = labels[:, None] == np.arange(labels.max() + 1)
    means = (network - np.diag(network.diagonal())) @ member / np.maximum(member.sum(axis=0) - member, 1)
    own, nearest = means[member], np.where(member, -np.inf, means).max(axis=1)
    return (own - nearest) / np.maximum(np.maximum(own, nearest), _EPSILON)
