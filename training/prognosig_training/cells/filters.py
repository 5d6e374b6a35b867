"""The steps that choose a cell model's genes. Expression stays sparse until few genes are left."""

from typing import Self

import numpy as np
from scipy.special import log_softmax
from scipy.stats import false_discovery_control

from prognosig_contracts.errors import InputError
from prognosig_contracts.tables import Floats, Ints
from prognosig_training.cells.folds import tuning_folds
from prognosig_training.cohort import Features, Labels
from prognosig_training.stats.anova import class_sums
from prognosig_training.stats.lasso import LassoFit, lasso_path, penalty_grid
from prognosig_training.steps import GeneFilter, Standardise

_FEWEST_GENES = 10
_PENALTIES = 30


class ExpressedGenes(GeneFilter):
    """Of the genes `among`, keeps those that are not zero in `min_cells` cells and reach `floor` in one."""

    def __init__(self, min_cells: int = 3, floor: float | None = None, among: Ints | None = None) -> None:
        self.min_cells, self.floor, self.among = min_cells, floor, among

    def fit(self, features: Features, labels: Labels | None = None) -> Self:
        values = features.expression
        kept = (values != 0).sum(axis=0) >= self.min_cells
        if self.floor:
            kept &= (values >= self.floor).sum(axis=0) > 0
        if self.among is not None:
            kept &= np.isin(features.genes, self.among)
        self.kept_ = np.flatnonzero(kept)
        if not len(self.kept_):
            raise InputError("No gene is expressed in enough cells. Lower `--set min_cells` or `min_expression`.")
        return self


class MarkerCandidates(GeneFilter):
    """Keeps each gene that is among the `count` best markers in all the cells or in any of the learner's inner folds.

    The learner then finds the markers it would have found among all genes, and only these are made dense.
    """

    def __init__(self, count: int = 1000, inner_folds: int = 5, seed: int = 0) -> None:
        self.count, self.inner_folds, self.seed = count, inner_folds, seed

    def fit(self, features: Features, labels: Labels) -> Self:
        subsets = [None, *(train for train, _ in tuning_folds(labels, self.inner_folds, self.seed))]
        chosen = [class_sums(features.expression, labels.codes, rows).markers(self.count) for rows in subsets]
        self.kept_ = np.unique(np.concatenate(chosen))
        return self


class DifferentialGenes(GeneFilter):
    """Keeps the genes whose one-way ANOVA passes the false discovery rate, or else the best ten."""

    def __init__(self, fdr: float = 0.05) -> None:
        self.fdr = fdr

    def fit(self, features: Features, labels: Labels) -> Self:
        p_values = class_sums(features.expression, labels.codes).anova()
        passing = np.count_nonzero(false_discovery_control(p_values) < self.fdr)
        self.kept_ = np.sort(np.argsort(p_values, kind="stable")[: max(passing, _FEWEST_GENES)])
        return self


class LassoGenes(GeneFilter):
    """Keeps what the grouped multinomial lasso selects at the penalty with the fewest cross-validated errors."""

    def __init__(self, max_genes: int = 1000, inner_folds: int = 5, seed: int = 0) -> None:
        self.max_genes, self.inner_folds, self.seed = max_genes, inner_folds, seed

    def fit(self, features: Features, labels: Labels) -> Self:
        x, codes = Standardise().fit_transform(features).expression, labels.codes
        penalties = penalty_grid(x, codes, _PENALTIES)[1:]
        fits: list[LassoFit] = []
        for fit in lasso_path(x, codes, penalties):
            if fits and len(fit.genes) > self.max_genes:
                break
            fits.append(fit)
        penalties = penalties[: len(fits)]
        folds = tuning_folds(labels, self.inner_folds, self.seed)
        errors, loss = np.sum([_errors_and_loss(x, codes, *split, penalties) for split in folds], axis=0)
        best = np.lexsort((loss, errors))[0]
        strongest = np.argsort(-np.linalg.norm(fits[best].weights, axis=1), kind="stable")[: self.max_genes]
        # A training fold of one class gives the lasso nothing to select by.
        self.kept_ = np.sort(fits[best].genes[strongest]) if len(strongest) else np.arange(1)
        self.penalty_ = float(penalties[best])
        return self


def _errors_and_loss(x: Floats, codes: Ints, train: Ints, test: Ints, penalties: Floats) -> Floats:
    classes = np.unique(codes[train])
    test = test[np.isin(codes[test], classes)]
    held_out, truth, totals = x[test], classes.searchsorted(codes[test]), []
    for fit in lasso_path(x[train], codes[train], penalties):
        logs = log_softmax(fit.scores(held_out), axis=1)
        totals.append([np.sum(logs.argmax(axis=1) != truth), -logs[np.arange(len(truth)), truth].sum()])
    return np.transpose(totals)
