"""Cells along a process, with planted switches and lags."""

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.special import expit

SWITCHES, REGULATOR, TARGETS = np.arange(10), 10, np.arange(11, 19)


def process(cells, genes, seed=0, noise=0.3):
    """Log expression in order of time, the time, and each switch's k.

    Ten genes switch. The regulator wanders, and each of its targets repeats it later. The other genes are noise.
    """
    random, time = np.random.default_rng(seed), np.linspace(0, 1, cells)
    values = np.tile(random.uniform(1.5, 3, genes), (cells, 1))
    slopes = np.linspace(12, 30, len(SWITCHES)) * (-1) ** SWITCHES
    values[:, SWITCHES] = 5 * expit(slopes * (time[:, None] - random.uniform(0.3, 0.7, len(SWITCHES))))
    wander = gaussian_filter1d(random.normal(size=2 * cells), cells / 400)
    wander = 5 + 1.3 * wander / wander.std()
    for gene, lag in zip([REGULATOR, *TARGETS], [0, *planted_lags(cells)], strict=True):
        values[:, gene] = wander[cells - lag : 2 * cells - lag]
    return np.maximum(values + random.normal(0, noise, values.shape), 0), time, slopes


def planted_lags(cells):
    return np.arange(1, len(TARGETS) + 1) * (cells // 30)
