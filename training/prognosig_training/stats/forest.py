"""A random survival forest (Ishwaran et al. 2008), grown only to say how much each column matters.

Samples are sorted by falling time, censored ones first within a tie, and every node keeps that order.
"""

import numpy as np

from prognosig_contracts.tables import Flags, Floats, Ints
from prognosig_training.stats.compiled import kernel, shuffle
from prognosig_training.stats.concordance import c_index

TREES, NODE_SIZE, SPLIT_POINTS, IN_BAG = 500, 15, 10, 0.632


def importance(x: Floats, time: Floats, event: Flags, trees: int = TREES, seed: int = 0) -> Floats:
    """How far the out-of-bag C-index falls when each column is shuffled."""
    mortality = out_of_bag_mortality(x, time, event, trees, seed)
    scored = ~np.isnan(mortality[-1])
    *shuffled, intact = (c_index(one[scored], time[scored], event[scored]) for one in mortality)
    return np.nan_to_num(intact - np.array(shuffled))


def out_of_bag_mortality(x: Floats, time: Floats, event: Flags, trees: int, seed: int) -> Floats:
    """A row for each column when shuffled, then one for none. Mortality sums a cumulative hazard over event times."""
    order = np.lexsort((event, -time))
    moments = np.unique(time[event])
    remaining = len(moments) - np.searchsorted(moments, time[order]).astype(float)
    state = int(np.random.default_rng(seed).integers(1, 2**31 - 1))
    columns, tried = np.ascontiguousarray(x[order].T), int(np.ceil(np.sqrt(x.shape[1])))
    totals, counts = _forest(columns, time[order], event[order], remaining, trees, tried, state)
    return (totals / np.where(counts, counts, np.nan))[:, np.argsort(order)]


@kernel
def _forest(
    columns: Floats, time: Floats, event: Flags, remaining: Floats, trees: int, tried: int, state: int
) -> tuple[Floats, Floats]:
    width, samples = columns.shape
    totals, counts, drawn = np.zeros((width + 1, samples)), np.zeros(samples), np.arange(samples)
    for _ in range(trees):
        state = shuffle(drawn, state)
        in_bag = np.zeros(samples, dtype=np.bool_)
        for row in drawn[: round(IN_BAG * samples)]:
            in_bag[row] = True
        split_by, value, left, state = _tree(columns, time, event, remaining, _rows_where(in_bag, True), tried, state)
        out_of_bag = _rows_where(in_bag, False)
        donors = out_of_bag.copy()
        for shuffled in range(width + 1):
            state = shuffle(donors, state)
            for i, row in enumerate(out_of_bag):
                node = 0
                while left[node]:
                    column = split_by[node]
                    node = left[node] + (columns[column, donors[i] if column == shuffled else row] > value[node])
                totals[shuffled, row] += value[node]
                counts[row] += shuffled == width
    return totals, counts


@kernel
def _rows_where(flags: Flags, wanted: bool) -> Ints:
    return np.array([row for row in range(len(flags)) if flags[row] == wanted])


@kernel
def _tree(
    columns: Floats, time: Floats, event: Flags, remaining: Floats, rows: Ints, tried: int, state: int
) -> tuple[Ints, Floats, Ints, int]:
    """Each node's column, its threshold or as a leaf its mortality, and its left child, which the right follows."""
    most = 2 * len(rows)
    split_by, value, left = np.zeros(most, dtype=np.intp), np.zeros(most), np.zeros(most, dtype=np.intp)
    members, choices, node = [rows], np.arange(len(columns)), 0
    while node < len(members):
        own, best = members[node], 0.0
        deaths = _deaths(time, event, own)
        if len(own) >= 2 * NODE_SIZE:
            state, points = shuffle(choices, state), own.copy()
            for column in choices[:tried]:
                state = shuffle(points, state)
                for point in points[:SPLIT_POINTS]:
                    statistic = _log_rank(columns[column], columns[column, point], event, own, deaths)
                    if statistic > best:
                        best, split_by[node], value[node] = statistic, column, columns[column, point]
        if best:
            left[node] = len(members)
            for side in (False, True):
                members.append(np.array([row for row in own if (columns[split_by[node], row] > value[node]) == side]))
        else:
            for i, row in enumerate(own):
                value[node] += deaths[i] / (i + 1) * remaining[row]
        node += 1
    return split_by, value, left, state


@kernel
def _deaths(time: Floats, event: Flags, rows: Ints) -> Floats:
    """The events at each time, counted at the last of its rows, where the rows so far are those at risk."""
    deaths, tied = np.zeros(len(rows)), 0.0
    for i, row in enumerate(rows):
        tied += event[row]
        if i + 1 == len(rows) or time[rows[i + 1]] != time[row]:
            deaths[i], tied = tied, 0.0
    return deaths


@kernel
def _log_rank(column: Floats, threshold: float, event: Flags, rows: Ints, deaths: Floats) -> float:
    above = excess = variance = 0.0
    for i, row in enumerate(rows):
        higher = column[row] > threshold
        above += higher
        excess += higher & event[row]
        if deaths[i]:
            share = above / (i + 1)
            excess -= deaths[i] * share
            variance += deaths[i] * share * (1 - share) * (i + 1 - deaths[i]) / max(i, 1)
    return excess**2 / variance if variance > 0 else 0.0
