"""The peers of `cox`, `formula` and `scprognosis`."""

from typing import Any

import numpy as np
import pandas as pd
from folds import linear_model, standardised, stratified
from numpy_cox import c_index, concordant, follow_up, latest_first, newton, panel_weights, screen
from tables import Answer, read_cohort


def cox(expression: str, clinical: str, time: str, event: str) -> Answer:
    def passing(x: Any, y: Any) -> Any:
        z = screen(x, y)
        return np.argsort(-z)[: max(1, np.sum(z > 1.96))]

    def fit(x: Any, y: Any) -> Any:
        most = min(30, int(y["event"].sum() * 0.8 / 5))
        sizes, totals = [*(size for size in (3, 5, 10, 15, 20) if size < most), most], 0
        for train, test in stratified(y["event"]):
            known = x[train]
            ranked = passing(known, y[train])
            weights = np.column_stack([panel_weights(known, y[train], ranked[:size]) for size in sizes])
            totals += c_index(y[test], x[test] @ weights)
        return panel_weights(x, y, passing(x, y)[: sizes[np.argmax(totals)]])

    values, table = read_cohort(expression, clinical)
    y = follow_up(table, time, event)
    return linear_model(standardised(fit), c_index, values, y, y["event"])


def formula(expression: str, clinical: str, time: str, event: str, weights: str) -> Answer:
    """Only a cut-off and a slope are fitted, which is too little work to share among cores."""
    given = pd.read_csv(weights, index_col="gene")
    values, table = read_cohort(expression, clinical, given.index)
    y, score = follow_up(table, time, event), (values @ given).to_numpy()
    high, centred = np.zeros((3, len(y))), score - score.mean()
    for repeat, own in enumerate(high):
        for train, test in stratified(y["event"], [0, repeat]):
            own[test] = score[test, 0] > np.median(score[train])
    metrics = {"hazard_ratio": np.exp(np.mean([panel_weights(own[:, None], y, [0]) for own in high]))}
    metrics |= {"accuracy": c_index(y, score)[0], "slope": panel_weights(centred, y, [0])[0]}
    return Answer(given, metrics=metrics)


def scprognosis(expression: str, clinical: str, time: str, event: str, ranking: str, max_genes: int = 60) -> Answer:
    scores = pd.read_csv(ranking, index_col="gene")
    mixes = np.array([(a, b, 10 - a - b) for a in range(11) for b in range(11 - a)])
    tops = np.argsort(-mixes @ (scores / scores.sum()).to_numpy().T, axis=1)[:, :max_genes]
    used, rankings = np.unique(tops, return_inverse=True)
    rankings = rankings.reshape(tops.shape)

    def held_out_scores(known: Any, event: Any, new: Any) -> Any:
        """Sizes by rankings by patients. Each fit resumes from the one with a gene less."""
        beta, found = np.zeros(known.shape[:2]), []
        for size in range(1, known.shape[1] + 1):
            beta[:, :size] = newton(known[:, :size], event, beta[:, :size])[0]
            found.append((beta[:, None] @ new)[:, 0])
        return np.array(found)

    def fit(x: Any, y: Any) -> Any:
        panels, right = rankings[:, : int(y["event"].sum() * 0.8 / 2)], 0
        for train, test in stratified(y["event"]):
            rows = latest_first(y, train)
            known, new = np.ascontiguousarray(x[rows].T), np.ascontiguousarray(x[test].T)
            blocks = np.array_split(panels, min(len(panels), 1 + panels.size * len(rows) // 60_000))
            found = np.hstack([held_out_scores(known[block], y["event"][rows], new[block]) for block in blocks])
            right += concordant(y[test], found.reshape(-1, len(test)).T)[0]
        last, best = divmod(np.argmax(right), len(panels))
        return panel_weights(x, y, panels[best, : last + 1])

    values, table = read_cohort(expression, clinical, scores.index[used])
    y = follow_up(table, time, event)
    return linear_model(standardised(fit), c_index, values, y, y["event"])
