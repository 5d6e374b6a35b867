"""Many Cox models at once, for follow-up without ties. A library's call for each model would take far longer."""

from typing import Any

import numpy as np


def follow_up(clinical: Any, time: str, event: str) -> Any:
    return np.rec.fromarrays([clinical[event] == 1, clinical[time]], names=["event", "time"]).view(np.ndarray)


def latest_first(y: Any, rows: Any = None) -> Any:
    rows = np.arange(len(y)) if rows is None else rows
    return rows[np.argsort(-y["time"][rows])]


def newton(x: Any, event: Any, start: Any = None, tolerance: float = 1e-3) -> tuple[Any, Any]:
    """Coefficients and information. `x` is models by terms by patients, latest first.

    The error after a step is about its square, so the tolerance can be loose.
    """
    beta, at = np.zeros(x.shape[:2]) if start is None else start.copy(), np.flatnonzero(event)
    for _ in range(25):
        risk = np.exp(beta[:, None] @ x)
        inverse, weighted = event / risk.cumsum(axis=2), x * risk
        hazard = inverse[..., ::-1].cumsum(axis=2)[..., ::-1]
        means = weighted.cumsum(axis=2).take(at, axis=2) * inverse.take(at, axis=2)
        information = (weighted * hazard) @ x.swapaxes(1, 2) - means @ means.swapaxes(1, 2)
        step = np.linalg.solve(information, x @ (event - risk * hazard).swapaxes(1, 2))[..., 0]
        beta += step
        if np.abs(step).max() < tolerance:
            break
    return beta, information


def panel_weights(x: Any, y: Any, panel: Any) -> Any:
    """A weight for every column of `x`, which is zero outside the panel."""
    rows, weights = latest_first(y), np.zeros(x.shape[1])
    weights[panel] = newton(x[np.ix_(rows, panel)].T[None], y["event"][rows], tolerance=1e-5)[0][0]
    return weights


def screen(x: Any, y: Any) -> Any:
    """Each gene's absolute Wald statistic, in blocks that stay in the processor's cache."""
    rows = latest_first(y)
    genes, event = np.ascontiguousarray(x[rows].T)[:, None], y["event"][rows]
    fits = [newton(block, event) for block in np.array_split(genes, 1 + genes.size // 30_000)]
    return np.concatenate([np.abs(beta[:, 0]) * information[:, 0, 0] ** 0.5 for beta, information in fits])


def log_likelihood(scores: Any, event: Any) -> Any:
    return (scores - np.log(np.exp(scores).cumsum(axis=-1))) @ event


def concordant(y: Any, scores: Any) -> tuple[Any, int]:
    """The pairs that each column of scores gets right, and the pairs that can be compared."""
    rows = latest_first(y)
    scores, events = scores[rows], np.flatnonzero(y["event"][rows])
    return sum((scores[:at] < scores[at]).sum(axis=0) for at in events), events.sum()


def c_index(y: Any, scores: Any) -> Any:
    return np.divide(*concordant(y, scores))
