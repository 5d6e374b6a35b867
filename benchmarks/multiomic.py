"""Forward selection beside R's coxph, and all of `multiomic-cox` beside one lifelines screen. Needs Rscript."""

import subprocess
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from lifelines import CoxPHFitter
from threadpoolctl import threadpool_limits

from common import DATA, SCRATCH, cohort, median_seconds, print_table
from prognosig_contracts.recipe import make_recipe
from prognosig_training.cohort import Survival
from prognosig_training.job import fit
from prognosig_training.progress import Progress
from prognosig_training.splits import patient_folds
from prognosig_training.stats.cox import screen_genes
from prognosig_training.stats.forward import forward_path

BLADDER = "bladder/tcga-blca"
SCREENED = 300


def beside_r(expression: pd.DataFrame, outcome: Survival) -> Iterator[list[str]]:
    genes, outcome = expression[:200], outcome[np.arange(200)]
    genes = genes[genes.var().nlargest(20).index].to_numpy(float)
    splits = [[patient_folds(outcome, 3, [step, one])[0] for one in range(10)] for step in range(19)]
    held_out = [np.isin(np.arange(200), test) for step in splits for _, test in step]
    for name, values in {"genes": genes, "follow_up": np.c_[outcome.years, outcome.event], "splits": held_out}.items():
        np.savetxt(SCRATCH / f"{name}.csv", values, delimiter=",")
    answers = subprocess.check_output(["Rscript", Path(__file__).parent / "peers/forward.R", SCRATCH], text=True)
    ours, path = median_seconds(lambda: forward_path(genes, np.zeros((200, 0)), outcome, splits.__getitem__))
    for peer, line in zip(("coxph", "coxph.fit"), answers.splitlines(), strict=True):
        theirs, *order = map(float, line.split())
        assert order == path.order.tolist()
        yield row("Forward selection, 20 genes, 200 patients", f"R `{peer}`", theirs, ours)


def beside_lifelines(expression: pd.DataFrame, outcome: Survival) -> list[str]:
    """In CPU seconds, so that our threads gain nothing. The screen is extrapolated from evenly spaced genes."""
    some = expression.iloc[:, :: expression.shape[1] // SCREENED].astype(float)
    frames = [some[[gene]].assign(time=outcome.years, event=outcome.event) for gene in some]
    start = time.process_time()
    coefficients = [CoxPHFitter().fit(frame, "time", "event").params_.item() for frame in frames]
    theirs = (time.process_time() - start) * expression.shape[1] / len(frames)
    np.testing.assert_allclose(
        screen_genes(some.to_numpy(), outcome.years, outcome.event).coefficients, coefficients, atol=1e-3
    )

    folder = DATA / BLADDER
    files = {
        "expression": [folder / "expression.parquet", folder / "mirna.parquet"],
        "clinical": folder / "clinical.csv",
    }
    options = {"method": "multiomic-cox", "name": "m", "time": "os_days", "event": "os_event", **files}
    settings = {"biotypes": str(folder / "genes.csv")}
    fit(make_recipe(options | {"set": settings | {"folds": 2, "repeats": 1, "iterations": 1}}), Progress())
    start = time.process_time()
    fit(make_recipe(options | {"set": settings}), Progress())
    work = f"`multiomic-cox`, files to evidence, 16 fits of {expression.shape[1]:,} genes and the miRNAs"
    return row(work, "one lifelines screen", theirs, time.process_time() - start)


def row(work: str, peer: str, theirs: float, ours: float) -> list[str]:
    return [work, f"{peer} {theirs:.3g} s", f"{ours:.3g} s", f"{theirs / ours:.1f}x"]


if __name__ == "__main__":
    expression, clinical = cohort(BLADDER)
    followed = clinical["os_days"] > 0
    days, died = clinical.loc[followed, "os_days"].to_numpy(float), clinical.loc[followed, "os_event"].to_numpy(bool)
    inputs = expression[followed], Survival(days, died, np.arange(len(days)))
    with threadpool_limits(1):
        print_table(["Work", "Peer", "Prognosig", "Ratio"], [*beside_r(*inputs), beside_lifelines(*inputs)])
