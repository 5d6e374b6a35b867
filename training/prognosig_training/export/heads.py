"""Fitting the cut-offs and thresholds that turn a learner's output into an answer."""

from collections.abc import Sequence

import numpy as np

from prognosig_contracts.tables import Floats
from prognosig_registry.frozen import Hazards, LabelHead, RiskHead
from prognosig_training.cohort import Labels
from prognosig_training.methods import SurvivalMethod

COVERAGE = 0.9


def risk_head(scores: Floats, hazards: Hazards, method: SurvivalMethod, score_error: float) -> RiskHead:
    """Groups and percentiles come from the model's own `scores`."""
    *lower, cutoff = cutoffs(scores, method).tolist()
    return RiskHead(
        **dict(hazards),
        percentiles=_between_samples(scores, (np.arange(100) + 0.5) / 100).tolist(),
        cutoff=cutoff,
        lower_cutoff=lower[0] if lower else None,
        score_error=score_error,
    )


def cutoffs(training_scores: Floats, method: SurvivalMethod) -> Floats:
    if method.cutoff:
        return np.sort(method.cutoff)
    groups = method.risk_groups or 2
    shares = np.sort(method.cutoff_percentile) / 100 if method.cutoff_percentile else np.arange(1, groups) / groups
    return _between_samples(training_scores, shares)


def _between_samples(scores: Floats, shares: Floats) -> Floats:
    """Quantiles that fall between distinct scores, so that rounding cannot move a sample across one."""
    distinct = np.unique(scores.round(9))
    if len(distinct) == 1:
        return np.full(len(shares), distinct[0])
    below = np.searchsorted(distinct, np.quantile(scores.round(9), shares, method="inverted_cdf"))
    below = np.minimum(below, len(distinct) - 2)
    return (distinct[below] + distinct[below + 1]) / 2


def jackknife_error(distances: Sequence[Floats], folds: int) -> float:
    """The standard error of a sample's distance from the cut-off, from that distance under each fold's model."""
    return float(np.sqrt((folds - 1) * np.var(distances, axis=0).mean()))


def label_head(out_of_fold: Floats, labels: Labels) -> LabelHead:
    """Cross-conformal: the set is the most probable label, and those that reach the threshold.

    `out_of_fold` is repeats by samples by classes. With too few samples to vouch for 90%, every label is plausible.
    """
    of_truth = out_of_fold[:, np.arange(len(labels.codes)), labels.codes]
    conformity = np.sort(np.where(out_of_fold.argmax(axis=2) == labels.codes, 1.0, of_truth), axis=1)
    rank = int((len(labels.codes) + 1) * (1 - COVERAGE) + 1e-9)
    return LabelHead(labels=list(labels.names), plausible_from=conformity[:, rank - 1].mean() if rank else 0)
