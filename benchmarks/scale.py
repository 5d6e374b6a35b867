"""How time and memory grow: training on up to 20,000 patients by 20,000 genes, and scoring up to a million cells.

Arguments choose among `training` and `scoring`. It needs 15 GB of disk and 16 GB of memory.
"""

import json
import sys
from collections.abc import Iterator
from pathlib import Path

import anndata
import h5py
import numpy as np
import pandas as pd
from scipy import sparse

import prognosig
from common import SCRATCH, print_table, timed
from prognosig_contracts.genes.hgnc import approved

GENES = list(approved().values())[:20_000]
TYPES, BATCH = 30, 5000


def write_cohort(patients: int, folder: Path) -> float:
    """Returns the C-index of the true risk, which no model can beat."""
    from prognosig_training.stats.concordance import c_index

    random = np.random.default_rng(patients)
    programmes = random.standard_normal((patients, 10), np.float32)
    by_gene = random.standard_normal((len(GENES), patients), np.float32)
    by_gene += 8 + random.normal(0, 0.3, (len(GENES), 10)).astype(np.float32) @ programmes.T
    ids = pd.Index([f"patient-{number}" for number in range(patients)], name="sample")
    pd.DataFrame(by_gene.T, ids, GENES).to_parquet(folder / "x.parquet", use_dictionary=False, compression=None)
    to_event, to_censoring = (
        random.exponential(1500 * np.exp(-0.6 * programmes[:, 0])),
        random.exponential(2200, patients),
    )
    days, event = np.ceil(np.minimum(to_event, to_censoring)), to_event <= to_censoring
    pd.DataFrame({"days": days, "event": event.astype(int)}, ids).to_csv(folder / "clinical.csv")
    return c_index(programmes[:, 0].astype(float), days, event)


def training() -> Iterator[list[str]]:
    options = ["--expression", SCRATCH / "x.parquet", "--clinical", SCRATCH / "clinical.csv", "--time", "days"]
    for patients in (200, 2000, 20_000):
        best = write_cohort(patients, SCRATCH)
        seconds, peak, card = timed(
            "-m", "prognosig", "train", "coxnet", "--name", "m", *options, "--event", "event", "--json"
        )
        found = json.loads(card)["evidence"]["metrics"]["c_index"]["value"]
        # The first only compiles the kernels.
        if patients > 200:
            assert abs(found - best) < 0.03
            work = f"`train coxnet`, {patients:,} patients by {len(GENES):,} genes"
            yield [work, f"{seconds:.0f} s", f"{peak:.1f} GB", f"C {found:.3f}; the true risk has {best:.3f}"]


def simulated_cells(count: int, seed: int) -> tuple[sparse.csr_matrix, np.ndarray]:
    fixed, kinds = np.random.default_rng(0), np.arange(count) % TYPES
    rates = fixed.gamma(0.1, 1.3, len(GENES)) * np.where(fixed.random((TYPES, len(GENES))) < 0.03, 6, 1)
    return sparse.csr_matrix(np.random.default_rng(seed).poisson(rates[kinds]).astype(np.float32)), kinds


def write_cells(count: int, path: Path) -> tuple[np.ndarray, int]:
    """One batch of new cells over and over, so that writing needs little memory. Returns their types and counts."""
    batch, kinds = simulated_cells(BATCH, seed=2)
    obs = pd.DataFrame(index=[f"cell-{number}" for number in range(count)])
    anndata.AnnData(obs=obs, var=pd.DataFrame(index=GENES)).write_h5ad(path)
    with h5py.File(path, "r+") as file:
        anndata.io.write_elem(file, "X", batch, dataset_kwargs={"indptr_dtype": np.int64})
        stored = anndata.io.sparse_dataset(file["X"])
        for _ in range(count // BATCH - 1):
            stored.append(batch)
    return np.tile(kinds, count // BATCH), batch.nnz * (count // BATCH)


def scoring() -> Iterator[list[str]]:
    counts, kinds = simulated_cells(1500, seed=1)
    obs = pd.DataFrame({"kind": [f"type{kind}" for kind in kinds]}, [f"cell-{number}" for number in range(1500)])
    cells = anndata.AnnData(counts, obs, pd.DataFrame(index=GENES))
    prognosig.train("celltype", name="cells", expression=cells, label="kind", set={"repeats": 1, "random_panels": 0})
    for count in (100_000, 1_000_000):
        truth, stored = write_cells(count, source := SCRATCH / "cells.h5ad")
        seconds, peak, _ = timed("-m", "prognosig", "predict", "cells", source, "-o", SCRATCH / "out.csv")
        right = np.mean(pd.read_csv(SCRATCH / "out.csv", usecols=["label"])["label"] == [f"type{one}" for one in truth])
        assert right > 0.95
        work = f"`predict`, {count:,} cells with {stored / 1e6:,.0f} million counts, {TYPES} types"
        yield [work, f"{seconds:.0f} s", f"{peak:.2f} GB", f"{right:.1%} right"]
        source.unlink()


if __name__ == "__main__":
    chosen = [table for table in (training, scoring) if table.__name__ in (sys.argv[1:] or [table.__name__])]
    print_table(["Command", "Time", "Peak memory", "Answer"], (row for table in chosen for row in table()))
