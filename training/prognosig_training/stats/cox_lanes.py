"""One-gene Cox fits of many genes side by side, so that the processor's vector units work on them at once.

These are plain Newton steps. A gene that they do not settle is left for the guarded fit in `cox.py`.
"""

import numpy as np

from prognosig_contracts.tables import Flags, Floats
from prognosig_training.stats.compiled import kernel
from prognosig_training.stats.likelihood import RiskSets

_MAX_STEPS = 8
# The largest log hazard ratio of a sample against the mean for which `_exp` is good to 1e-12.
_REACH = 16.0
_LEAST_INFORMATION = 1e-7


@kernel
def newton_lanes(
    block: Floats, risk: Floats, sets: RiskSets, converged: float, beta: Floats, errors: Floats, settled: Flags
) -> None:
    """`block` is centred samples by genes, in the order of `sets`, and `risk` each sample's without the gene."""
    lanes = block.shape[1]
    observed, widest = np.zeros(lanes), np.zeros(lanes)
    for i in range(len(block)):
        row, event = block[i], sets.event[i]
        for j in range(lanes):
            observed[j] += event * row[j]
            widest[j] = abs(row[j]) if abs(row[j]) > widest[j] else widest[j]
    beta[:], settled[:] = 0.0, False
    moving = np.ones(lanes, np.bool_)
    for _ in range(_MAX_STEPS):
        expected, information = _derivatives(block, risk, sets, beta)
        for j in range(lanes):
            if not moving[j]:
                continue
            gradient = observed[j] - expected[j]
            step = gradient / information[j]
            informative = information[j] > _LEAST_INFORMATION * widest[j] ** 2 * len(sets.tie_share)
            if informative and abs(beta[j] + step) * widest[j] < _REACH:
                beta[j], errors[j] = beta[j] + step, information[j] ** -0.5
                settled[j] = step * gradient < converged
                moving[j] = not settled[j]
            else:
                moving[j] = False
        if not moving.any():
            break


@kernel
def _derivatives(block: Floats, risk: Floats, sets: RiskSets, beta: Floats) -> tuple[Floats, Floats]:
    """Over the events, the sums of each gene's mean and variance among those at risk."""
    lanes, k, events = block.shape[1], 0, len(sets.tie_share)
    means, variances = np.zeros(lanes), np.zeros(lanes)
    sums, before = np.zeros((3, lanes)), np.zeros((3, lanes))
    total, first, second = sums[0], sums[1], sums[2]
    for stratum in range(len(sets.edges) - 1):
        sums[:] = 0.0
        for i in range(int(sets.edges[stratum]), int(sets.edges[stratum + 1])):
            if k < events and sets.tie_start[k] == i + stratum:
                for power in range(3):
                    for j in range(lanes):
                        before[power, j] = sums[power, j]
            own = risk[i]
            for j in range(lanes):
                value = block[i, j]
                weight = own * _exp(beta[j] * value)
                total[j] += weight
                first[j] += weight * value
                second[j] += weight * value * value
            while k < events and sets.tie_stop[k] == i + stratum + 1:
                share = sets.tie_share[k]
                for j in range(lanes):
                    inverse = 1 / ((1 - share) * total[j] + share * before[0, j])
                    mean = ((1 - share) * first[j] + share * before[1, j]) * inverse
                    means[j] += mean
                    variances[j] += ((1 - share) * second[j] + share * before[2, j]) * inverse - mean * mean
                k += 1
    return means, variances


@kernel
def _exp(value: float) -> float:
    """The library's own is not vectorised. This is Taylor's series for a 64th of the value, squared six times."""
    small, series = value * (1 / 64), 1.0
    for power in range(10, 0, -1):
        series = 1 + series * small * (1 / power)
    for _ in range(6):
        series *= series
    return series
