"""The peer of `celltype`: a ridge classifier on 1,000 markers. cells.py has CellTypist."""

from typing import Any

import numpy as np
import pandas as pd
from cell_shares import read_cells
from folds import nested, stratified
from scipy.linalg import cho_factor, cho_solve
from sklearn.feature_selection import f_classif
from sklearn.metrics import balanced_accuracy_score
from tables import Answer

PENALTIES = np.geomspace(0.1, 30, 6)


def celltype(expression: str, label: str) -> Answer:
    cells = read_cells(expression)
    kinds, names = pd.factorize(cells.obs[label])
    members = np.eye(len(names), dtype="f4")[kinds]

    def fit(rows: Any) -> tuple[Any, Any, Any]:
        genes = np.argsort(-np.nan_to_num(f_classif(cells.X[rows], kinds[rows])[0]))[:1000]
        x, y = cells.X[rows][:, genes].toarray(), members[rows]
        centre, spread = x.mean(axis=0), x.std(axis=0)
        x, y = (x - centre) / spread, (y - y.mean(axis=0)) / y.mean(axis=0)
        # Each fold's cross-products are the whole's less its own, which is quicker than RidgeClassifierCV.
        squares, products, right = x.T @ x, x.T @ y, np.zeros(len(PENALTIES))
        for train, test in stratified(kinds[rows]):
            own = squares - x[test].T @ x[test], products - x[test].T @ y[test]
            for at, penalty in enumerate(PENALTIES):
                right[at] += np.sum((x[test] @ ridge(*own, penalty * len(train))).argmax(axis=1) == kinds[rows[test]])
        weights = ridge(squares, products, PENALTIES[right.argmax()] * len(rows)) / spread[:, None]
        return genes, weights, -centre @ weights

    def measure(model: tuple[Any, Any, Any], rows: Any) -> float:
        genes, weights, intercepts = model
        return balanced_accuracy_score(kinds[rows], (cells.X[rows][:, genes] @ weights + intercepts).argmax(axis=1))

    (genes, weights, _), metrics = nested(fit, measure, kinds)
    return Answer(pd.DataFrame(weights, cells.var_names[genes], names), metrics=metrics)


def ridge(squares: Any, products: Any, penalty: float) -> Any:
    penalised = squares.copy()
    penalised.flat[:: len(squares) + 1] += penalty
    return cho_solve(cho_factor(penalised.T, overwrite_a=True, check_finite=False), products, check_finite=False)
