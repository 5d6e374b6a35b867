"""The usual models, as a careful user would script them. Each gives scores for the test rows of one split."""

import warnings
from typing import Any

import numpy as np
from sklearn.feature_selection import f_classif
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold
from sksurv.linear_model import CoxnetSurvivalAnalysis
from sksurv.util import Surv

from prognosig_training.stats.concordance import c_index

PANEL_SIZES = (10, 30, 100)


def standardised(values: Any, train: Any) -> Any:
    """The 5,000 most variable columns."""
    mean, spread = np.nanmean(values[train], axis=0), np.nanstd(values[train], axis=0)
    kept = np.argsort(-spread)[: min(5000, np.count_nonzero(spread))]
    return np.nan_to_num((values[:, kept] - mean[kept]) / spread[kept]).astype(float)


def coxnet(features: Any, outcome: Any, train: Any, test: Any) -> Any:
    """An L1 share of 0.05, unpenalised clinical terms, and the penalty with the best C in five inner folds."""
    genes, clinical = standardised(features.expression, train), standardised(features.clinical, train)
    x, y = np.hstack([genes, clinical]), Surv.from_arrays(outcome.event, outcome.years)
    options = {"l1_ratio": 0.05, "penalty_factor": np.r_[np.ones(genes.shape[1]), np.zeros(clinical.shape[1])]}
    with warnings.catch_warnings(action="ignore"):
        whole = CoxnetSurvivalAnalysis(n_alphas=15, alpha_min_ratio=0.03, **options).fit(x[train], y[train])
        totals = np.zeros(len(whole.alphas_))
        for known, held_out in StratifiedKFold(5, shuffle=True, random_state=0).split(train, outcome.event[train]):
            path = CoxnetSurvivalAnalysis(alphas=whole.alphas_, **options).fit(x[train[known]], y[train[known]]).coef_
            own = outcome[train[held_out]]
            totals[: path.shape[1]] += [c_index(one, own.years, own.event) for one in (x[train[held_out]] @ path).T]
    return x[test] @ whole.coef_[:, [totals.argmax()]]


def filtered_logistic(size: int, features: Any, outcome: Any, train: Any, test: Any) -> Any:
    x, codes = standardised(features.expression, train), outcome.codes[train]
    x = x[:, np.argsort(-f_classif(x[train], codes)[0])[:size]]
    # The library's default penalty is too weak for these cohorts, and would flatter the comparison.
    return LogisticRegression(C=0.05, max_iter=1000).fit(x[train], codes).predict_proba(x[test])
