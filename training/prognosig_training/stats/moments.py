"""Per-gene summaries of dense or sparse expression, leaving out missing values."""

from dataclasses import dataclass

import numpy as np

from prognosig_contracts.tables import DenseOrSparse, Floats
from prognosig_training.stats.compiled import kernel


@dataclass(frozen=True)
class Moments:
    measured: Floats
    mean: Floats
    deviation: Floats

    @property
    def varying(self) -> np.ndarray:
        return self.deviation > 1e-7 * np.abs(self.mean)


def moments(values: DenseOrSparse) -> Moments:
    if isinstance(values, np.ndarray):
        measured, mean, squares = _dense_moments(np.ascontiguousarray(values))
    else:
        genes, missing = values.shape[1], np.isnan(values.data)
        data = np.where(missing, 0, values.data).astype(float)
        measured = values.shape[0] - np.bincount(values.indices, missing, genes)
        mean = np.bincount(values.indices, data, genes) / np.maximum(measured, 1)
        squares = np.maximum(np.bincount(values.indices, data**2, genes) - measured * mean**2, 0)
    return Moments(measured, mean, np.sqrt(squares / np.maximum(measured, 1)))


@kernel
def _dense_moments(values: Floats) -> tuple[Floats, Floats, Floats]:
    genes = values.shape[1]
    measured, mean, squares = np.zeros(genes), np.zeros(genes), np.zeros(genes)
    for i in range(len(values)):
        for gene in range(genes):
            value = values[i, gene]
            measured[gene] += 1.0 if value == value else 0.0
            mean[gene] += value if value == value else 0.0
    for gene in range(genes):
        mean[gene] /= max(measured[gene], 1.0)
    for i in range(len(values)):
        for gene in range(genes):
            gap = values[i, gene] - mean[gene]
            squares[gene] += gap * gap if values[i, gene] == values[i, gene] else 0.0
    return measured, mean, squares
