"""Cox's partial likelihood with Efron's correction for ties. Every Cox fit in Prognosig uses this one.

Samples are sorted by falling time, censored ones first within a tie. Each risk set is then a prefix of
the samples, and the tied events are the last of it, so any Efron sum blends two prefix sums.
Strata lie one after another, and each starts its prefix sums anew from a zero of its own.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from prognosig_contracts.tables import Flags, Floats, Ints
from prognosig_training.stats.compiled import dot, kernel


class RiskSets(NamedTuple):
    """`order` and `event` have an entry for each sample, the ties one for each event. `edges` bound the strata."""

    order: Ints
    event: Floats
    tie_start: NDArray[np.uint32]
    tie_stop: NDArray[np.uint32]
    tie_share: Floats
    edges: NDArray[np.uint32]


class Terms(NamedTuple):
    """What `log_likelihood` leaves behind for the derivatives."""

    risk: Floats
    expected: Floats
    inverse_total: Floats
    scratch: Floats


def risk_sets(time: Floats, event: Flags, stratum: Ints | None = None) -> RiskSets:
    order = np.lexsort((event, -time) if stratum is None else (event, -time, stratum))
    falling, edges = -time[order], np.array([0, len(time)])
    positions = np.flatnonzero(event[order])
    if stratum is not None:
        new_stratum = np.diff(stratum[order]) != 0
        edges = np.r_[0, np.flatnonzero(new_stratum) + 1, len(time)]
        falling = np.r_[0, np.cumsum(new_stratum | (np.diff(falling) != 0))]
    shift = np.searchsorted(edges, positions, side="right") - 1
    stop = np.searchsorted(falling, falling[positions], side="right")
    start = positions[np.searchsorted(falling[positions], falling[positions], side="left")]
    share = (positions - start) / (stop - start)
    # Unsigned indices spare the compiled loops a check for negative ones.
    tie_start, tie_stop, edges = (indices.astype(np.uint32) for indices in (start + shift, stop + shift, edges))
    return RiskSets(order, event[order].astype(float), tie_start, tie_stop, share, edges)


@kernel
def new_terms(sets: RiskSets) -> Terms:
    samples = len(sets.event)
    return Terms(
        np.empty(samples), np.empty(samples), np.empty(len(sets.tie_share)), np.empty(samples + len(sets.edges) - 1)
    )


@kernel
def _stratum(values: Floats, scratch: Floats, sets: RiskSets, stratum: int) -> tuple[Floats, Floats]:
    """One stratum's values, and its part of the prefix sums."""
    start, stop = int(sets.edges[stratum]), int(sets.edges[stratum + 1])
    return values[start:stop], scratch[start + stratum : stop + stratum + 1]


@kernel
def _efron_sums(sets: RiskSets, prefix: Floats, out: Floats) -> None:
    for k in range(len(out)):
        share = sets.tie_share[k]
        out[k] = (1 - share) * prefix[sets.tie_stop[k]] + share * prefix[sets.tie_start[k]]


@kernel
def log_likelihood(eta: Floats, sets: RiskSets, terms: Terms) -> float:
    """The log partial likelihood of the linear predictor; its gradient is `event - terms.expected`."""
    risk, expected, inverse_total, scratch = terms
    top = eta[0]
    for i in range(len(eta)):
        top = max(top, eta[i])
    for i in range(len(eta)):
        risk[i] = 1.0 if eta[i] == top else np.exp(eta[i] - top)
    for stratum in range(len(sets.edges) - 1):
        own, prefix = _stratum(risk, scratch, sets, stratum)
        running = prefix[0] = 0.0
        for i in range(len(own)):
            running += own[i]
            prefix[i + 1] = running
    _efron_sums(sets, scratch, inverse_total)

    value = dot(sets.event, eta) - top * len(inverse_total)
    product = 1.0
    for total in inverse_total:
        # A logarithm costs more than the rest of the loop, so take one for many totals.
        product *= total
        if not 1e-30 < product < 1e30:
            value -= np.log(product)
            product = 1.0
    value -= np.log(product)

    for k in range(len(inverse_total)):
        inverse_total[k] = 1 / inverse_total[k]
    while_at_risk(inverse_total, sets, terms, expected)
    return value if np.isfinite(value) else -np.inf


@kernel
def while_at_risk(steps: Floats, sets: RiskSets, terms: Terms, out: Floats) -> None:
    """Each sample's risk times the sum of `steps`, one an event, over the events it was at risk for."""
    scratch = terms.scratch
    scratch[:] = 0.0
    for k in range(len(steps)):
        scratch[sets.tie_stop[k]] += (1 - sets.tie_share[k]) * steps[k]
        scratch[sets.tie_start[k]] += sets.tie_share[k] * steps[k]
    for stratum in range(len(sets.edges) - 1):
        own, prefix = _stratum(out, scratch, sets, stratum)
        risk, total = terms.risk[sets.edges[stratum] :], 0.0
        for back in range(len(own)):
            sample = np.uint32(len(own) - 1 - back)
            total += prefix[sample + np.uint32(1)]
            own[sample] = risk[sample] * total


@kernel
def risk_set_means(column: Floats, sets: RiskSets, terms: Terms, out: Floats) -> None:
    """At each event, the column's mean over those at risk, weighted by their risk."""
    for stratum in range(len(sets.edges) - 1):
        own, prefix = _stratum(column, terms.scratch, sets, stratum)
        risk = terms.risk[sets.edges[stratum] :]
        running = prefix[0] = 0.0
        for i in range(len(own)):
            running += risk[i] * own[i]
            prefix[i + 1] = running
    _efron_sums(sets, terms.scratch, out)
    for k in range(len(out)):
        out[k] *= terms.inverse_total[k]
