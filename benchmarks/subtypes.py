"""NMF consensus beside R's NMF, and GSVA beside R's GSVA, gseapy and decoupler, on one core each.

Needs Rscript with NMF and GSVA. GSVA_PYTHON names a Python that has gseapy and decoupler.
"""

import json
import os
import subprocess
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.stats import median_abs_deviation
from threadpoolctl import threadpool_limits

from common import SCRATCH, cohort, median_seconds, print_table
from prognosig_contracts.tables import Floats
from prognosig_training.gene_sets import gene_sets
from prognosig_training.stats.gsva import gsva
from prognosig_training.stats.nmf import Factoriser, consensus, cophenetic

PEERS = Path(__file__).parent / "peers"
ONE_CORE = os.environ | dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "NUMBA_NUM_THREADS"), "1")
PATIENTS, RANKS, RUNS = 200, (3, 6), 4


def row(work: str, peer: str, answer: str, seconds: float, ours: Floats, tolerance: float) -> list[str]:
    written = np.fromfile(SCRATCH / answer)
    gap = np.abs(ours.ravel() - written[1:])
    assert gap.mean() < tolerance, f"{peer} differs by {gap.mean():.1e} on average"
    return [work, f"{peer} {written[0]:.3g} s", f"{seconds:.3g} s", f"{written[0] / seconds:.1f}x", f"{gap.max():.0e}"]


def nmf_row(values: Floats, starts: Floats, rank: int) -> list[str]:
    def work() -> Floats:
        factoriser, features = Factoriser(values), len(values)
        together = consensus(
            [factoriser.from_start(one[:features], one[features:].T) for one in np.hsplit(starts, RUNS)]
        )
        cophenetic(together)
        return together

    title = f"NMF consensus of {RUNS} runs, {len(values)} x {PATIENTS}, rank {rank}"
    return row(title, "R NMF", f"consensus{rank}", *median_seconds(work, 3), tolerance=0.01)


def rows() -> Iterator[list[str]]:
    table = cohort("bladder/tcga-blca")[0][:PATIENTS].T.astype(float)
    table = table.iloc[np.argsort(-median_abs_deviation(table, axis=1))[:5000]]
    variable, random = table[:500].to_numpy(), np.random.default_rng(0)
    starts = {rank: random.uniform(0, variable.max(), (500 + PATIENTS, rank * RUNS)) for rank in RANKS}
    sets = {name: sorted(set(genes) & set(table.index)) for name, genes in gene_sets().items()}
    sets = {name: genes for name, genes in sets.items() if len(genes) >= 5}
    for name, values in {"expression": table, "variable": variable, **{f"starts{k}": starts[k] for k in RANKS}}.items():
        pd.DataFrame(values).to_csv(SCRATCH / f"{name}.csv")
    (SCRATCH / "sets.json").write_text(json.dumps(sets))
    subprocess.run(["Rscript", PEERS / "subtypes.R", SCRATCH, *map(str, RANKS)], check=True, env=ONE_CORE)
    peers = ["R GSVA"]
    if python := os.environ.get("GSVA_PYTHON"):
        subprocess.run([python, "-W", "ignore", PEERS / "gsva_packages.py", SCRATCH], check=True, env=ONE_CORE)
        peers += ["gseapy", "decoupler"]
    for rank in RANKS:
        yield nmf_row(variable, starts[rank], rank)
    timed = median_seconds(lambda: gsva(table.to_numpy().T, [table.index.get_indexer(one) for one in sets.values()], 1))
    for peer in peers:
        yield row(f"GSVA, {len(table):,} x {PATIENTS}, {len(sets)} sets", peer, peer, *timed, tolerance=1e-3)


if __name__ == "__main__":
    with threadpool_limits(1):
        print_table(["Work", "Peer", "Prognosig", "Ratio", "Largest difference"], rows())
