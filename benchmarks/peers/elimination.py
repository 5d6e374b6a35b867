"""The peers of `svm-rfe` and `secretome`: recursive elimination on scikit-learn's LinearSVC."""

from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from Bio.SeqUtils.ProtParamData import kd
from folds import linear_model, standardised, stratified
from scipy.stats import rankdata
from sklearn import set_config
from sklearn.svm import LinearSVC
from tables import Answer, read_cohort

set_config(assume_finite=True, skip_parameter_validation=True)


def auc(y: Any, scores: Any) -> Any:
    """Of every column at once."""
    return (rankdata(scores, axis=0)[y].mean(axis=0) - (y.sum() + 1) / 2) / (~y).sum()


def panels(x: Any, y: Any, cost: float) -> Any:
    """A column of weights for each size up to 100. Halving is far quicker than RFECV's steps of one size."""
    genes, found = np.arange(x.shape[1]), []
    machine = LinearSVC(C=cost / len(y), class_weight="balanced", dual=cost < 1, tol=1e-2, random_state=0)
    while len(genes):
        weights = np.zeros(x.shape[1])
        weights[genes] = machine.fit(x.take(genes, axis=1), y).coef_[0]
        found += [weights] * (len(genes) <= 100)
        size = next(size for size in (100, 75, 50, 30, 20, 15, 10, 5, 0) if size < len(genes))
        genes = np.argsort(-np.abs(weights))[: size and max(size, len(genes) // 2)]
    return np.column_stack(found)


def tuned(costs: list[float], x: Any, y: Any) -> Any:
    totals = sum(
        np.array([auc(y[test], x[test] @ panels(x[train], y[train], cost)) for cost in costs])
        for train, test in stratified(y)
    )
    cost, size = np.unravel_index(np.argmax(totals), totals.shape)
    return panels(x, y, costs[cost])[:, size]


def svm_rfe(expression: str, clinical: str, label: str) -> Answer:
    values, table = read_cohort(expression, clinical)
    y = (table[label] == "yes").to_numpy()
    return linear_model(standardised(partial(tuned, [0.01, 0.3])), auc, values, y, y)


def secretome(expression: str, clinical: str, label: str) -> Answer:
    """With about half as many features, and no search for homologues."""
    letters, hydropathy = [ord(letter) for letter in kd], np.zeros(128)
    hydropathy[letters] = list(kd.values())

    def features(sequence: str) -> list[float]:
        codes = np.frombuffer(sequence.encode(), np.uint8)
        sums, shares = hydropathy[codes].cumsum(), np.bincount(codes, minlength=128)[letters] / len(codes)
        signal, helices = (sums[10:35] - sums[:25]).max(), sums[49:] - sums[30:-19]
        return [*shares**0.5, np.log(len(codes)), sums[-1] / len(codes), signal, helices.max(), helices[-1]]

    records = (record.split("\n", 1) for record in Path(expression).read_text().split(">")[1:])
    values = pd.DataFrame.from_dict({name: features(text.replace("\n", "")) for name, text in records}, orient="index")
    y = (pd.read_csv(clinical, index_col="gene")[label][values.index] == "yes").to_numpy()
    return linear_model(standardised(partial(tuned, [10])), auc, values, y, y)
