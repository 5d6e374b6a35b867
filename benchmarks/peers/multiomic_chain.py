"""The peer of `multiomic-cox`: Cox models in NumPy, and a forest of scikit-survival's trees."""

from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
from folds import linear_model, stratified
from numpy_cox import c_index, follow_up, latest_first, log_likelihood, newton, panel_weights, screen
from sksurv.tree import SurvivalTree
from tables import Answer, read_cohort


def forward(x: Any, y: Any) -> list[int]:
    """By the held-out likelihood of ten splits a step, cut at the lowest AIC."""
    chosen, left, everyone = [], list(range(x.shape[1])), latest_first(y)
    whole, event = np.ascontiguousarray(x[everyone].T), y["event"][everyone]
    beta, gains = np.zeros((1, 0)), [log_likelihood(np.zeros(len(y)), event)]
    while len(left) > 1:
        panels, total = np.array([[*chosen, gene] for gene in left]), 0
        start = np.tile(np.append(beta, 0), (len(left), 1))
        for split in range(10):
            train, test = (latest_first(y, rows) for rows in stratified(y["event"], [0, len(chosen), split], 3)[0])
            fits = newton(x[train].T[panels], y["event"][train], start)[0]
            total += log_likelihood((fits[:, None] @ x[test].T[panels])[:, 0], y["event"][test])
        chosen.append(left.pop(np.argmax(total)))
        beta = newton(whole[None, chosen], event, start[:1])[0]
        gains.append(log_likelihood(beta[0] @ whole[chosen], event) - len(chosen))
    return chosen[: np.argmax(gains)]


def importance(x: Any, y: Any, trees: int) -> Any:
    """The fall in the out-of-bag C-index when a gene is shuffled."""
    random, (patients, genes), x = np.random.default_rng(0), x.shape, x.astype("f4")
    # A split's cost grows with the distinct times, so they are coarsened.
    coarse = y.copy()
    coarse["time"] = 1 + pd.qcut(y["time"], 20, labels=False)
    times = np.unique(coarse["time"])
    prepared = np.c_[coarse["time"], coarse["event"]], times, np.isin(times, coarse["time"][coarse["event"]])
    risks, votes = np.zeros((genes + 1, patients)), np.zeros(patients)
    for seed in range(trees):
        drawn = np.bincount(random.integers(patients, size=patients), minlength=patients).astype(float)
        tree = SurvivalTree(min_samples_leaf=15, max_features="sqrt", low_memory=True, random_state=seed)
        tree._fit(x, prepared, drawn, check_input=False)
        out = np.flatnonzero(drawn == 0)
        versions = np.tile(x[out], (genes + 1, 1, 1))
        versions[np.arange(genes), :, np.arange(genes)] = x[random.permutation(out)].T
        risks[:, out] += tree.predict(versions.reshape(-1, genes), check_input=False).reshape(genes + 1, -1)
        votes[out] += 1
    accuracy = c_index(y, (risks / np.maximum(votes, 1)).T)
    return accuracy[-1] - accuracy[:-1]


def best_subset(x: Any, y: Any, finalists: list[int]) -> Any:
    """Of those whose genes are all significant, by C-index, which is quicker than a censoring-weighted AUC."""
    rows, found = latest_first(y), []
    genes = np.ascontiguousarray(x[rows].T)
    for size in range(1, len(finalists) + 1):
        panels = np.array(list(combinations(finalists, size)))
        beta, information = newton(genes[panels], y["event"][rows])
        z = np.abs(beta) / np.linalg.inv(information).diagonal(axis1=1, axis2=2) ** 0.5
        passing = z.min(axis=1) > 1.96
        if passing.any():
            scores = (beta[passing, None] @ genes[panels[passing]])[:, 0]
            found += zip(c_index(y[rows], scores.T), panels[passing].tolist(), strict=True)
    return max(found)[1]


def multiomic(
    expression: str, clinical: str, time: str, event: str, biotypes: str, trees: int = 500, repeats: int = 3
) -> Answer:
    values, table = read_cohort(expression, clinical)
    classes = pd.read_csv(biotypes, index_col="gene")["gene_type"][values.columns].to_numpy()

    def fit(x: Any, y: Any) -> Any:
        level, spread, finalists = np.median(x, axis=0), x.std(axis=0), []
        x = (x - x.mean(axis=0)) / spread
        for kind in np.unique(classes):
            own = np.flatnonzero(classes == kind)
            own = own[(level[own] > np.quantile(level[own], 0.2)) & (spread[own] >= np.quantile(spread[own], 0.2))]
            z = screen(x[:, own], y)
            own = own[np.argsort(-z)[: min(20, np.sum(z > 1.96))]]
            if len(own) >= 5:
                own = own[forward(x[:, own], y)]
            while len(own) > 3:
                own = own[np.argsort(-importance(x[:, own], y, trees))[: max(3, (len(own) + 1) // 2)]]
            finalists += own.tolist()
        return panel_weights(x, y, best_subset(x, y, finalists)) / spread

    y = follow_up(table, time, event)
    return linear_model(fit, c_index, values, y, y["event"], repeats)
