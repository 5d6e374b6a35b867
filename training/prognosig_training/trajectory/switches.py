"""switchde's model (Campbell and Yau): a gene is normal around `2 mu0 / (1 + exp(-k (t - t0)))`.

For a given curve the best height has a closed form, so one matrix product tries a whole grid of curves on all the
genes. Newton's method then climbs from each promising one.
"""

import numpy as np
import pandas as pd
from scipy.special import chdtrc, expit, logit
from scipy.stats import false_discovery_control

from prognosig_contracts.tables import Floats
from prognosig_training.stats.compiled import in_blocks, kernel

DETECTED = 0.01
# From 10% to 90% within a tenth of the pseudotime. No ordering of cells is sure enough to tell steeper ones apart.
STEEPEST = 44.0
_FEWEST_SWITCHED = 0.05
_STEEPNESS = np.array([0.5, 2, 4, 6, 8, 11, 16, 22, 32, 44, 100, 300, 1500])
_MOST_MIDPOINTS = 64
# Log-likelihood units: a start this near the best is climbed too.
_PROMISING = 3.0
_MAX_STEPS, _CONVERGED = 200, 1e-8
_TAYLOR = tuple(1 / np.cumprod(np.r_[1.0, 1:10])[::-1])


def fit_switches(values: Floats, time: Floats, threads: int | None = None) -> pd.DataFrame:
    """`values` is cells by genes, and `time` spans 0 to 1. `strength` is |k|, as far as the cells bear it out."""
    y = np.array(values.T, dtype=float, order="C")
    y[y < DETECTED] = 0
    cells, squares = len(time), np.einsum("ij,ij->i", y, y)

    def likelihood(explained: Floats) -> Floats:
        left = np.maximum(squares - explained.T, 1e-14 * squares + 1e-300).T
        return -cells / 2 * (np.log(2 * np.pi * left / cells) + 1)

    slopes = np.r_[_STEEPNESS, -_STEEPNESS]
    midpoints, explained = map(np.column_stack, zip(*(_best_midpoint(y, time, k) for k in slopes), strict=True))
    on_grid = likelihood(explained)
    # Of neighbouring slopes that climb the same hill, only the best is a start.
    by_sign = np.pad(on_grid.reshape(len(y), 2, -1), ((0, 0), (0, 0), (1, 1)), constant_values=-np.inf)
    peak = (by_sign[..., 1:-1] >= np.maximum(by_sign[..., :-2], by_sign[..., 2:])).reshape(on_grid.shape)
    gap = on_grid.max(axis=1, keepdims=True) - on_grid
    null = likelihood(y.sum(axis=1) ** 2 / cells)
    starts = (peak & (gap <= _PROMISING + 0.05 * np.abs(on_grid - null[:, None]))) | (gap <= _PROMISING * 300 / cells)
    fits = np.zeros((len(y), 4))

    def work(start: int, stop: int) -> None:
        for gene in range(start, stop):
            if squares[gene]:
                _best_climb(
                    y[gene], squares[gene], time, slopes[starts[gene]], midpoints[gene, starts[gene]], fits[gene]
                )

    in_blocks(work, len(y), threads)
    height, k, t0, best = *fits.T[:3], likelihood(fits[:, 3])
    p_values = np.where(np.ptp(y, axis=1) > 0, chdtrc(2, 2 * np.maximum(best - null, 0)), 1)
    # k runs away when a step happens to fit, however little it explains, or when a few cells at one end differ.
    correlation = np.sqrt(-np.expm1(-2 * np.maximum(best - null, 0) / cells))
    strength = np.minimum(np.abs(k), STEEPEST * correlation)
    strength *= np.minimum(_share_switched(k, t0, time) / _FEWEST_SWITCHED, 1)
    table = {"mu0": height / 2, "k": k, "t0": t0, "log_likelihood": best, "p_value": p_values}
    return pd.DataFrame(table | {"q_value": false_discovery_control(p_values), "strength": strength})


def _best_midpoint(y: Floats, time: Floats, k: float) -> tuple[Floats, Floats]:
    """For each gene, the best midpoint on a grid, and the sum of squares that its curve explains."""
    inside = np.linspace(0, 1, min(int(abs(k)) + 3, _MOST_MIDPOINTS))
    if abs(k) > _MOST_MIDPOINTS:
        # With few cells, a step between any two of them may be the best.
        count = int(np.clip(2e5 / len(time), _MOST_MIDPOINTS, len(time)))
        distinct = np.unique(time)
        between = (distinct[1:] + distinct[:-1]) / 2
        inside = np.r_[between[:3], np.quantile(between, np.linspace(0, 1, count), method="nearest"), between[-3:]]
    beyond = np.array([1, 2, 4, 12]) / abs(k)
    midpoints = np.r_[-beyond, inside, 1 + beyond]
    curves = expit(np.clip(k * (time - midpoints[:, None]), -80, 80))
    explained = (y @ (curves / np.linalg.norm(curves, axis=1, keepdims=True)).T) ** 2
    return midpoints[explained.argmax(axis=1)], explained.max(axis=1)


def _share_switched(k: Floats, t0: Floats, time: Floats) -> Floats:
    """The cells on the rarer side of the point where the curve has made half of its change."""
    half = (expit(-k * t0) + expit(k * (1 - t0))) / 2
    before = np.sort(time).searchsorted(t0 + logit(half) / np.where(k == 0, np.inf, k)) / len(time)
    return np.minimum(before, 1 - before)


@kernel
def _best_climb(y: Floats, squares: float, time: Floats, slopes: Floats, midpoints: Floats, best: Floats) -> None:
    """Leaves the height, k, t0 and explained sum of squares in `best`."""
    for start in range(len(slopes)):
        # The curve's exponent is a + b u, on an axis u where both have steps of about 1.
        centre, scale = min(max(midpoints[start], 0.0), 1.0), max(abs(slopes[start]), 2.0)
        u, a, b = (time - centre) * scale, slopes[start] * (centre - midpoints[start]), slopes[start] / scale
        explained, height, step_a, step_b, promised = _newton_step(y, u, a, b)
        for _ in range(_MAX_STEPS):
            if not promised * explained * len(y) > _CONVERGED * max(squares - explained, 1e-14 * squares):
                break
            trial = _newton_step(y, u, a + step_a, b + step_b)
            if trial[0] > explained:
                a, b = a + step_a, b + step_b
                explained, height, step_a, step_b, promised = trial
            else:
                step_a, step_b, promised = step_a / 3, step_b / 3, promised / 3
        if explained > best[3]:
            best[0], best[1], best[2], best[3] = height, b * scale, centre - a / (b * scale), explained


@kernel
def _newton_step(y: Floats, u: Floats, a: float, b: float) -> tuple[float, float, float, float, float]:
    """With P = sum(y s) and Q = sum(s s): P P / Q, the height, a step up log(P P / Q), and the rise it promises."""
    p = pa = pb = paa = pab = pbb = q = qa = qb = qaa = qab = qbb = 0.0
    for cell in range(len(y)):
        at = u[cell]
        s = 1 / (1 + _exp(-a - b * at))
        slope = s * (1 - s)
        bend = slope * (1 - 2 * s)
        p1, p2, q1, q2 = y[cell] * slope, y[cell] * bend, 2 * s * slope, 2 * (slope * slope + s * bend)
        p, pa, pb, paa, pab, pbb = p + y[cell] * s, pa + p1, pb + p1 * at, paa + p2, pab + p2 * at, pbb + p2 * at * at
        q, qa, qb, qaa, qab, qbb = q + s * s, qa + q1, qb + q1 * at, qaa + q2, qab + q2 * at, qbb + q2 * at * at
    pa, pb, qa, qb = pa / p, pb / p, qa / q, qb / q
    ga, gb = 2 * pa - qa, 2 * pb - qb
    haa = qaa / q - qa * qa - 2 * (paa / p - pa * pa)
    hab = qab / q - qa * qb - 2 * (pab / p - pa * pb)
    hbb = qbb / q - qb * qb - 2 * (pbb / p - pb * pb)
    # Where the surface curves upwards, its curvature is turned round, so that the step still climbs.
    lowest = (haa + hbb) / 2 - np.hypot((haa - hbb) / 2, hab)
    shift = max(-2 * lowest, 0.0) + 1e-15
    haa, hbb = haa + shift, hbb + shift
    determinant = haa * hbb - hab * hab
    step_a, step_b = (hbb * ga - hab * gb) / determinant, (haa * gb - hab * ga) / determinant
    shrink = min(1.0, (2 + abs(b)) / np.hypot(step_a, step_b))
    return p * p / q, p / q, step_a * shrink, step_b * shrink, (step_a * ga + step_b * gb) * shrink


@kernel
def _exp(x: float) -> float:
    """A series and eight squarings, good to 9 digits or more. Unlike the library's, it vectorises."""
    small, value = min(max(x, -80.0), 80.0) / 256, 0.0
    for coefficient in _TAYLOR:
        value = value * small + coefficient
    for _ in range(8):
        value *= value
    return value
