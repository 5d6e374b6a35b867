"""The genes that moved each answer furthest from that of the average training sample."""

import numpy as np

from prognosig_contracts.predictions import Driver
from prognosig_contracts.tables import Floats
from prognosig_registry.frozen import Profile

MOST_DRIVERS = 10


def drivers(profile: Profile, inputs: Floats, output: Floats) -> list[list[Driver]]:
    """Exact for a learner that is linear in the genes; otherwise from its linear approximation."""
    values, weights = inputs[:, : profile.panel_size], np.array(profile.sensitivity).T
    if output.shape[1] > 1:
        label, runner_up = np.argsort(-output, axis=1, kind="stable").T[:2]
        weights = weights[label] - weights[runner_up]
    contributions = values * weights
    strongest = np.argsort(-np.abs(contributions), axis=1, kind="stable")[:, :MOST_DRIVERS]
    parts = (np.take_along_axis(one, strongest, axis=1).tolist() for one in (contributions, values))
    return [
        [
            {"gene": profile.genes[gene], "contribution": contribution, "z_score": value}
            for gene, contribution, value in zip(*sample, strict=True)
        ]
        for sample in zip(strongest.tolist(), *parts, strict=True)
    ]
