"""LEAP's maximum absolute lagged correlation (Specht and Li), for every ordered pair of genes.

All the lags of a pair come from one inverse Fourier transform. It only picks the lag, so single precision will do:
the correlation at that lag is then computed directly.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from scipy.fft import irfft, next_fast_len, rfft

from prognosig_contracts.tables import Floats, Ints
from prognosig_training.stats.compiled import dot, in_blocks, kernel

# The leading window is cut into pieces whose spectra are added, which halves the length of the inverse transform.
_PIECES = 4
# Values in one batch of transforms, so that it stays in the processor's cache.
_BATCH = 1 << 17
# Shares of a gene's whole spread. A window with less is constant, or would be lost in single precision's rounding.
_CONSTANT, _FAINT = 1e-6, 0.05
Reals = NDArray[np.floating[Any]]


@dataclass(frozen=True)
class Lagged:
    """The row's gene leads and the column's follows. The diagonal is 0, as is a pair with no varying windows."""

    correlation: Floats
    lag: NDArray[np.int32]


def lagged_correlations(ordered: Floats, threads: int | None = None) -> Lagged:
    """`ordered` is cells by genes, in pseudotime order. Lags reach a third of the cells, and the window is the rest."""
    cells, genes = ordered.shape
    lags, window = cells // 3 + 1, cells - cells // 3
    followers = _unit_rows(ordered.T)
    leaders, scales = _unit_rows(followers[:, :window]), _inverse_spreads(followers, window)
    piece = -(-window // _PIECES)
    size = next_fast_len(piece + lags - 1, real=True)
    # The transforms run four at a time.
    side = 2 * max(1, int(np.sqrt(_BATCH / size) / 2))
    result = Lagged(np.zeros((genes, genes)), np.zeros((genes, genes), dtype=np.int32))

    def search(columns: Ints, real: type, paired: type) -> None:
        following = _spectra(followers[columns], piece, piece + lags - 1, size, real)
        own_scales: Reals = scales[columns].astype(real)

        def work(start: int, stop: int) -> None:
            products: NDArray[Any] = np.empty((side * side, size // 2 + 1), dtype=paired)
            for row in range(start, stop, side):
                rows = slice(row, min(row + side, stop))
                leading = _spectra(leaders[rows], piece, piece, size, real)
                tile = leaders[rows], followers, scales, result.correlation[rows], result.lag[rows]
                for first in range(0, len(columns), side):
                    batch = slice(first, first + side)
                    pairs = _multiply(leading, following[batch], products.view(real))
                    _keep_best(irfft(products[:pairs], size), own_scales[batch], columns[batch], *tile)

        in_blocks(work, genes, threads)

    faint = scales.max(axis=1) > 1 / _FAINT
    for chosen, real, paired in ((~faint, np.float32, np.complex64), (faint, np.float64, np.complex128)):
        if chosen.any():
            search(np.flatnonzero(chosen), real, paired)
    np.fill_diagonal(result.correlation, 0)
    np.fill_diagonal(result.lag, 0)
    return result


def _unit_rows(rows: Floats) -> Floats:
    centred = np.array(rows, dtype=float, order="C")
    varies = np.ptp(centred, axis=1, keepdims=True) > 1e-12 * np.abs(centred[:, :1])
    centred -= centred.mean(axis=1, keepdims=True)
    centred /= np.where(varies, np.linalg.norm(centred, axis=1, keepdims=True), np.inf)
    return centred


def _inverse_spreads(rows: Floats, window: int) -> Floats:
    """For each row and lag, what scales that window to unit length; 0 if it is constant."""

    def over_windows(values: Floats) -> Floats:
        running = np.cumsum(values, axis=1)
        return np.hstack([running[:, window - 1 : window], running[:, window:] - running[:, :-window]])

    squares = over_windows(rows**2) - over_windows(rows) ** 2 / window
    return np.where(squares > _CONSTANT**2, squares, np.inf) ** -0.5


def _spectra(rows: Floats, step: int, length: int, size: int, real: type) -> Reals:
    """Rows by pieces by real and imaginary part by frequencies."""
    padded: Reals = np.zeros((len(rows), (_PIECES - 1) * step + length), dtype=real)
    padded[:, : rows.shape[1]] = rows
    spectra = rfft(sliding_window_view(padded, length, axis=1)[:, ::step], size)
    return np.ascontiguousarray(np.stack([spectra.real, spectra.imag], axis=2))


@kernel
def _multiply(leading: Reals, following: Reals, out: Reals) -> int:
    """Each pair's cross-spectrum, with real and imaginary parts alternating. Returns the number of pairs."""
    for j in range(len(following)):
        for i in range(len(leading)):
            a, b, product = leading[i], following[j], out[j * len(leading) + i]
            for f in range(a.shape[2]):
                real = imaginary = np.float32(0)
                for piece in range(_PIECES):
                    real += a[piece, 0, f] * b[piece, 0, f] + a[piece, 1, f] * b[piece, 1, f]
                    imaginary += a[piece, 0, f] * b[piece, 1, f] - a[piece, 1, f] * b[piece, 0, f]
                product[2 * f], product[2 * f + 1] = real, imaginary
    return len(leading) * len(following)


@kernel
def _keep_best(
    sums: Reals,
    rough_scales: Reals,
    columns: Ints,
    leaders: Floats,
    followers: Floats,
    scales: Floats,
    correlation: Floats,
    lag: NDArray[np.int32],
) -> None:
    lags, window = scales.shape[1], leaders.shape[1]
    sizes = np.empty(lags, dtype=np.float32)
    # Positive floats sort as their bits do, and a maximum of integers vectorises. The lag rides in the low half.
    bits = sizes.view(np.int32)
    for j, column in enumerate(columns):
        for i in range(len(leaders)):
            own, scale = sums[j * len(leaders) + i], rough_scales[j]
            for at in range(lags):
                sizes[at] = abs(own[at] * scale[at])
            top = 0
            for at in range(lags):
                top = max(top, (np.int64(bits[at]) << 32) + lags - at)
            best = lags - (top & 0xFFFFFFFF)
            lag[i, column] = best
            correlation[i, column] = dot(leaders[i], followers[column, best : best + window]) * scales[column, best]
