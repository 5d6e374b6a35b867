"""Nested cross-validation of Coxnet on METABRIC and a test against 99 random panels, scripted with the usual libraries.

Each panel is fitted in five folds by the quickest ridge Cox fit at hand, at a fixed penalty. It prints the C-index, the
panels' mean, and the seconds taken after its imports. It draws nothing and registers nothing.
"""

import sys
import time
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from lifelines.utils import concordance_index
from nested_scripts import nested_accuracy
from sklearn.model_selection import StratifiedKFold
from sksurv.linear_model import CoxnetSurvivalAnalysis
from sksurv.util import Surv


def random_panel(x: Any, y: Any, folds: Any) -> float:
    # Coxnet with next to no lasso is far quicker than the ridge fits of scikit-survival and lifelines.
    ridge, figures = CoxnetSurvivalAnalysis(l1_ratio=1e-3, alphas=[0.5]), []
    for train, test in folds:
        score = ridge.fit(x[train], y[train]).predict(x[test])
        figures.append(concordance_index(y["time"][test], -score, y["event"][test]))
    return float(np.mean(figures))


def random_panels(folder: Path, size: int) -> float:
    clinical = (
        pd.read_csv(folder / "clinical.csv", index_col="sample").dropna(subset="rfs_event").query("rfs_months > 0")
    )
    x = pd.read_parquet(folder / "expression.parquet").set_index("sample").loc[clinical.index].to_numpy(float)
    y, random = Surv.from_arrays(clinical["rfs_event"] == 1, clinical["rfs_months"]), np.random.default_rng(0)
    folds = list(StratifiedKFold(5, shuffle=True, random_state=0).split(x, y["event"]))
    panels = (x[:, random.choice(x.shape[1], size, replace=False)] for _ in range(99))
    return float(np.mean(Parallel(n_jobs=-1)(delayed(random_panel)(panel, y, folds) for panel in panels)))


if __name__ == "__main__":
    start, folder = time.perf_counter(), Path(sys.argv[1])
    accuracy = nested_accuracy("coxnet", folder, ["rfs_months", "rfs_event"])
    print(accuracy, random_panels(folder, int(sys.argv[2])), time.perf_counter() - start)
