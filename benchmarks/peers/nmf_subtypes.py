"""The peer of `subtypes`: scikit-learn's NMF, spectral clustering and logistic regression. It runs no SigClust."""

from typing import Any

import numpy as np
import pandas as pd
from cores import on_all_cores
from folds import stratified
from scipy.cluster.hierarchy import average, cophenet
from scipy.spatial.distance import pdist
from scipy.stats import median_abs_deviation, zscore
from sklearn.cluster import SpectralClustering
from sklearn.decomposition import NMF
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import adjusted_rand_score
from tables import Answer, read_expression


def variable(x: Any) -> Any:
    return np.argsort(-median_abs_deviation(x))[:500]


def factorise(x: Any, rank: int, seed: int) -> tuple[float, Any, Any]:
    """Brunet's updates in single precision. The library's own rule stops them sooner than Brunet's does."""
    model = NMF(rank, init="random", solver="mu", beta_loss="kullback-leibler", max_iter=2000, random_state=seed)
    labels = model.fit_transform(x).argmax(axis=1)
    return model.reconstruction_err_, labels, model.components_


def cophenetic(runs: list[Any]) -> float:
    apart = pdist(np.column_stack([labels for _, labels, _ in runs]), "hamming")
    return cophenet(average(apart), apart)[0]


def discover(x: Any, runs: list[Any]) -> tuple[Any, Any, Any]:
    """The ten most specific features of each metagene, the subtypes, and their classifier."""
    basis = min(runs, key=lambda run: run[0])[2]
    features = np.unique(np.argsort(-basis / basis.sum(axis=0), axis=1)[:, :10])
    clusters = SpectralClustering(len(basis), affinity="nearest_neighbors", n_neighbors=20, random_state=0)
    labels = clusters.fit_predict(zscore(x[:, features]))
    return features, labels, LogisticRegression().fit(x[:, features], labels)


def subtypes(
    expression: str, ranks: int = 0, runs: int = 30, final_runs: int = 200, fold_runs: int = 5, repeats: int = 2
) -> Answer:
    values = read_expression(expression)
    x = values.to_numpy()
    layer, chosen, fallen = np.ascontiguousarray(x[:, variable(x)]), None, False

    def several(rank: int, seeds: range) -> list[Any]:
        return on_all_cores(lambda seed: factorise(layer, rank, seed), seeds)

    for rank in [ranks] if ranks else range(2, 11):
        found = several(rank, range(10 if fallen else runs))
        steadiness, smallest = cophenetic(found), [np.bincount(run[1], minlength=rank).min() for run in found]
        allowed = 0.01 * (np.quantile(smallest, 0.1) >= 5)
        fallen = fallen or (chosen is not None and steadiness < chosen[0] - allowed)
        chosen = chosen if fallen else (steadiness, rank, found)
    _, rank, found = chosen
    _, labels, _ = discover(layer, found + several(rank, range(runs, final_runs)))

    def stability(split: tuple[Any, Any]) -> float:
        train, test = split
        genes = variable(x[train])
        known = x[np.ix_(train, genes)]
        features, _, classifier = discover(known, [factorise(known, rank, seed) for seed in range(fold_runs)])
        return adjusted_rand_score(labels[test], classifier.predict(x[np.ix_(test, genes[features])]))

    figures = on_all_cores(stability, [split for seed in range(repeats) for split in stratified(labels, seed)])
    return Answer(pd.DataFrame({"subtype": labels}, values.index), metrics={"accuracy": np.mean(figures)})
