"""The peer of `composition`: a linear classifier's saved weights, on sparse counts. It calls no cell unknown."""

from typing import Any

import anndata
import numpy as np
import pandas as pd
from tables import Answer


def read_cells(path: str) -> Any:
    cells = anndata.read_h5ad(path)
    counts = cells.X
    counts.data = np.log1p(counts.data * np.repeat(1e4 / counts.sum(axis=1).A1, np.diff(counts.indptr)))
    return cells


def composition(expression: str, by: str, weights: str, **_: str) -> Answer:
    cells, model = read_cells(expression), pd.read_csv(weights, index_col=0).astype("f4")
    scores = cells.X @ model.loc[cells.var_names].to_numpy() + model.loc["intercept"].to_numpy()
    shares = pd.crosstab(cells.obs[by].to_numpy(), model.columns[scores.argmax(axis=1)], normalize="index")
    table = shares.add_prefix("share_").assign(cells=cells.obs[by].value_counts()).rename_axis(by)
    return Answer(table, lambda axes: axes.imshow(shares))
