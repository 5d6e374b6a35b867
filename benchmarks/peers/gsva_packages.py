"""GSVA by gseapy and decoupler, on one core. Each answer is written as doubles, after the seconds that it took."""

import json
import sys
import time
from pathlib import Path

import decoupler
import gseapy
import numpy as np
import pandas as pd

folder = Path(sys.argv[1])
sets = json.loads((folder / "sets.json").read_text())
network = pd.DataFrame([(name, gene) for name, genes in sets.items() for gene in genes], columns=["source", "target"])


def by_gseapy(values: pd.DataFrame) -> pd.DataFrame:
    results = gseapy.gsva(values, sets, min_size=1, threads=1).res2d
    return results.pivot(index="Name", columns="Term", values="ES")


def by_decoupler(values: pd.DataFrame) -> pd.DataFrame:
    return decoupler.mt.gsva(values.T, network, tmin=1)[0]


expression = pd.read_csv(folder / "expression.csv", index_col=0)
for name, score in {"gseapy": by_gseapy, "decoupler": by_decoupler}.items():
    score(expression.iloc[:, :20])
    start = time.perf_counter()
    scores = score(expression)
    seconds = time.perf_counter() - start
    np.r_[seconds, scores.loc[expression.columns, list(sets)].to_numpy(float).ravel()].tofile(folder / name)
