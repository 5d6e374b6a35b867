"""Wanderlust (Bendall et al. 2014): the distance from a start cell along a graph, corrected by waypoints."""

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components, dijkstra
from scipy.special import softmax
from sklearn.metrics import pairwise_distances_argmin, pairwise_distances_argmin_min
from sklearn.neighbors import NearestNeighbors

from prognosig_contracts.tables import DenseOrSparse, Floats, Ints

# The defaults of the original's interface. Each graph keeps a random few of every cell's links, so that a short
# circuit is in few of the graphs.
_GRAPHS, _NEIGHBOURS, _KEPT, _WAYPOINTS = 10, 30, 8, 20
_FLOCK, _FLOCKING_ROUNDS, _MAX_ROUNDS, _SETTLED = 20, 2, 15, 0.9999
_SHORTEST = 1e-12


def wanderlust(space: Floats, starts: Ints, seed: int) -> Floats:
    """`space` is cells by coordinates. Each graph starts from one of `starts`."""
    random, cells = np.random.default_rng(seed), len(space)
    distances, nearest = NearestNeighbors(n_neighbors=min(_NEIGHBOURS, cells // 3)).fit(space).kneighbors()
    flocks = np.column_stack([np.arange(cells), nearest[:, : _FLOCK - 1]])
    times = []
    for _ in range(_GRAPHS):
        kept = random.random(nearest.shape).argsort(axis=1)[:, :_KEPT]
        lengths, ends = (np.take_along_axis(one, kept, axis=1).ravel() for one in (distances, nearest))
        links = csr_array((lengths + _SHORTEST, (np.arange(cells).repeat(_KEPT), ends)), shape=(cells, cells))
        waypoints = random.choice(cells, _WAYPOINTS - 1, replace=False)
        for _ in range(_FLOCKING_ROUNDS):
            waypoints = pairwise_distances_argmin(np.median(space[flocks[waypoints]], axis=1), space)
        waypoints = np.r_[random.choice(starts), waypoints]
        times.append(_aligned(dijkstra(_connected(links, space), directed=False, indices=waypoints), waypoints))
    return np.mean(times, axis=0)


def _connected(links: DenseOrSparse, space: Floats) -> DenseOrSparse:
    """Joins each island to the cell nearest to it, until there is one."""
    while True:
        count, island = connected_components(links, directed=False)
        if count == 1:
            return links
        for inside in (island == number for number in range(count)):
            own, others = np.flatnonzero(inside), np.flatnonzero(~inside)
            nearest, gaps = pairwise_distances_argmin_min(space[own], space[others])
            at = gaps.argmin()
            bridge = csr_array(([gaps[at] + _SHORTEST], ([own[at]], [others[nearest[at]]])), shape=links.shape)
            links = links.maximum(bridge)


def _aligned(paths: Floats, waypoints: Ints) -> Floats:
    """Each waypoint places every cell before or after itself, and the near waypoints count most."""
    width = 3 * paths.std(axis=0, ddof=1).mean() + _SHORTEST
    weights, time = softmax(-((paths / width) ** 2) / 2, axis=0), paths[0]
    for done in range(_MAX_ROUNDS):
        own = time[waypoints, None]
        previous, time = time, (weights * (own + np.where(time < own, -paths, paths))).sum(axis=0)
        if done and np.corrcoef(previous, time)[0, 1] > _SETTLED:
            break
    return time
