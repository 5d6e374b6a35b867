"""Per-sample transforms. Training and scoring both call these."""

import numpy as np

from prognosig_contracts.card import TransformName
from prognosig_contracts.tables import DenseOrSparse, Floats

# Counts per 10,000, the usual depth for cells; for tissue it damps the noise of rare transcripts too much.
CELL_DEPTH = 1e4
TISSUE_DEPTH = 1e6


def logged(values: DenseOrSparse, name: TransformName, totals: Floats | None = None) -> DenseOrSparse:
    """`log2(x + 1)`, after scaling each sample by its total if there is one. Sparse stays sparse."""
    if name == "none":
        return values
    factor = (
        np.ones(values.shape[0]) if totals is None else (CELL_DEPTH if name == "log-cp10k" else TISSUE_DEPTH) / totals
    )
    if isinstance(values, np.ndarray):
        scaled = values * factor[:, None]
        scaled += 1
        return np.log2(scaled, out=scaled)
    result = values.astype(np.float64)
    result.data = np.log2(result.data * np.repeat(factor, np.diff(result.indptr)) + 1)
    return result


def totals_and_cover(basis: DenseOrSparse, shares: Floats) -> tuple[Floats, Floats]:
    """Each sample's sum, and the usual share of the total that its measured genes carry."""
    if not isinstance(basis, np.ndarray):
        if not np.isnan(basis.data).any():
            return basis @ np.ones(len(shares)), np.full(basis.shape[0], shares.sum())
        basis = basis.toarray()
    measured = ~np.isnan(basis)
    return np.nansum(basis, axis=1, dtype=np.float64), np.where(measured, shares, 0.0).sum(axis=1)


def ranked(values: Floats, basis: Floats) -> Floats:
    """Where each value falls among the same sample's basis genes, from 0 to 1; ties share their mean rank."""
    ranks = np.full(values.shape, np.nan)
    for row, (own, reference) in enumerate(zip(values, np.sort(basis, axis=1), strict=True)):
        measured = reference[: np.searchsorted(reference, np.nan)]
        if len(measured):
            below, through = np.searchsorted(measured, own, "left"), np.searchsorted(measured, own, "right")
            ranks[row] = (below + through) / (2 * len(measured))
    return np.where(np.isnan(values), np.nan, ranks)


def standardised(values: Floats, centre: Floats, spread: Floats) -> Floats:
    centred = values - centre
    centred /= spread
    return centred
