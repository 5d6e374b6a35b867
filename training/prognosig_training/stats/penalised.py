"""Ridge regression of any objective. With more genes than samples, it works among the samples."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import cholesky, solve_triangular
from scipy.optimize import minimize

from prognosig_contracts.tables import Floats
from prognosig_training.stats.objectives import Objective

# About the most that a sample's log likelihood curves, which is all that the preconditioner needs to know.
_CURVATURE = 0.3


@dataclass(frozen=True)
class RidgeFit:
    """Weights have a column for each of the objective's scores."""

    genes: Floats
    clinical: Floats
    intercepts: Floats

    def outputs(self, genes: Floats, clinical: Floats, objective: Objective) -> Floats:
        return (genes @ self.genes + clinical @ self.clinical) @ objective.to_outputs + self.intercepts


class Ridge:
    """Normal priors: of a chosen variance for each weight of `genes`, and of variance 1 for those of `clinical`.

    The columns should be centred. Each fit resumes from the last.
    """

    def __init__(self, genes: Floats, clinical: Floats, objective: Objective, tolerance: float = 1e-2) -> None:
        self._genes, self._objective, self._tolerance = genes, objective, tolerance
        self._wide = genes.shape[1] > len(genes)
        self._root: Floats = genes
        if self._wide:
            # Any matrix with the same products between samples gives the same scores.
            products = genes @ genes.T
            products[np.diag_indices(len(genes))] += 1e-8 * products.diagonal().mean() + 1e-12
            self._root = cholesky(products, lower=True, check_finite=False)
        self._design = np.hstack([self._root, clinical])
        self._curvature = _CURVATURE * np.einsum("ij,ij->j", self._design, self._design)[:, None]
        self._weights = np.zeros((self._design.shape[1], len(objective.to_outputs)))
        self._intercepts = np.zeros(objective.to_outputs.shape[1])

    def fit(self, variance: float) -> RidgeFit:
        design, to_outputs, width = self._design, self._objective.to_outputs, self._root.shape[1]
        penalty = np.where(np.arange(design.shape[1]) < width, 1 / variance, 1.0)[:, None]
        unit, intercept_unit = (penalty + self._curvature) ** -0.5, (_CURVATURE * len(design)) ** -0.5

        def unpack(point: Floats) -> tuple[Floats, Floats]:
            size = self._weights.size
            return point[:size].reshape(self._weights.shape) * unit, point[size:] * intercept_unit

        def loss(point: Floats) -> tuple[float, Floats]:
            weights, intercepts = unpack(point)
            value, gradient = self._objective(design @ weights @ to_outputs + intercepts)
            slope = (penalty * weights - design.T @ (gradient @ to_outputs.T)) * unit
            return (penalty * weights**2).sum() / 2 - value, np.append(slope, -gradient.sum(axis=0) * intercept_unit)

        start = np.append(self._weights / unit, self._intercepts / intercept_unit)
        options = {"gtol": self._tolerance, "ftol": 0, "maxiter": 300}
        self._weights, self._intercepts = unpack(minimize(loss, start, jac=True, method="L-BFGS-B", options=options).x)
        genes = self._weights[:width]
        if self._wide:
            genes = self._genes.T @ solve_triangular(self._root, genes, trans="T", lower=True, check_finite=False)
        return RidgeFit(genes, self._weights[width:], self._intercepts)
