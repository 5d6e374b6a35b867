"""The tests behind differential, monotone and cancer-specific genes, for analyses and for the folds alike."""

from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np
from scipy.stats import false_discovery_control

from prognosig_contracts.tables import Flags, Floats, Ints
from prognosig_training.stats.correlation import pearson
from prognosig_training.stats.moments import moments
from prognosig_training.stats.ranks import midranks, rank_sum, signed_rank, spearman

Direction = Literal["both", "raised", "lowered"]
FDR, FOLD_CHANGE, TREND_P, MAX_OTHERS = 0.05, 2.0, 0.05, 2


@dataclass(frozen=True)
class Tissues:
    """Log2 expression, with one row for each patient's case, or control, of each kind (a level or a cancer type)."""

    values: Floats
    patients: Ints
    control: Flags
    kinds: Ints

    def __getitem__(self, rows: Flags | Ints) -> Self:
        return replace(self, **{name: array[rows] for name, array in vars(self).items()})

    def keeping(self, genes: Ints) -> Self:
        return replace(self, values=self.values.take(genes, axis=1))

    def sides(self, paired: bool | None = None) -> tuple[Ints, Ints, bool]:
        """The rows of the cases and of the controls. They are paired, by default, when most controls have a case."""
        cases, controls = np.flatnonzero(~self.control), np.flatnonzero(self.control)
        _, first, second = np.intersect1d(self.patients[cases], self.patients[controls], return_indices=True)
        if paired or (paired is None and 2 * len(first) > len(controls)):
            return cases[first], controls[second], True
        # Mann and Whitney's groups must be independent, so a patient with both gives only the control.
        return np.delete(cases, first), controls, False


@dataclass(frozen=True)
class Changes:
    log2_fold_change: Floats
    p_value: Floats
    q_value: Floats

    def passing(self, direction: Direction, fold_change: float, fdr: float) -> Flags:
        change = self.log2_fold_change
        size = {"both": np.abs(change), "raised": change, "lowered": -change}[direction]
        return (self.q_value < fdr) & (size > np.log2(fold_change))


def changes(tissues: Tissues, paired: bool | None = None) -> Changes:
    """Cases against controls. The fold change is that of the geometric means."""
    case_rows, control_rows, paired = tissues.sides(paired)
    cases, controls = tissues.values[case_rows], tissues.values[control_rows]
    if paired:
        differences = cases - controls
        change, (_, p_values) = moments(differences).mean, signed_rank(differences)
    else:
        change, (_, p_values) = _means(cases) - _means(controls), rank_sum(cases, controls)
    return Changes(change, p_values, false_discovery_control(p_values))


@dataclass(frozen=True)
class Trends:
    """`ends` is the sign, and `ends_p` the Mann-Whitney p-value, of the highest level against the lowest."""

    means: Floats
    rho: Floats
    rho_p: Floats
    ends: Floats
    ends_p: Floats

    def passing(self, p_value: float) -> Flags:
        in_step = (np.diff(self.means, axis=0) * self.rho > 0).all(axis=0) & (self.ends * self.rho > 0)
        return in_step & (self.rho_p < p_value) & (self.ends_p < p_value)


def trends(values: Floats, levels: Ints) -> Trends:
    groups = [values[levels == level] for level in np.unique(levels)]
    higher, ends_p = rank_sum(groups[-1], groups[0])
    pairs = moments(groups[-1]).measured * moments(groups[0]).measured
    means = np.array([_means(group) for group in groups])
    return Trends(means, *spearman(values, levels), np.sign(higher - pairs / 2), ends_p)


def count_trends(values: Floats, orders: Ints, p_value: float) -> list[int]:
    """How many genes pass for each row of `orders`, a row being the samples' levels."""
    # A gene with no gaps has the same ranks in every order, so one product rules out most of them.
    ranks, measured, _ = midranks(np.ascontiguousarray(values.T))
    _, p_values = pearson(ranks.T, midranks(orders.astype(float))[0].T)
    possible = (p_values < p_value * (1 + 1e-6)).T | (measured < len(values))
    return [
        int(trends(values.compress(genes, axis=1), levels).passing(p_value).sum()) if genes.any() else 0
        for genes, levels in zip(possible, orders, strict=True)
    ]


def changes_by_kind(tissues: Tissues) -> dict[int, Changes]:
    return {int(kind): changes(tissues[tissues.kinds == kind]) for kind in np.unique(tissues.kinds)}


def specific(by_kind: dict[int, Changes], kind: int, max_others: int, fold_change: float, fdr: float) -> Flags:
    """Genes that are raised in `kind` and in at most `max_others` of the other kinds."""
    raised = {one: found.passing("raised", fold_change, fdr) for one, found in by_kind.items()}
    return raised[kind] & (np.sum(list(raised.values()), axis=0) - 1 <= max_others)


def _means(values: Floats) -> Floats:
    summary = moments(values)
    return np.where(summary.measured > 0, summary.mean, np.nan)
