"""Whether clusters are tighter than those that k-means cuts out of one Gaussian cloud."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.stats import median_abs_deviation

from prognosig_contracts.tables import Floats, Ints
from prognosig_training.stats.compiled import dot, kernel

_COMPONENTS, _STARTS, _MOST_STEPS = 20, 5, 100


@dataclass(frozen=True)
class Tightness:
    """`index` is the share of the sum of squares that lies within the clusters, and `expected` its mean in clouds."""

    index: float
    expected: float
    p_value: float


def cluster_index(points: Floats, labels: Ints) -> float:
    within = sum(np.sum(labels == one) * points[labels == one].var(axis=0).sum() for one in np.unique(labels))
    return float(within / (len(points) * points.var(axis=0).sum()))


def sigclust(points: Floats, labels: Ints, simulations: int, seed: Sequence[int]) -> Tightness:
    """Liu et al. (JASA 2008), for two clusters. No variance is taken to be below the noise: R's `icovest = 3`."""
    variances = np.linalg.eigvalsh(np.atleast_2d(np.cov(points, rowvar=False)))
    spreads = np.sqrt(np.maximum(variances, (1.4826 * median_abs_deviation(points, axis=None)) ** 2))
    random = np.random.default_rng(seed)
    observed = cluster_index(points, labels)
    return _against(observed, lambda: random.standard_normal(points.shape) * spreads, 2, simulations, 1, random)


def rotation_test(points: Floats, labels: Ints, simulations: int, seed: Sequence[int]) -> Tightness:
    """For any number of clusters, in the leading principal components. As in the clouds, k-means tightens them first.

    Given its covariance, a Gaussian sample is as likely as any rotation of it among the samples. So the clouds have
    exactly the data's covariance, and no noise level has to be estimated.
    """
    directions, sizes, _ = np.linalg.svd(points - points.mean(axis=0), full_matrices=False)
    kept, random = min(_COMPONENTS, len(sizes), len(points) - 1), np.random.default_rng(seed)

    def cloud() -> Floats:
        drawn = random.standard_normal((len(points), kept))
        return np.linalg.qr(drawn - drawn.mean(axis=0))[0] * sizes[:kept]

    leading = np.ascontiguousarray(directions[:, :kept] * sizes[:kept])
    centres = np.array([leading[labels == one].mean(axis=0) for one in np.unique(labels)])
    return _against(_best_index(leading, [centres]), cloud, len(centres), simulations, _STARTS, random)


def _against(
    observed: float, cloud: Callable[[], Floats], clusters: int, clouds: int, starts: int, random: np.random.Generator
) -> Tightness:
    indexes = np.empty(clouds)
    for at in range(clouds):
        drawn = np.ascontiguousarray(cloud())
        drawn -= drawn.mean(axis=0)
        centres = [drawn[random.choice(len(drawn), clusters, replace=False)] for _ in range(starts)]
        indexes[at] = _best_index(drawn, centres)
    return Tightness(observed, float(indexes.mean()), float(np.sum(indexes <= observed) + 1) / (clouds + 1))


def _best_index(centred: Floats, starts: Sequence[Floats]) -> float:
    return float(1 - max(_k_means(centred, centres) for centres in starts) / np.vdot(centred, centred))


@kernel
def _k_means(points: Floats, centres: Floats) -> float:
    """The sum of squares between the clusters of centred points. scikit-learn's checks take longer than such a fit.

    As in Hartigan's method, which is R's, a point moves whenever that lowers the sum of squares within.
    """
    clusters, labels = len(centres), np.empty(len(points), np.intp)
    squares, sizes = (centres**2).sum(axis=1), np.zeros(clusters)
    for i in range(len(points)):
        lowest = np.inf
        for k in range(clusters):
            cost = squares[k] - 2 * dot(points[i], centres[k])
            if cost < lowest:
                labels[i], lowest = k, cost
    for i in range(len(points)):
        _move(points[i], 1, labels[i], centres, sizes, squares)
    for _ in range(_MOST_STEPS):
        moved = False
        for i in range(len(points)):
            point, own, length, lowest = points[i], labels[i], dot(points[i], points[i]), np.inf
            for k in range(clusters if sizes[own] > 1 else 0):
                distance = length - 2 * dot(point, centres[k]) + squares[k]
                cost = distance * sizes[k] / (sizes[k] + (-1 if k == own else 1))
                if cost < lowest:
                    labels[i], lowest = k, cost
            if labels[i] != own:
                _move(point, -1, own, centres, sizes, squares)
                _move(point, 1, labels[i], centres, sizes, squares)
                moved = True
        if not moved:
            break
    return dot(sizes, squares)


@kernel
def _move(point: Floats, sign: int, cluster: int, centres: Floats, sizes: Floats, squares: Floats) -> None:
    """Into the cluster, or with a negative sign out of it."""
    sizes[cluster] += sign
    centre, share = centres[cluster], sign / sizes[cluster]
    for j in range(len(point)):
        centre[j] += share * (point[j] - centre[j])
    squares[cluster] = dot(centre, centre)
