"""Elastic-net Cox regression with unpenalised clinical terms."""

from collections.abc import Sequence
from typing import Self

import numpy as np

from prognosig_contracts.tables import Floats, Ints
from prognosig_training.cohort import Features, Survival
from prognosig_training.learners.base import LinearLearner
from prognosig_training.learners.cox import check_estimable
from prognosig_training.splits import patient_folds
from prognosig_training.stats.cox import fit_cox
from prognosig_training.stats.elastic_net import CoxPath
from prognosig_training.stats.likelihood import log_likelihood, new_terms, risk_sets

# Penalties as shares of the largest. The search stops this many steps after the best.
_GRID = np.geomspace(0.95, 1e-4, 50)
_PATIENCE = 3
# A capped panel is chosen with at least this much lasso, which passes over near copies of a chosen gene.
_SELECTING_L1_RATIO = 0.5


class Coxnet(LinearLearner):
    """The penalty maximises the cross-validated partial likelihood (Verweij and van Houwelingen).

    With `max_genes`, the first genes to enter the path form the panel, and the penalty is tuned on them alone.
    """

    def __init__(
        self, l1_ratio: float = 0.05, max_genes: int | None = None, inner_folds: int = 5, seed: int = 0
    ) -> None:
        self.l1_ratio, self.max_genes, self.inner_folds, self.seed = l1_ratio, max_genes, inner_folds, seed

    def fit(self, features: Features, outcome: Survival) -> Self:
        free = features.clinical.shape[1]
        self.clinical_fit_ = fit_cox(features.clinical, outcome.years, outcome.event, outcome.stratum)
        columns = np.empty((free + len(features.genes), len(features)))
        columns[:free], columns[free:] = features.clinical.T, features.expression.T
        used, path = self._start(columns, outcome, np.arange(len(features)), free)
        penalties = path.largest_penalty * _GRID
        best = self._best_step(columns, outcome, free, penalties)
        for penalty in penalties[: best + 1]:
            path.move_to(penalty)
        selected = np.flatnonzero(path.coefficients[free:]) + free
        self.panel_ = used[selected] - free
        self.weights_ = path.coefficients[[*selected, *range(free)], None]
        self.intercepts_, self.tuned_ = np.zeros(1), {"penalty": float(penalties[best])}
        return self

    def check(self, names: Sequence[str]) -> None:
        check_estimable(self.clinical_fit_, names[len(self.panel_) :])

    def _start(self, columns: Floats, outcome: Survival, rows: Ints, free: int) -> tuple[Ints, CoxPath]:
        """The columns that may be used, and a path over them."""

        def path_over(used: Floats, l1_ratio: float) -> CoxPath:
            return CoxPath(used, outcome.years, outcome.event, outcome.stratum, rows=rows, free=free, l1_ratio=l1_ratio)

        if self.max_genes is None or self.max_genes >= len(columns) - free:
            return np.arange(len(columns)), path_over(columns, self.l1_ratio)
        selecting = path_over(columns, max(self.l1_ratio, _SELECTING_L1_RATIO))
        for penalty in selecting.largest_penalty * _GRID[_GRID > 0.01]:
            selecting.move_to(penalty)
            if selecting.genes_selected >= self.max_genes:
                break
        strongest = np.argsort(-np.abs(selecting.coefficients[free:]), kind="stable")
        used = np.r_[:free, np.sort(strongest[: min(self.max_genes, max(1, selecting.genes_selected))]) + free]
        return used, path_over(columns[used], self.l1_ratio)

    def _best_step(self, columns: Floats, outcome: Survival, free: int, penalties: Floats) -> int:
        folds = patient_folds(outcome, self.inner_folds, self.seed)
        paths = [self._start(columns, outcome, train, free)[1] for train, _ in folds]
        everyone = risk_sets(outcome.years, outcome.event, outcome.stratum)
        terms = new_terms(everyone)
        gains: list[float] = []
        for step, penalty in enumerate(penalties):
            gains.append(0.0)
            for path in paths:
                path.move_to(penalty)
                gains[step] += log_likelihood(path.scores()[everyone.order], everyone, terms) - path.log_likelihood
            if step - np.nanargmax(gains) >= _PATIENCE:
                break
        return int(np.nanargmax(gains))
