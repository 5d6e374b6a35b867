"""Ridge regression of one training set on many gene panels, quick enough for hundreds of them."""

from collections.abc import Callable

import numpy as np
from scipy.linalg import cho_factor, cho_solve

from prognosig_contracts.tables import Flags, Floats, Ints
from prognosig_training.stats.cox import fit_cox
from prognosig_training.stats.likelihood import log_likelihood, new_terms, risk_sets

_PENALTIES = np.geomspace(1e-3, 1e4, 57)
_NEWTON_STEPS = 4
type Solver = Callable[[Floats], Floats]


class PanelRidge:
    """Least squares of `targets` (samples by columns). Clinical terms carry no penalty."""

    def __init__(self, genes: Floats, clinical: Floats, targets: Floats, weights: Floats) -> None:
        self._root = np.sqrt(weights)
        free = _with_constant(clinical)
        projection = np.linalg.pinv(free * self._root[:, None]) * self._root
        # What the clinical terms explain of each gene is taken out once, for all the panels.
        self._explained, self._clinical_fit = projection @ genes, projection @ targets
        self._genes = np.ascontiguousarray((genes - free @ self._explained).T)
        self._pull = (targets - free @ self._clinical_fit) * weights[:, None]

    def best_penalty(self, panel: Ints) -> float:
        """The one with the highest marginal likelihood."""
        design = self._genes[panel] * self._root
        wide = len(panel) > design.shape[1]
        sizes, directions = np.linalg.eigh(design.T @ design if wide else design @ design.T)
        sizes, pull = np.maximum(sizes, 0), self._genes[panel] @ self._pull
        along = (
            directions.T @ (design.T @ pull) / np.maximum(sizes, 1e-9)[:, None] ** 0.5 if wide else directions.T @ pull
        )
        penalties = _PENALTIES[:, None] * max(sizes.mean(), 1e-9)
        explained = ((along**2).sum(axis=1) / (sizes + penalties)).sum(axis=1)
        cost = self._pull.shape[1] * np.log1p(sizes / penalties).sum(axis=1)
        return float(penalties[np.argmax(self._gain(explained) - cost), 0])

    def _gain(self, explained: Floats) -> Floats:
        total = np.sum((self._pull / self._root[:, None]) ** 2) + 1e-12
        return (
            -self._pull.shape[1]
            * (len(self._root) - len(self._explained))
            * np.log(np.maximum(1 - explained / total, 1e-9))
        )

    def fit(self, panel: Ints, penalty: float) -> Callable[[Floats, Floats], Floats]:
        """A function from all the genes and the clinical terms to scores."""
        coefficients = np.zeros((0, self._pull.shape[1]))
        if len(panel):
            genes = self._genes[panel]
            coefficients = self._solve(genes, _solver(genes * self._root, penalty), penalty)
        free = self._clinical_fit - self._explained[:, panel] @ coefficients
        return lambda genes, clinical: genes[:, panel] @ coefficients + _with_constant(clinical) @ free

    def _solve(self, genes: Floats, solve: Solver, penalty: float) -> Floats:
        return solve(genes @ self._pull)


class CoxRidge(PanelRidge):
    """Ridge Cox regression, by Newton steps that all use the curvature at the clinical terms' own fit."""

    def __init__(self, genes: Floats, clinical: Floats, time: Floats, event: Flags, stratum: Ints | None) -> None:
        self._sets = risk_sets(time, event, stratum)
        self._terms, order = new_terms(self._sets), self._sets.order
        self._start = clinical[order] @ fit_cox(clinical, time, event, stratum).coefficients
        self._start_value = log_likelihood(self._start, self._sets, self._terms)
        expected = self._terms.expected + 1e-9
        working = self._start + (self._sets.event - self._terms.expected) / expected
        super().__init__(genes[order], clinical[order], working[:, None], expected)

    def _gain(self, explained: Floats) -> Floats:
        return explained

    def _solve(self, genes: Floats, solve: Solver, penalty: float) -> Floats:
        best, value = np.zeros(len(genes)), self._start_value
        step = solve(genes @ self._pull[:, 0])
        for _ in range(_NEWTON_STEPS):
            trial = best + step
            reached = log_likelihood(self._start + trial @ genes, self._sets, self._terms) - penalty * trial @ trial / 2
            if reached < value:
                step = step / 2
                continue
            best, value = trial, float(reached)
            step = solve(genes @ (self._sets.event - self._terms.expected) - penalty * best)
        return (best if best.any() else step)[:, None]


def _with_constant(clinical: Floats) -> Floats:
    return np.column_stack([np.ones(len(clinical)), clinical])


def _solver(design: Floats, penalty: float) -> Solver:
    """Solves `(design @ design.T + penalty) b = v`, in whichever of genes and samples are fewer."""
    wide = len(design) > design.shape[1]
    gram = design.T @ design if wide else design @ design.T
    factor = cho_factor(gram + penalty * np.eye(len(gram)), check_finite=False)
    if wide:
        return lambda v: (v - design @ cho_solve(factor, design.T @ v, check_finite=False)) / penalty
    return lambda v: cho_solve(factor, v, check_finite=False)
