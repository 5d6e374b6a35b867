"""Every metric comes with each sample's influence on it, and so with an interval."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np
from scipy.special import stdtrit

from prognosig_contracts.evidence import Estimate
from prognosig_contracts.tables import Floats, Ints


@dataclass(frozen=True)
class Measured:
    """A metric on one repeat. `influence` is how much each sample moved it; NaN marks one that is undefined.

    A share lies between 0 and 1. A `log` value is reported as its exponential.
    """

    value: float
    influence: Floats
    scale: Literal["share", "plain", "log"] = "share"
    # How many samples had a part in it, which bounds a share that none of them missed.
    samples: float = np.inf
    # Between one fitted model and the next, where that is more than the refitting factor allows for.
    model_variance: float = 0

    def less(self, other: Self) -> Measured:
        return Measured(self.value - other.value, self.influence - other.influence, "plain")


def ratio(hits: Floats, trials: Floats, *, samples_per_trial: int = 1) -> Measured:
    """`samples_per_trial` is 2 when the trials are pairs, counted at both of their ends."""
    total = trials.sum()
    if not total:
        return Measured(np.nan, np.zeros(len(hits)))
    value = hits.sum() / total
    return Measured(
        float(value), (hits - value * trials) * samples_per_trial / total, samples=int(np.count_nonzero(trials))
    )


def mean(values: Floats) -> Measured:
    return replace(ratio(values, np.ones(len(values))), scale="plain")


def mean_of(parts: Sequence[Measured]) -> Measured:
    defined = [part for part in parts if not np.isnan(part.value)] or parts
    return Measured(
        float(np.mean([part.value for part in defined])), np.mean([part.influence for part in defined], axis=0)
    )


def refitting_factor(repeats: int, folds: int | None) -> float:
    """Nadeau and Bengio's, for overlapping training sets. `folds` is None for a model that was never refitted."""
    return 1 if folds is None else 1 / repeats + folds / (folds - 1)


def estimate(repeats: Sequence[Measured], patients: Ints, folds: int | None) -> Estimate | None:
    """The mean over repeats with a 95% interval that allows for the patients and for refitting.

    For a share, Wilson's formula keeps the interval inside 0 to 1, and open when no sample was missed.
    """
    defined, count = [repeat for repeat in repeats if not np.isnan(repeat.value)], len(np.unique(patients))
    if not defined or count < 2:
        return None
    value, quantile = float(np.mean([repeat.value for repeat in defined])), stdtrit(count - 1, 0.975)
    variance = np.mean([np.sum(np.bincount(patients, repeat.influence) ** 2) for repeat in defined])
    variance *= count / (count - 1) * refitting_factor(len(defined), folds)
    variance += np.mean([repeat.model_variance for repeat in defined])
    if defined[0].scale != "share":
        bounds = value + np.array([0, -1, 1]) * quantile * np.sqrt(variance)
        value, lower, upper = np.exp(np.clip(bounds, -50, 50)) if defined[0].scale == "log" else bounds
        return Estimate(value=value, lower=lower, upper=upper)
    value = min(max(value, 0), 1)
    trials = value * (1 - value) / variance if variance > 1e-15 and 0 < value < 1 else min(count, defined[0].samples)
    weight = quantile**2 / trials
    centre = (value + weight / 2) / (1 + weight)
    margin = np.sqrt(weight * value * (1 - value) + weight**2 / 4) / (1 + weight)
    return Estimate(value=value, lower=max(0, min(value, centre - margin)), upper=min(1, max(value, centre + margin)))


def estimates(repeats: Sequence[Mapping[str, Measured]], patients: Ints, folds: int | None) -> dict[str, Estimate]:
    """Of each metric that is defined."""
    every = {name: estimate([repeat[name] for repeat in repeats], patients, folds) for name in repeats[0]}
    return {name: one for name, one in every.items() if one is not None}
