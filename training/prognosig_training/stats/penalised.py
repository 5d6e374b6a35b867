"""Ridge regression of any objective. With few samples and more genes, it works among the samples."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import cholesky, solve_triangular
from scipy.optimize import minimize

from prognosig_contracts.tables import Floats, Ints
from prognosig_training.stats.objectives import Objective

# Beyond this side, a square matrix of products costs more to form and factorise than it saves.
LARGEST_SQUARE = 2500
# About the most that a sample's log likelihood curves, which is all that the preconditioner needs to know.
_CURVATURE = 0.3


@dataclass(frozen=True)
class Part:
    """Stands for `values[rows] * scale`, so that the inner folds share one matrix rather than hold a copy each."""

    values: Floats
    rows: Ints
    scale: Floats

    @classmethod
    def of(cls, values: Floats, rows: Ints | None = None) -> Part:
        return cls(values, np.arange(len(values)) if rows is None else rows, np.ones(values.shape[1]))

    def times(self, weights: Floats) -> Floats:
        return (self.values @ (weights * self.scale[:, None]))[self.rows]

    def transposed_times(self, by_row: Floats) -> Floats:
        padded = np.zeros((len(self.values), by_row.shape[1]))
        padded[self.rows] = by_row
        return self.values.T @ padded * self.scale[:, None]

    def column_squares(self) -> Floats:
        included = np.bincount(self.rows, minlength=len(self.values)).astype(float)
        return np.einsum("i,ij,ij->j", included, self.values, self.values) * self.scale**2

    def row_products(self) -> Floats:
        own = self.values[self.rows]
        own *= self.scale
        return own @ own.T


@dataclass(frozen=True)
class RidgeFit:
    """Weights have a column for each of the objective's scores. Those of a `Part` are for its unscaled values."""

    genes: Floats
    clinical: Floats
    intercepts: Floats

    def outputs(self, genes: Floats, clinical: Floats, objective: Objective) -> Floats:
        return (genes @ self.genes + clinical @ self.clinical) @ objective.to_outputs + self.intercepts


class Ridge:
    """Normal priors: of a chosen variance for each weight of `genes`, and of variance 1 for those of `clinical`.

    The columns should be centred. Each fit resumes from the last.
    """

    def __init__(self, genes: Floats | Part, clinical: Floats, objective: Objective, tolerance: float = 1e-2) -> None:
        self._genes = self._root = genes if isinstance(genes, Part) else Part.of(genes)
        self._clinical, self._objective, self._tolerance = clinical, objective, tolerance
        samples = len(clinical)
        if samples < len(self._genes.scale) and samples <= LARGEST_SQUARE:
            # Any matrix with the same products between samples gives the same scores.
            products = self._genes.row_products()
            products[np.diag_indices(samples)] += 1e-8 * products.diagonal().mean() + 1e-12
            self._root = Part.of(cholesky(products, lower=True, check_finite=False))
        self._curvature = _CURVATURE * np.r_[self._root.column_squares(), (clinical**2).sum(axis=0)][:, None]
        self._weights = np.zeros((len(self._curvature), len(objective.to_outputs)))
        self._intercepts = np.zeros(objective.to_outputs.shape[1])

    def fit(self, variance: float) -> RidgeFit:
        root, clinical, to_outputs = self._root, self._clinical, self._objective.to_outputs
        width = len(root.scale)
        penalty = np.where(np.arange(len(self._weights)) < width, 1 / variance, 1.0)[:, None]
        unit, intercept_unit = (penalty + self._curvature) ** -0.5, (_CURVATURE * len(clinical)) ** -0.5

        def unpack(point: Floats) -> tuple[Floats, Floats]:
            size = self._weights.size
            return point[:size].reshape(self._weights.shape) * unit, point[size:] * intercept_unit

        def loss(point: Floats) -> tuple[float, Floats]:
            weights, intercepts = unpack(point)
            scores = root.times(weights[:width]) + clinical @ weights[width:]
            value, gradient = self._objective(scores @ to_outputs + intercepts)
            by_score = gradient @ to_outputs.T
            slope = (penalty * weights - np.vstack([root.transposed_times(by_score), clinical.T @ by_score])) * unit
            return (penalty * weights**2).sum() / 2 - value, np.append(slope, -gradient.sum(axis=0) * intercept_unit)

        start = np.append(self._weights / unit, self._intercepts / intercept_unit)
        options = {"gtol": self._tolerance, "ftol": 0, "maxiter": 300}
        self._weights, self._intercepts = unpack(minimize(loss, start, jac=True, method="L-BFGS-B", options=options).x)
        genes = self._weights[:width]
        if root is not self._genes:
            by_sample = solve_triangular(root.values, genes, trans="T", lower=True, check_finite=False)
            genes = self._genes.transposed_times(by_sample)
        return RidgeFit(genes * self._genes.scale[:, None], self._weights[width:], self._intercepts)
