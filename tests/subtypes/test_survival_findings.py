"""What is said and drawn of survival within subtypes."""

from dataclasses import replace

import numpy as np
import pytest
from matplotlib.colors import to_rgb

from prognosig_training.cohort import Survival
from prognosig_training.draft import Draft
from prognosig_training.figures.subtypes import heat_map, survival_panels
from prognosig_training.subtyping.associations import with_survival
from prognosig_training.subtyping.extras import Followed
from simulation import risk_model

ROWS = np.arange(22)
SURVIVAL = Survival(1.0123 + ROWS, np.ones(22, dtype=bool), ROWS)


def finding(survival):
    labels = (ROWS >= 20).astype(int)
    [found] = with_survival(Draft(risk_model().bundle, {}), Followed(ROWS, survival, "relapse"), labels, "ab").findings
    return found


def test_a_median_gives_away_no_patients_own_time():
    assert finding(SURVIVAL).rows == [["a", 20, 20, 10.0], ["b", 2, 2, None]]


def test_those_whom_a_competing_event_removed_cannot_have_the_event_later():
    found = finding(replace(SURVIVAL, event=ROWS >= 12, competing=ROWS < 12))
    assert found.rows[0] == ["a", 20, 8, None]
    assert found.figure.axes[0].lines[0].get_ydata().max() == pytest.approx(7 / 20, abs=0.05)


def test_risk_groups_have_the_same_colours_in_the_heat_map_and_the_curves():
    risks = np.array(["low", "intermediate", "high"])[ROWS % 3]
    groups = {f"{name} risk": risks == name for name in risks[:3]}
    curves = survival_panels({"a": (SURVIVAL, groups)}, "relapse").axes[0].lines
    tracks = heat_map(np.zeros((22, 2)), ["miRNA"] * 2, np.arange(2), ROWS, ["a"] * 22, {"risk group": risks.tolist()})
    keys = {key.get_label(): key.get_facecolor()[:3] for key in tracks.axes[1].get_legend().legend_handles}
    assert keys == {line.get_label().split()[0]: to_rgb(line.get_color()) for line in curves}
    assert keys["high"][0] > keys["low"][0]
