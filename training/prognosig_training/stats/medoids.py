"""Partitioning around medoids (Kaufman and Rousseeuw's build, then swap) and silhouettes, on a distance matrix."""

import numpy as np

from prognosig_contracts.tables import Floats, Ints
from prognosig_training.stats.compiled import kernel

# Sums that differ by less are ties, which rounding must not decide.
_TIE = 1e-10


@kernel
def partitions(distance: Floats, most: int) -> tuple[Ints, Floats]:
    """Row k - 1 holds, for k clusters, each item's medoid and its silhouette. One cluster has silhouettes of 0."""
    items = len(distance)
    medoid_of, widths = np.empty((most, items), np.intp), np.zeros((most, items))
    built = _build(distance, most)
    medoid_of[0] = built[0]
    for count in range(2, most + 1):
        medoids = built[:count].copy()
        cluster = _swap(distance, medoids)
        for item in range(items):
            medoid_of[count - 1, item] = medoids[cluster[item]]
        _silhouettes(distance, cluster, count, widths[count - 1])
    return medoid_of, widths


@kernel
def _build(distance: Floats, count: int) -> Ints:
    """Greedy, so the start for fewer clusters is the first few of these."""
    items = len(distance)
    medoids, nearest = np.empty(count, np.intp), np.full(items, np.inf)
    for step in range(count):
        least = np.inf
        for candidate in range(items):
            row, cost = distance[candidate], 0.0
            for item in range(items):
                cost += min(row[item], nearest[item])
            if cost <= least + _TIE and candidate not in medoids[:step]:
                least, medoids[step] = cost, candidate
        for item in range(items):
            nearest[item] = min(nearest[item], distance[medoids[step], item])
    return medoids


@kernel
def _swap(distance: Floats, medoids: Ints) -> Ints:
    """Makes the best swap until none helps, and returns each item's cluster.

    `change[m, c]` plus `change[-1, c]` is the cost of giving up medoid m for c. A swap alters only the terms of
    items whose two nearest medoids changed.
    """
    items, count = len(distance), len(medoids)
    change = np.zeros((count + 1, items))
    cluster, near, second = np.zeros(items, np.intp), np.zeros(items), np.zeros(items)
    while True:
        for item in range(items):
            own, first, runner_up = 0, np.inf, np.inf
            for at in range(count):
                gap = distance[medoids[at], item]
                if gap < first or medoids[at] == item:
                    own, first, runner_up = at, gap, first
                elif gap < runner_up:
                    runner_up = gap
            if own != cluster[item] or first != near[item] or runner_up != second[item]:
                _add_terms(change[cluster[item]], change[count], distance[item], near[item], second[item], -1.0)
                _add_terms(change[own], change[count], distance[item], first, runner_up, 1.0)
                cluster[item], near[item], second[item] = own, first, runner_up
        least, leaving, entering = 0.0, -1, -1
        for candidate in range(items):
            for at in range(count):
                if change[at, candidate] + change[count, candidate] < least - _TIE:
                    least, leaving, entering = change[at, candidate] + change[count, candidate], at, candidate
        if leaving < 0:
            return cluster
        medoids[leaving] = entering


@kernel
def _add_terms(own: Floats, shared: Floats, row: Floats, near: float, second: float, sign: float) -> None:
    for candidate in range(len(row) if second > 0 else 0):
        kept = min(row[candidate], near)
        shared[candidate] += sign * (kept - near)
        own[candidate] += sign * (min(row[candidate], second) - kept)


@kernel
def _silhouettes(distance: Floats, cluster: Ints, count: int, widths: Floats) -> None:
    items = len(distance)
    sums, sizes = np.zeros((count, items)), np.zeros(count)
    for item in range(items):
        sizes[cluster[item]] += 1
        total, row = sums[cluster[item]], distance[item]
        for other in range(items):
            total[other] += row[other]
    for item in range(items):
        own, outside = cluster[item], np.inf
        inside = sums[own, item] / max(sizes[own] - 1, 1)
        for at in range(count):
            if at != own:
                outside = min(outside, sums[at, item] / sizes[at])
        if sizes[own] > 1 and outside != inside:
            widths[item] = (outside - inside) / max(outside, inside)
