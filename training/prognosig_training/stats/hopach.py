"""HOPACH (van der Laan and Pollard 2003): a tree of ordered PAM partitions, cut by the median split silhouette (MSS).

Unlike the R package, it returns the first level of lowest MSS, and a merged cluster gets its true medoid.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import takewhile
from statistics import median

import numpy as np

from prognosig_contracts.tables import Floats, Ints
from prognosig_training.stats.medoids import partitions

_MOST_CHILDREN = 9
_MOST_LEVELS = 15


@dataclass(frozen=True)
class Cluster:
    """`label` has a digit for each level: the place among its siblings, or 0 where it was not split."""

    members: Ints
    medoid: int
    label: tuple[int, ...] = ()


def cosine_distance(profiles: Floats) -> Floats:
    """Between rows, without centring. A row of zeros is at distance 1 from every other."""
    unit = profiles / np.maximum(np.linalg.norm(profiles, axis=1, keepdims=True), 1e-300)
    distance: Floats = np.maximum(1 - unit @ unit.T, 0)
    np.fill_diagonal(distance, 0)
    return distance


class Hopach:
    def __init__(self, distance: Floats) -> None:
        self._distance = distance
        self._known: dict[bytes, tuple[Ints, Floats]] = {}

    def best(self, typical_size: int = 1) -> list[Cluster]:
        """In order. The first level always competes; deeper ones while their median cluster has `typical_size`."""
        levels = self.levels()
        first = next(levels)
        deeper = takewhile(lambda level: median(len(one.members) for one in level) >= typical_size, levels)
        return min([first, *deeper], key=self.mss)

    def levels(self) -> Iterator[list[Cluster]]:
        everything = np.arange(len(self._distance))
        if len(everything) < 3:
            yield [Cluster(everything, 0, (1,))]
            return
        level = _labelled(self._in_a_line(min(self.splits(Cluster(everything, 0))[1:], key=self.mss)))
        for _ in range(_MOST_LEVELS):
            yield (level := self._collapsed(level))
            deeper = self._deeper(level, lambda parent: min(self.splits(parent), key=self.mss))
            if len(deeper) == len(level):
                return
            level = deeper

    def order(self, level: list[Cluster]) -> Ints:
        """The items in a line, with like beside like inside each cluster too."""
        while max(len(one.members) for one in level) > 3 and len(level[0].label) < _MOST_LEVELS:
            level = self._deeper(level, lambda parent: self.splits(parent)[self._clearest(parent)])
        gaps = [self._distance[one.medoid, one.members] * (len(one.members) > 2) for one in level]
        return np.concatenate([one.members[gap.argsort(kind="stable")] for one, gap in zip(level, gaps, strict=True)])

    def splits(self, parent: Cluster) -> list[list[Cluster]]:
        """Its PAM partitions into 1, 2, 3 and more clusters, each in the order of first members."""
        members = parent.members
        return [
            [
                Cluster(members[medoid_of == medoid], members[medoid], (*parent.label, 0))
                for medoid in dict.fromkeys(medoid_of.tolist())
            ]
            for medoid_of in self._partitions(members)[0]
        ]

    def mss(self, clusters: Sequence[Cluster]) -> float:
        """Lower is more homogeneous. Infinite if no cluster has the three members that a split needs."""
        families = defaultdict(list)
        for cluster in clusters:
            if len(cluster.members) > 2:
                widths = self._partitions(cluster.members)[1][self._clearest(cluster)]
                families[cluster.label[:-1]].append(median(widths.tolist()))
        return median(map(median, families.values())) if families else np.inf

    def _partitions(self, members: Ints) -> tuple[Ints, Floats]:
        if (key := members.tobytes()) not in self._known:
            most = max(1, min(_MOST_CHILDREN, len(members) - 1))
            self._known[key] = partitions(self._distance[members].take(members, axis=1), most)
        return self._known[key]

    def _clearest(self, parent: Cluster) -> int:
        """Which of its splits has the highest mean silhouette; the finest, on a tie."""
        means = self._partitions(parent.members)[1].mean(axis=1)
        return len(means) - 1 - int(means[:0:-1].argmax()) if len(means) > 1 else 0

    def _deeper(self, level: Sequence[Cluster], split: Callable[[Cluster], list[Cluster]]) -> list[Cluster]:
        """Children are ordered so that those nearest a neighbouring cluster lie beside it."""
        deeper = []
        for at, parent in enumerate(level):
            if len(parent.members) < 3 or len(children := split(parent)) == 1:
                deeper.append(Cluster(parent.members, parent.medoid, (*parent.label, 0)))
                continue
            neighbour, sign = (level[at - 1], 1) if at == len(level) - 1 else (level[at + 1], -1)
            gaps = [sign * self._distance[child.members[:, None], neighbour.members].mean() for child in children]
            deeper += _labelled([children[place] for place in np.argsort(gaps, kind="stable")])
        return deeper

    def _in_a_line(self, clusters: list[Cluster]) -> list[Cluster]:
        """Swaps neighbours while the gaps between places follow the medoids' distances more closely."""
        left, right = np.triu_indices(len(clusters), 1)

        def agreement(line: list[Cluster]) -> float:
            # Neither spread changes with the order, so this ranks orders as the correlation does.
            medoids = np.array([cluster.medoid for cluster in line])
            return float(self._distance[medoids[left], medoids[right]] @ (right - left))

        while True:
            before = clusters
            for at in range(len(clusters) - 1):
                swapped = [*clusters[:at], clusters[at + 1], clusters[at], *clusters[at + 2 :]]
                clusters = max(clusters, swapped, key=agreement)
            if clusters is before:
                return clusters

    def _collapsed(self, level: list[Cluster]) -> list[Cluster]:
        """Merges the clusters with the closest medoids for as long as the MSS does not rise."""
        while len(level) > 2:
            medoids, pairs = np.array([cluster.medoid for cluster in level]), np.triu_indices(len(level), 1)
            closest = self._distance[medoids[pairs[0]], medoids[pairs[1]]].argmin()
            kept, absorbed = pairs[0][closest], pairs[1][closest]
            members, label = np.union1d(level[kept].members, level[absorbed].members), level[kept].label
            merged = Cluster(members, members[self._partitions(members)[0][0, 0]], (*label[:-1], label[-1] or 1))
            fewer = [merged if at == kept else cluster for at, cluster in enumerate(level) if at != absorbed]
            if self.mss(fewer) > self.mss(level):
                break
            level = fewer
        return level


def _labelled(siblings: Sequence[Cluster]) -> list[Cluster]:
    return [Cluster(one.members, one.medoid, (*one.label[:-1], place)) for place, one in enumerate(siblings, 1)]
