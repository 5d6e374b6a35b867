"""CellTypist with its defaults. It needs an older scikit-learn, so this runs in an environment of its own.

folds FILE LABEL SPLITS.json: prints each split's labels and the seconds that its fit took, and keeps the last model.
predict FILE OUT.csv: labels the cells with that model.
"""

import json
import logging
import os
import sys
import time
from pathlib import Path

import anndata
import celltypist
import pandas as pd
import scanpy

MODEL = str(Path(os.environ["CELLTYPIST_FOLDER"]) / "model.pkl")
# It makes its input dense, so 100,000 cells at once would take tens of GB.
CHUNK = 10_000

logging.disable(logging.WARNING)
command, source, *arguments = sys.argv[1:]
cells = anndata.read_h5ad(source)
scanpy.pp.normalize_total(cells, target_sum=1e4)
scanpy.pp.log1p(cells)
if command == "folds":
    results = []
    for train, test in json.loads(Path(arguments[1]).read_text()):
        start = time.perf_counter()
        model = celltypist.train(cells[train].copy(), arguments[0], n_jobs=-1 if cells.n_vars > 20_000 else None)
        seconds = time.perf_counter() - start
        labels = celltypist.annotate(cells[test].copy(), model).predicted_labels["predicted_labels"]
        results.append({"labels": list(labels), "seconds": seconds})
    model.write(MODEL)
    print(json.dumps(results))
else:
    model, parts = celltypist.Model.load(MODEL), []
    for start in range(0, len(cells), CHUNK):
        result = celltypist.annotate(cells[start : start + CHUNK].copy(), model)
        parts.append(result.predicted_labels.join(result.probability_matrix))
    pd.concat(parts).to_csv(arguments[0])
