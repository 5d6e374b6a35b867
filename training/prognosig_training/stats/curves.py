"""Kaplan-Meier curves and the log-rank test. An event is taken to precede a censoring at the same time."""

from dataclasses import dataclass

import numpy as np
from scipy.special import chdtrc, ndtri

from prognosig_contracts.tables import Flags, Floats, Ints


@dataclass(frozen=True)
class Curve:
    """A step function that is 1 before the first of `times`. `variance` is Greenwood's, of its logarithm."""

    times: Floats
    survival: Floats
    variance: Floats

    def at(self, times: Floats | float) -> Floats:
        return np.r_[1, self.survival][np.searchsorted(self.times, times, side="right")]

    def before(self, times: Floats) -> Floats:
        return np.r_[1, self.survival][np.searchsorted(self.times, times, side="left")]

    def band(self) -> tuple[Floats, Floats]:
        """The pointwise 95% interval on the log-log scale; NaN where the curve is 0 or 1."""
        with np.errstate(all="ignore"):
            reach = np.exp(ndtri(0.975) * np.sqrt(self.variance) / -np.log(self.survival))
            reach = np.where((self.survival > 0) & (self.survival < 1), reach, np.nan)
            return self.survival**reach, self.survival ** (1 / reach)


def kaplan_meier(time: Floats, event: Flags) -> Curve:
    times, moment = np.unique(time, return_inverse=True)
    return _curve(times, np.bincount(moment, event), _at_risk(np.bincount(moment)))


def censoring_curve(time: Floats, censored: Flags) -> Curve:
    """The chance of still being followed. Those with an event at a time are no longer at risk of censoring then."""
    times, moment = np.unique(time, return_inverse=True)
    at_risk = _at_risk(np.bincount(moment)) - np.bincount(moment, ~censored)
    return _curve(times, np.bincount(moment, censored), np.maximum(at_risk, 1))


def cumulative_incidence(time: Floats, event: Flags, competing: Flags) -> tuple[Floats, Floats]:
    """Aalen and Johansen's estimate: the distinct times, and the chance of the event by each."""
    either = kaplan_meier(time, event | competing)
    moment = np.searchsorted(either.times, time)
    hazard = np.bincount(moment, event) / _at_risk(np.bincount(moment))
    return either.times, np.cumsum(either.before(either.times) * hazard)


def _at_risk(leaving: Floats | Ints) -> Floats:
    return np.cumsum(leaving[::-1], axis=0, dtype=float)[::-1]


def _curve(times: Floats, events: Floats | Ints, at_risk: Floats) -> Curve:
    variance = np.cumsum(events / (at_risk * np.maximum(at_risk - events, 1)))
    return Curve(times, np.cumprod(1 - events / at_risk, dtype=float), variance)


@dataclass(frozen=True)
class LogRank:
    chi_square: float
    degrees: int

    @property
    def p_value(self) -> float:
        return float(chdtrc(self.degrees, self.chi_square)) if self.degrees else 1.0


def log_rank(time: Floats, event: Flags, group: Ints, stratum: Ints | None = None) -> LogRank:
    """`group` numbers two or more groups from 0."""
    groups = int(group.max()) + 1
    excess, covariance = np.zeros(groups), np.zeros((groups, groups))
    for rows in [slice(None)] if stratum is None else [stratum == one for one in np.unique(stratum)]:
        times, moment = np.unique(time[rows], return_inverse=True)
        cell, cells = moment * groups + group[rows], len(times) * groups
        events = np.bincount(cell, event[rows], cells).reshape(-1, groups)
        at_risk = _at_risk(np.bincount(cell, minlength=cells).reshape(-1, groups))
        total, died = at_risk.sum(axis=1), events.sum(axis=1)
        share, weight = at_risk / total[:, None], died * (total - died) / np.maximum(total - 1, 1)
        excess += events.sum(axis=0) - died @ share
        covariance += np.diag(weight @ share) - (share.T * weight) @ share
    inverse = np.linalg.pinv(covariance, rcond=1e-9, hermitian=True)
    return LogRank(float(excess @ inverse @ excess), round(np.trace(inverse @ covariance)))
