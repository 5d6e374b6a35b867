"""Cells are read, scored and written a part at a time."""

import json
import tracemalloc

import anndata
import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from scipy import sparse

import prognosig
from prognosig_contracts.files import expression
from simulation import cell_model, cells

STORED = {"rows": sparse.csr_matrix, "columns": sparse.csc_matrix, "dense": np.asarray}


def damaged_cells(storage="rows"):
    data = cells(50, seed=1)
    counts = data.X.toarray()
    counts[[0, 20, 49]] = 0
    return anndata.AnnData(STORED[storage](counts), data.obs, data.var)


@pytest.mark.parametrize("storage", STORED)
@pytest.mark.parametrize("size", [1, 7, 49, 50])
def test_parts_give_the_answers_of_the_whole(monkeypatch, tmp_path, storage, size):
    data = damaged_cells(storage)
    data.write_h5ad(file := tmp_path / "cells.h5ad")
    whole = cell_model().predict(data.to_df())
    monkeypatch.setattr(expression, "PART_CELLS", size)
    for source in (data, file, anndata.read_h5ad(file, backed="r")):
        assert_frame_equal(cell_model().predict(source), whole, check_exact=True)


def test_each_format_is_whole_when_written_in_parts(registered, monkeypatch, tmp_path, cli):
    damaged_cells().write_h5ad(file := tmp_path / "cells.h5ad")
    model = prognosig.load("cell")
    whole, response = model.predict(file), model.respond(file)
    monkeypatch.setattr(expression, "PART_CELLS", 7)
    monkeypatch.setattr("prognosig_registry.scoring.output._PARTS_IN_A_ROW_GROUP", 3)
    for suffix in ("csv", "parquet", "json", "h5ad"):
        status, _, said = cli("predict", "cell", file, "-o", tmp_path / f"out.{suffix}")
        assert (status, "scored 47 of 50" in said) == (3, True)
    assert json.loads((tmp_path / "out.json").read_bytes()) == response
    assert_frame_equal(pd.read_parquet(tmp_path / "out.parquet"), whole, check_exact=True)
    written = pd.read_csv(tmp_path / "out.csv")
    assert_frame_equal(written.filter(like="probability"), whole.filter(like="probability"), check_exact=True)
    assert list(anndata.read_h5ad(tmp_path / "out.h5ad").obs["prognosig_cell_status"]) == list(whole["status"])
    assert json.loads(cli("predict", "cell", file, "-o", tmp_path / "out.csv", "--json")[1]) == response


@pytest.mark.parametrize("fault", ["repeated sample ids", "is infinite"])
def test_a_fault_in_a_late_part_leaves_the_earlier_file(registered, monkeypatch, tmp_path, cli, fault):
    data = damaged_cells("dense")
    data.X = data.X.astype(float)
    if fault == "is infinite":
        data.X[48, 0] = np.inf
    else:
        data.obs.index = [*data.obs_names[:-1], data.obs_names[0]]
    data.write_h5ad(file := tmp_path / "cells.h5ad")
    (out := tmp_path / "out.csv").write_text("earlier")
    monkeypatch.setattr(expression, "PART_CELLS", 7)
    status, _, said = cli("predict", "cell", file, "-o", out)
    assert (status, fault in said, out.read_text()) == (2, True, "earlier")


def test_memory_grows_only_by_the_ids(registered, monkeypatch, tmp_path, cli):
    monkeypatch.setattr(expression, "PART_CELLS", 250)
    peaks = []
    for count in (500, 1000, 5000):
        cells(count).write_h5ad(file := tmp_path / "cells.h5ad")
        tracemalloc.start()
        cli("predict", "cell", file, "-o", tmp_path / "out.csv")
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    # A cell's counts alone are over 1,000 bytes.
    assert (peaks[2] - peaks[1]) / 4000 < 250
