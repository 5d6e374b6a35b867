"""The peer of `trajectory`: MAGIC on scikit-learn, a SciPy fit for each switch, and a matrix product for each lag."""

from typing import Any

import numpy as np
import pandas as pd
from cores import on_all_cores
from scipy import sparse
from scipy.optimize import leastsq
from scipy.special import expit
from scipy.stats import median_abs_deviation
from sklearn.decomposition import PCA
from sklearn.neighbors import kneighbors_graph
from sklearn.preprocessing import normalize
from tables import Answer, read_expression


def imputed(x: Any) -> Any:
    links = kneighbors_graph(PCA(100, random_state=0).fit_transform(x), 15, mode="distance")
    distances = links.data.reshape(len(x), -1)
    links.data = np.exp(-distances / np.sort(distances)[:, [4]]).ravel()
    walk = normalize((links + links.T) / 2 + sparse.eye(len(x)), "l1")
    return walk @ (walk @ (walk @ x))


def switch(y: Any, time: Any) -> tuple[float, float]:
    """The slope and the log likelihood, by Levenberg and Marquardt's method from one start."""

    def errors(p: Any) -> Any:
        return p[0] * expit(p[1] * (time - p[2])) - y

    def slopes(p: Any) -> Any:
        curve = expit(p[1] * (time - p[2]))
        pull = p[0] * curve * (1 - curve)
        return np.array([curve, pull * (time - p[2]), -pull * p[1]])

    start = [2 * y.mean(), (time - time.mean()) @ y / len(y) / time.var(), np.median(time)]
    best = leastsq(errors, start, Dfun=slopes, col_deriv=True, maxfev=100)[0]
    return best[1], -len(y) / 2 * (np.log(2 * np.pi * np.mean(errors(best) ** 2)) + 1)


def trajectory(expression: str) -> Answer:
    """PageRank is left out, since the network may be partial."""
    values = read_expression(expression)
    x = imputed(values.to_numpy(float))
    marker = x[:, values.columns.get_loc("VIM")]
    x, time = x[np.argsort(marker)], (np.sort(marker) - marker.min()) / np.ptp(marker)
    window, genes = len(x) - len(x) // 3, np.arange(x.shape[1])
    followers = (x - x.mean(axis=0)).astype("f4")
    scales = 1 / (pd.DataFrame(x).rolling(window).std(ddof=0).to_numpy("f4")[window - 1 :] * window**0.5)
    leaders = normalize((x[:window] - x[:window].mean(axis=0)).T).astype("f4")

    def targets(block: Any) -> pd.Series:
        own, best = leaders[block], np.zeros((len(block), len(genes)), "f4")
        for lag, scale in enumerate(scales):
            np.maximum(best, np.abs(own @ followers[lag : lag + window] * scale), out=best)
        best[np.arange(len(block)), block] = 0
        return pd.Series((best >= 0.9).sum(axis=1), block, name="targets")

    def switches(block: Any) -> pd.DataFrame:
        return pd.DataFrame([switch(y, time) for y in x.T[block]], block, ["k", "log_likelihood"])

    parts = [pd.concat(on_all_cores(work, np.array_split(genes, 8), 4)) for work in (switches, targets)]
    table = pd.DataFrame({"mad": median_abs_deviation(x)}).join(parts).set_axis(values.columns)
    return Answer(table, lambda axes: axes.plot(time, x[:, :10]))
