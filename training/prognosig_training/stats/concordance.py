"""Harrell's C in O(n log n). A higher score means an earlier event."""

import numpy as np

from prognosig_contracts.tables import Flags, Floats, Ints
from prognosig_training.stats.compiled import kernel


def c_index(score: Floats, time: Floats, event: Flags) -> float:
    """NaN when no two samples can be compared."""
    concordant, comparable = _count_earlier(*_ranks(score, time, event), event.astype(float))
    return float(concordant.sum() / comparable.sum()) if comparable.any() else np.nan


def concordant_pairs(scores: Floats, time: Floats, event: Flags) -> tuple[Floats, float]:
    """For each row of `scores`, its concordant pairs; and the comparable pairs, which they share."""
    order, moment, _ = _ranks(scores[0], time, event)
    return _count_rows(scores, np.argsort(scores, axis=1), order, moment, event.astype(float))


@kernel
def _count_rows(scores: Floats, rising: Ints, order: Ints, moment: Floats, weight: Floats) -> tuple[Floats, float]:
    concordant = np.empty(len(scores))
    for row in range(len(scores)):
        lower, total = _count_earlier(order, moment, _falling_ranks(scores[row], rising[row]), weight)
        concordant[row] = lower.sum()
    return concordant, total.sum()


def pair_counts(
    score: Floats, time: Floats, event: Flags, earlier: Floats | float = 1.0, later: Floats | float = 1.0
) -> tuple[Floats, Floats]:
    """For each sample, its concordant and its comparable pairs. A pair counts at both of its ends.

    Tied scores count half. An event is taken to precede a censoring at the same time. A pair weighs the product
    of its earlier sample's `earlier` and its later sample's `later`.
    """
    order, moment, rank = _ranks(score, time, event)
    first, second = np.where(event, earlier, 0.0), np.full(len(score), later, dtype=float)
    as_later = _count_earlier(order, moment, rank, first)
    as_earlier = _count_earlier(order[::-1].copy(), moment, rank.max() - rank, second)
    return as_later[0] * second + as_earlier[0] * first, as_later[1] * second + as_earlier[1] * first


def _ranks(score: Floats, time: Floats, event: Flags) -> tuple[Ints, Floats, Ints]:
    moment = np.where(event, time, np.nextafter(time, np.inf))
    return np.argsort(moment), moment, _falling_ranks(score, np.argsort(score))


@kernel
def _falling_ranks(score: Floats, order: Ints) -> Ints:
    rank = np.zeros(len(score), dtype=np.intp)
    for i in range(len(score) - 2, -1, -1):
        rank[order[i]] = rank[order[i + 1]] + (score[order[i]] != score[order[i + 1]])
    return rank


@kernel
def _count_earlier(order: Ints, moment: Floats, rank: Ints, weight: Floats) -> tuple[Floats, Floats]:
    """For each sample, the weight of those at an earlier moment of `order`: those of lower rank, and all."""
    samples = len(order)
    lower, total = np.empty(samples), np.empty(samples)
    # A Fenwick tree over the ranks, and the plain counts for ties.
    tree, at_rank = np.zeros(samples + 1), np.zeros(samples)
    entered, seen = 0, 0.0
    for sample in order:
        while moment[order[entered]] != moment[sample]:
            earlier = order[entered]
            entered += 1
            if weight[earlier]:
                seen += weight[earlier]
                at_rank[rank[earlier]] += weight[earlier]
                node = rank[earlier] + 1
                while node <= samples:
                    tree[node] += weight[earlier]
                    node += node & -node
        below, node = 0.0, rank[sample]
        while node > 0:
            below += tree[node]
            node &= node - 1
        lower[sample], total[sample] = below + at_rank[rank[sample]] / 2, seen
    return lower, total
