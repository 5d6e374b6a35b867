"""Gene set variation analysis (Hanzelmann et al. 2013), with the Gaussian kernel and defaults of R's GSVA 1.46."""

from collections.abc import Sequence

import numpy as np
from scipy.special import ndtr

from prognosig_contracts.tables import Floats, Ints
from prognosig_training.stats.compiled import in_blocks, kernel

# R reads the normal distribution from a table, without interpolating. Ranks depend on that, so the same is done here.
_REACH, _STEPS = 10, 1000
_ABOVE_HALF = ndtr(np.arange(_REACH * _STEPS + 1) / _STEPS) - 0.5


def gsva(values: Floats, sets: Sequence[Ints], threads: int | None = None) -> Floats:
    """Samples by sets, from -1 to 1. `values` is samples by genes, which all vary; no set may hold every gene."""
    samples, genes = values.shape
    by_gene, standing = np.ascontiguousarray(values.T, dtype=float), np.empty((samples, genes))

    def stand(start: int, stop: int) -> None:
        block = by_gene[start:stop]
        _standing(block, np.argsort(block, axis=1), _ABOVE_HALF, standing[:, start:stop])

    members, sizes = np.concatenate(sets), np.array([len(one) for one in sets])
    by_member = np.argsort(members, kind="stable")
    sets_of = np.repeat(np.arange(len(sets)), sizes)[by_member]
    starts, scores = members[by_member].searchsorted(np.arange(genes + 1)), np.empty((samples, len(sets)))

    def walk(start: int, stop: int) -> None:
        for sample in range(start, stop):
            _walk(standing[sample], np.argsort(-standing[sample]), starts, sets_of, sizes, scores[sample])

    in_blocks(stand, genes, threads)
    in_blocks(walk, samples, threads)
    return scores


@kernel
def _standing(by_gene: Floats, orders: Ints, above_half: Floats, out: Floats) -> None:
    """Each sample's smoothed rank in each gene, less the middle one. A pair of samples is looked up only once."""
    samples, last = by_gene.shape[1], float(len(above_half) - 1)
    steps = np.empty(samples, np.uint32)
    for gene in range(len(by_gene)):
        rising, total = by_gene[gene][orders[gene]], np.zeros(samples)
        bandwidth = rising.std() * np.sqrt(samples / (samples - 1)) / 4
        scaled = (rising - rising[0]) * (_STEPS / bandwidth)
        for high in range(samples):
            for low in range(high):
                steps[low] = np.uint32(min(scaled[high] - scaled[low], last))
            own = 0.0
            for low in range(high):
                own += above_half[steps[low]]
                total[low] -= above_half[steps[low]]
            total[high] = own
        for at in range(samples):
            out[orders[gene, at], gene] = total[at]


@kernel
def _walk(standing: Floats, order: Ints, starts: Ints, sets_of: Ints, sizes: Ints, out: Floats) -> None:
    """All the sets' running sums in two passes down the ranking. A sum peaks at a member, and dips just before one."""
    genes = len(order)
    # Tied genes go in their own order, as in R. NumPy's stable sort is several times slower than mending this one.
    for at in range(1, genes):
        while at and standing[order[at]] == standing[order[at - 1]] and order[at] < order[at - 1]:
            order[at], order[at - 1] = order[at - 1], order[at]
            at -= 1
    totals, risen, hits = np.zeros(len(sizes)), np.zeros(len(sizes)), np.zeros(len(sizes))
    peak, dip, fall = np.zeros(len(sizes)), np.zeros(len(sizes)), 1 / (genes - sizes)
    for at in range(genes):
        for member in range(starts[order[at]], starts[order[at] + 1]):
            totals[sets_of[member]] += abs(genes / 2 - at)
    rise = 1 / np.maximum(totals, 0.5)
    for at in range(genes):
        for member in range(starts[order[at]], starts[order[at] + 1]):
            one = sets_of[member]
            fallen = (at - hits[one]) * fall[one]
            dip[one] = min(dip[one], risen[one] - fallen)
            risen[one] += abs(genes / 2 - at) * rise[one]
            hits[one] += 1
            peak[one] = max(peak[one], risen[one] - fallen)
    for one in range(len(sizes)):
        out[one] = peak[one] + dip[one]
