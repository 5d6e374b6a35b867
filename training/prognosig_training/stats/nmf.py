"""Non-negative matrix factorisation by Brunet's updates (PNAS 2004), with the stopping rule of R's NMF package."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numba.cpython.unsafe.tuple import tuple_setitem
from scipy.cluster.hierarchy import average, cophenet
from scipy.spatial.distance import squareform
from scipy.special import kl_div
from scipy.stats import entropy, median_abs_deviation

from prognosig_contracts.tables import Flags, Floats, Ints
from prognosig_training.stats.compiled import kernel

MAX_ITERATIONS = 2000
_CHECK_EVERY, _STEADY_CHECKS = 10, 40
_FLOOR = 2.0**-52
# Rows are padded with zeros to a multiple of this, so that no vector loop ends in a scalar one.
_LANES = 32
# Cophenetic coefficients this close are level: 30 runs cannot tell them apart.
_LEVEL = 0.01
_SMALLEST_GROUP, _NEARLY_ALL = 5, 0.9


@dataclass(frozen=True)
class Factors:
    """`basis` is features by metagenes, and `coefficients` metagenes by samples."""

    basis: Floats
    coefficients: Floats
    iterations: int

    @property
    def labels(self) -> Ints:
        return self.coefficients.argmax(axis=0)

    def divergence(self, values: Floats) -> float:
        return float(kl_div(values, self.basis @ self.coefficients).sum())


class Factoriser:
    """Of non-negative features by samples. Single precision takes half the time, and runs may share it in threads."""

    def __init__(self, values: Floats, precision: type = np.float32) -> None:
        self.values, self._precision = values, precision
        self._by_feature, self._by_sample = self._padded(values), self._padded(values.T)

    def _padded(self, rows: Floats) -> Floats:
        padded: Floats = np.zeros((len(rows), -(-rows.shape[1] // _LANES) * _LANES), self._precision)
        padded[:, : rows.shape[1]] = rows
        return padded

    def from_random(self, rank: int, seed: Sequence[int], most: int = MAX_ITERATIONS) -> Factors:
        random, (features, samples), top = np.random.default_rng(seed), self.values.shape, self.values.max()
        return self.from_start(random.uniform(0, top, (features, rank)), random.uniform(0, top, (rank, samples)), most)

    def from_start(self, basis: Floats, coefficients: Floats, most: int = MAX_ITERATIONS) -> Factors:
        (features, samples), left, right = self.values.shape, self._padded(basis.T), self._padded(coefficients)
        zeros = (self._precision(0),) * len(right)
        iterations = _iterate(self._by_feature, self._by_sample, left, right, zeros, most)
        return Factors(left[:, :features].T.astype(float), right[:, :samples].astype(float), iterations)


@kernel
def _iterate(by_feature: Floats, by_sample: Floats, basis: Floats, coefficients: Floats, zeros: Any, most: int) -> int:
    """Until the samples' partition has been the same at 41 further checks, or for `most` iterations."""
    features, samples, steady = len(by_feature), len(by_sample), 0
    partition, first = np.full(samples, -1), np.empty(len(basis), np.intp)
    for iteration in range(1, most + 1):
        _update(by_sample, coefficients, basis, zeros)
        _update(by_feature, basis, coefficients, zeros)
        if iteration % _CHECK_EVERY:
            continue
        _raise_to_floor(basis, features)
        _raise_to_floor(coefficients, samples)
        first[:], steady = -1, steady + 1
        for sample in range(samples):
            # A group is named by its first sample, so that swapping metagenes is no change.
            group = coefficients[:, sample].argmax()
            if first[group] < 0:
                first[group] = sample
            if partition[sample] != first[group]:
                partition[sample], steady = first[group], 0
        if steady > _STEADY_CHECKS:
            return iteration
    return most


@kernel
def _raise_to_floor(factor: Floats, used: int) -> None:
    for row in range(len(factor)):
        for column in range(used):
            factor[row, column] = max(factor[row, column], _FLOOR)


@kernel
def _update(values: Floats, own: Floats, other: Floats, zeros: Any) -> None:
    """One multiplicative update of `own`, which has a column for each row of `values`.

    `zeros` is a tuple as long as the rank. Each rank is then compiled apart, with its sums in registers, and the
    product of the factors is never stored.
    """
    rank, totals, weights, tiny = len(zeros), zeros, zeros, np.float32(1e-30)
    for k in range(rank):
        totals = tuple_setitem(totals, k, other[k].sum())
    for i in range(len(values)):
        sums = zeros
        for k in range(rank):
            weights = tuple_setitem(weights, k, own[k, i])
        for j in range(values.shape[1]):
            fitted = tiny + zeros[0]
            for k in range(rank):
                fitted += weights[k] * other[k, j]
            ratio = values[i, j] / fitted
            for k in range(rank):
                sums = tuple_setitem(sums, k, sums[k] + ratio * other[k, j])
        for k in range(rank):
            own[k, i] = weights[k] * sums[k] / totals[k]


def consensus(runs: Sequence[Factors]) -> Floats:
    """The share of the runs that put each two samples together."""
    member = np.hstack([run.labels[:, None] == np.arange(len(run.coefficients)) for run in runs]).astype(float)
    return member @ member.T / len(runs)


def cophenetic(together: Floats) -> float:
    """How well an average-linkage tree holds the consensus: 1 when all the runs agree on two groups or more."""
    distances = squareform(1 - together, checks=False)
    return float(cophenet(average(distances), distances)[0]) if np.ptp(distances) else 0.0


def uses_every_metagene(runs: Sequence[Factors]) -> bool:
    """Whether nearly all the runs give each metagene a group of samples."""
    smallest = [np.bincount(run.labels, minlength=len(run.coefficients)).min() for run in runs]
    return bool(np.mean(np.array(smallest) >= _SMALLEST_GROUP) >= _NEARLY_ALL)


def before_the_fall(coefficients: Sequence[float], all_used: Sequence[bool]) -> int:
    """Brunet's rule: the position of the last cophenetic coefficient before they begin to fall.

    An idle metagene repeats the groups of the rank before, and so its coefficient. Such a rank must do better.
    """
    for at in range(1, len(coefficients)):
        if coefficients[at] <= max(coefficients[:at]) - _LEVEL * all_used[at]:
            return at - 1
    return len(coefficients) - 1


def specific_features(basis: Floats) -> tuple[Floats, Flags]:
    """Kim and Park's score of how far each feature belongs to one metagene, and those that their rule extracts."""
    score = 1 - entropy(basis, axis=1, base=basis.shape[1])
    high = score >= np.median(score) + 3 * 1.4826 * median_abs_deviation(score)
    return score, high & (basis.max(axis=1) >= np.median(basis))
