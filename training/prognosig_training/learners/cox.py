"""Classical Cox regression on a given panel, or on the genes that pass a one-gene screen."""

from collections.abc import Sequence
from typing import Self

import numpy as np

from prognosig_contracts.errors import InputError, some
from prognosig_contracts.tables import Floats, Ints
from prognosig_training.cohort import Features, Survival
from prognosig_training.learners.base import LinearLearner
from prognosig_training.splits import patient_folds
from prognosig_training.stats.concordance import c_index
from prognosig_training.stats.cox import CoxFit, fit_cox, screen_genes

_MIN_EVENTS_PER_TERM = 2
_PANEL_SIZES = (3, 5, 10, 15, 20, 30, 50, 75, 100, 150, 200)


class PanelCox(LinearLearner):
    """Every gene it is given, with the clinical terms, in one unpenalised model."""

    def fit(self, features: Features, outcome: Survival) -> Self:
        self.tuned_ = {}
        return self._fit_panel(features, outcome, np.arange(len(features.genes)))

    def _fit_panel(self, features: Features, outcome: Survival, panel: Ints) -> Self:
        # Clinical terms go first, so that it is a gene that yields when one repeats them.
        fit = fit_cox(
            np.hstack([features.clinical, features.expression[:, panel]]), outcome.years, outcome.event, outcome.stratum
        )
        genes_first = np.roll(np.arange(len(fit.coefficients)), len(panel))
        self.fit_ = CoxFit(fit.coefficients[genes_first], fit.standard_errors[genes_first], fit.unbounded[genes_first])
        self.panel_, self.weights_, self.intercepts_ = panel, self.fit_.coefficients[:, None], np.zeros(1)
        self.events_ = int(outcome.event.sum())
        return self

    def _fit_distinct(self, features: Features, outcome: Survival, panel: Ints) -> None:
        """Without the genes that only repeat earlier ones."""
        distinct = ~self._fit_panel(features, outcome, panel).fit_.redundant[: len(panel)]
        if distinct.any() and not distinct.all():
            self._fit_panel(features, outcome, panel[distinct])

    def check(self, names: Sequence[str]) -> None:
        if self.events_ < _MIN_EVENTS_PER_TERM * len(names):
            raise InputError(
                f"{self.events_} events are too few to fit {len(names)} coefficients without a penalty. "
                "Use `coxnet`, or fewer genes (`--set max_genes=N`)."
            )
        check_estimable(self.fit_, names)

    def statistics(self, spread: Floats) -> dict[str, Floats]:
        return {"standard_error": self.fit_.standard_errors / spread, "p_value": self.fit_.p_values}


def check_estimable(fit: CoxFit, names: Sequence[str]) -> None:
    if fit.unbounded.any():
        raise InputError(
            f"The Cox model does not converge: {some(np.array(names)[fit.unbounded])} separates the patients with "
            "events from the others, so its coefficient grows without bound. Leave it out; if it is a rare "
            "category, merge it with another or exclude it with `--where COL!=VALUE`."
        )
    if fit.redundant.any():
        raise InputError(
            f"{some(np.array(names)[fit.redundant])} is constant, or a combination of the other genes and "
            "covariates, so it has no coefficient of its own. Leave it out."
        )


def one_gene_p_values(features: Features, outcome: Survival) -> Floats:
    """Of what each gene adds to the clinical terms; NaN where its fit fails."""
    clinical = fit_cox(features.clinical, outcome.years, outcome.event, outcome.stratum)
    offset = features.clinical @ clinical.coefficients
    screen = screen_genes(features.expression, outcome.years, outcome.event, outcome.stratum, offset=offset)
    return np.where(screen.unbounded, np.nan, screen.p_values)


class ScreenedCox(PanelCox):
    """The genes with the smallest one-gene p-values below `p_value`; how many is chosen in inner folds.

    The screen holds the clinical terms' own fit fixed, so it ranks genes by what they add to them.
    """

    def __init__(self, max_genes: int = 30, p_value: float = 0.05, inner_folds: int = 5, seed: int = 0) -> None:
        self.max_genes, self.p_value, self.inner_folds, self.seed = max_genes, p_value, inner_folds, seed

    def fit(self, features: Features, outcome: Survival) -> Self:
        # An inner fold must still have five events for each coefficient.
        affordable = int(outcome.event.sum() * 0.8 / 5) - features.clinical.shape[1]
        most = max(1, min(self.max_genes, affordable))
        sizes = [*(size for size in _PANEL_SIZES if size < most), most]
        accuracy = np.zeros(len(sizes))
        for train, test in patient_folds(outcome, self.inner_folds, self.seed):
            known, held_out = features[train], features[test]
            ranked = self._ranked(known, outcome[train], most)
            for position, size in enumerate(sizes):
                score = PanelCox()._fit_panel(known, outcome[train], ranked[:size]).predict(held_out)[:, 0]
                accuracy[position] += np.nan_to_num(c_index(score, outcome.years[test], outcome.event[test]))
        size = sizes[int(accuracy.argmax())]
        self._fit_distinct(features, outcome, self._ranked(features, outcome, size))
        self.tuned_ = {"panel_size": len(self.panel_)}
        return self

    def _ranked(self, features: Features, outcome: Survival, most: int) -> Ints:
        """The best gene is kept even if none passes, so that there is a model to call no better than chance."""
        p_values = one_gene_p_values(features, outcome)
        passed = np.count_nonzero(p_values < self.p_value)
        return np.argsort(p_values, kind="stable")[: max(1, min(most, passed))]
