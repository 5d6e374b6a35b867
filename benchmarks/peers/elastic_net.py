"""scikit-survival's Coxnet, the peer of `coxnet` and `auto`, and its test against random panels."""

from typing import Any

import numpy as np
from cores import on_all_cores
from folds import linear_model, standardised, stratified
from numpy_cox import c_index, follow_up
from sksurv.linear_model import CoxnetSurvivalAnalysis
from tables import Answer, read_cohort


def tuned(x: Any, y: Any) -> Any:
    # A short path: the library's default of 100 penalties would take several times as long.
    whole = CoxnetSurvivalAnalysis(l1_ratio=0.05, n_alphas=15, alpha_min_ratio=0.05).fit(x, y)
    totals = np.zeros(len(whole.alphas_))
    for train, test in stratified(y["event"]):
        path = CoxnetSurvivalAnalysis(l1_ratio=0.05, alphas=whole.alphas_).fit(x[train], y[train]).coef_
        totals[: path.shape[1]] += c_index(y[test], x[test] @ path)
    return whole.coef_[:, totals.argmax()]


def followed(expression: str, clinical: str, time: str, event: str) -> tuple[Any, Any]:
    values, table = read_cohort(expression, clinical)
    known = table[event].notna() & (table[time] > 0)
    return values[known], follow_up(table[known], time, event)


def coxnet(repeats: int = 3, **options: str) -> Answer:
    values, y = followed(**options)
    return linear_model(standardised(tuned), c_index, values, y, y["event"], repeats)


def _coxnet_ridge(x: Any, y: Any) -> Any:
    """With next to no lasso, this is far quicker than the ridge fits of scikit-survival and lifelines."""
    return CoxnetSurvivalAnalysis(l1_ratio=1e-3, alphas=[0.5]).fit(x, y).coef_


def _lifelines_ridge(x: Any, y: Any) -> Any:
    import pandas as pd
    from lifelines import CoxPHFitter

    table = pd.DataFrame(x).assign(time=y["time"], event=y["event"])
    return CoxPHFitter(penalizer=0.5).fit(table, "time", "event").params_.to_numpy()[:, None]


def with_random_panels(panel_size: int, ridge: Any = _coxnet_ridge, **options: str) -> Answer:
    """Each panel is fitted in five folds, at a fixed penalty."""
    values, y = followed(**options)
    x, folds = values.to_numpy(float), stratified(y["event"])

    def random_panel(seed: int) -> float:
        own = x[:, np.random.default_rng(seed).choice(x.shape[1], panel_size, replace=False)]
        return np.mean([c_index(y[test], own[test] @ ridge(own[train], y[train])) for train, test in folds])

    model = linear_model(standardised(tuned), c_index, values, y, y["event"])
    return model._replace(metrics={**model.metrics, "random_panels": np.mean(on_all_cores(random_panel, range(99)))})


def with_panels_in_lifelines(**options: Any) -> Answer:
    return with_random_panels(ridge=_lifelines_ridge, **options)
