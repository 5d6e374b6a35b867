import numpy as np
import pytest
from numpy.testing import assert_allclose
from sksurv.nonparametric import cumulative_incidence_competing_risks, kaplan_meier_estimator

from prognosig_training.cohort import Context, Survival
from prognosig_training.evaluation.held_out import HeldOut, Trial
from prognosig_training.evaluation.survival import group_curves

_random = np.random.default_rng(0)
GROUPS = np.repeat([0, 1, 2], [120, 18, 60])
YEARS, CAUSE = _random.exponential(np.where(GROUPS, 2, 9)), _random.integers(0, 3, len(GROUPS))
# Two samples of each patient.
PATIENTS = np.arange(len(GROUPS)) // 2


def curves_of(competing):
    outcome = Survival(YEARS, CAUSE == 1, PATIENTS, competing=CAUSE == 2 if competing else None)
    held_out = HeldOut(GROUPS[:, None], [], GROUPS, {1.0: YEARS, 5.0: YEARS})
    return group_curves(Trial([held_out], outcome, Context([], YEARS[:, None]), 5, ["low", "middle", "high"]), outcome)


@pytest.mark.parametrize("competing", [False, True])
def test_curves_agree_with_scikit_survival(competing):
    for curve, own in zip(curves_of(competing), (GROUPS == 0, GROUPS == 2), strict=True):
        if competing:
            times, incidences = cumulative_incidence_competing_risks(CAUSE[own], YEARS[own])
            free = 1 - incidences[1]
        else:
            times, free = kaplan_meier_estimator(CAUSE[own] == 1, YEARS[own])
        assert_allclose(curve.event_free, np.r_[1, free][times.searchsorted(curve.years, "right")], atol=5.1e-4)


def test_a_curve_ends_at_the_last_horizon_or_with_the_tenth_patient():
    low, high = curves_of(competing=False)
    assert (low.group, low.years[-1], high.group) == ("low", 5, "high")
    last, following = (len(set(PATIENTS[(GROUPS == 2) & (at <= YEARS)])) for at in high.years[-1] + np.r_[0, 0.25])
    assert last >= 10 > following
