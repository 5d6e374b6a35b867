"""The chance that the endpoint has not happened by each horizon. Evaluation and scoring both use this."""

from collections.abc import Sequence

import numpy as np

from prognosig_contracts.tables import Floats, Ints
from prognosig_registry.frozen import Hazards, Horizon

_Z_95 = 1.959963984540054
# The estimate, then its lower and upper bounds: a higher hazard is a lower survival.
_BOUNDS = np.array([[0], [_Z_95], [-_Z_95]])
_LARGEST_LOG_HAZARD = 100


class _Hazard:
    def __init__(self, slope: float, slope_variance: float, strata: Sequence[Sequence[Horizon]]) -> None:
        self._slope, self._slope_variance = slope, slope_variance
        parameters = [[(one.log_hazard, one.log_variance, one.mean_score) for one in own] for own in strata]
        self._baselines = np.array(parameters).reshape(len(strata), -1, 3).T
        self._only = tuple(self._baselines[:, :, :1])

    def __call__(self, scores: Floats, stratum: Ints | None) -> tuple[Floats, Floats]:
        """The log cumulative hazard and its standard error, by horizon and sample."""
        log_hazard, log_variance, mean_score = self._only if stratum is None else self._baselines[:, :, stratum]
        error = np.sqrt(log_variance + self._slope_variance * (scores - mean_score) ** 2)
        return log_hazard + self._slope * scores, error


class EventFree:
    def __init__(self, hazards: Hazards) -> None:
        self._own = _Hazard(hazards.slope, hazards.slope_variance, hazards.strata or [hazards.horizons])
        self._competes = bool(hazards.competing and hazards.horizons)
        if competing := hazards.competing:
            self._other = _Hazard(1, competing.slope_variance, [competing.horizons])
            self._weights, self._timing = np.array(competing.weights), np.array(competing.timing)

    def __call__(self, scores: Floats, terms: Floats, stratum: Ints | None) -> Floats:
        """By horizon, bound and sample. The interval is symmetric in log hazard, as R's "log-log" is."""
        log_hazard, error = self._own(scores, stratum)
        if self._competes:
            other_score = (np.column_stack([scores, terms]) * self._weights).sum(axis=1)
            other, other_error = self._other(other_score, None)
            both = self._subdistribution(log_hazard, other)
            moved = (
                self._subdistribution(log_hazard + error, other),
                self._subdistribution(log_hazard, other + other_error),
            )
            log_hazard, error = both, np.hypot(moved[0] - both, moved[1] - both)
        return np.exp(-np.exp(np.minimum(log_hazard[:, None] + error[:, None] * _BOUNDS, _LARGEST_LOG_HAZARD)))

    def _subdistribution(self, own: Floats, other: Floats) -> Floats:
        """The log of the hazard that, alone, would give the cumulative incidence that the two give together."""
        first, second = (
            np.exp(np.minimum(log_hazard, _LARGEST_LOG_HAZARD))[:, :, None] * self._timing[:, None, :, cause]
            for cause, log_hazard in enumerate((own, other))
        )
        either = first + second + 1e-300
        free_before = np.exp(either - either.cumsum(axis=2))
        incidence = (free_before * -np.expm1(-either) * first / either).sum(axis=2)
        return np.log(-np.log1p(-np.clip(incidence, 1e-12, 1 - 1e-12)))
