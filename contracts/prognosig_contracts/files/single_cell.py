"""AnnData, h5ad and 10x Genomics files: matrices that come with their axes labelled. Sparse stays sparse."""

import re
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import InputError
from ..tables import DenseOrSparse
from .cells import as_text, as_texts
from .columns import SYMBOL, first_named
from .grid import BATCH_VALUES, Grid
from .limits import FILE_LIMITS
from .sources import Opened, damaged, is_folder, open_source
from .typed import FrameGrid

_FAULTS = (OSError, KeyError, ValueError, IndexError, TypeError, RuntimeError, OverflowError)
_MTX = re.compile(r"(.*?)(?:matrix)?\.mtx(?:\.gz)?")
type Loader = Callable[[Sequence[int], slice], DenseOrSparse]


@dataclass(frozen=True)
class Assay:
    """`load` gives some samples' values of the features at ascending positions. Unless `by_cell`, it gives all."""

    name: str
    samples: list[str]
    features: list[str]
    load: Loader
    obs: Grid | None = None
    is_gene: Sequence[bool] | None = None  # 10x files also count antibodies, guides and peaks
    by_cell: bool = False

    @property
    def genes(self) -> list[int]:
        return [at for at in range(len(self.features)) if self.is_gene is None or self.is_gene[at]]


def cells_in_memory(data: Any) -> Assay:
    def load(keep: Sequence[int], rows: slice) -> DenseOrSparse:
        if data.X is None:
            raise InputError("The AnnData has no X. Set X to the layer that holds the expression.")
        if hasattr(data.X, "group"):
            return _load_element("the AnnData", data.X.group, data.shape, keep, rows)
        if not hasattr(data.X, "tocsr"):
            return _load_dense("the AnnData", data.X, keep, rows)
        from scipy.sparse import csr_array

        return _as_floats(csr_array((data.X if rows == slice(None) else data.X[rows])[:, list(keep)]))

    return _annotated("the AnnData", data.obs, data.var, load, by_cell=getattr(data.X, "format", "csr") == "csr")


@contextmanager
def cells_in_hdf5(opened: Opened) -> Iterator[Assay]:
    import h5py

    with damaged(opened.name, *_FAULTS), h5py.File(opened.stream) as file:
        groups = [group for group in file.values() if isinstance(group, h5py.Group) and "barcodes" in group]
        if "obs" in file and "var" in file:
            yield _h5ad(opened.name, file)
        elif len(groups) == 1:
            yield _cell_ranger(opened.name, groups[0])
        else:
            raise InputError(f"{opened.name} is neither h5ad nor a 10x matrix of one genome. Convert it to h5ad.")


def is_mtx(path: Path) -> bool:
    return any(map(_MTX.fullmatch, (file.name for file in path.glob("*")) if is_folder(path) else [path.name]))


def cells_in_mtx(path: Path) -> Assay:
    """A 10x folder, or its matrix file. The three files may share a prefix, as they do on GEO."""
    matrices = [file for file in path.glob("*") if _MTX.fullmatch(file.name)] if is_folder(path) else [path]
    if len(matrices) > 1:
        raise InputError(f"{path} holds several matrices. Give the path of one .mtx file.")
    [matrix] = matrices
    barcodes, genes = _beside(matrix, "barcodes"), _beside(matrix, "features", "genes")

    def load(keep: Sequence[int], rows: slice) -> DenseOrSparse:
        with open_source(matrix) as opened, damaged(opened.name, *_FAULTS):
            return _load_mtx(opened, (len(barcodes), len(genes)), keep)

    features = [row[:2][-1] for row in genes]
    is_gene = [row[2:3] in ([], ["Gene Expression"]) for row in genes]
    return Assay(str(path), [row[0] for row in barcodes], features, load, is_gene=is_gene)


def _beside(matrix: Path, *kinds: str) -> list[list[str]]:
    prefix = _MTX.sub(r"\1", matrix.name)
    paths = [matrix.with_name(f"{prefix}{kind}.tsv{ending}") for kind in kinds for ending in ("", ".gz")]
    with open_source(next(filter(Path.exists, paths), paths[0])) as opened:
        return [as_text(line).split("\t") for line in opened.stream if line.strip()]


def _load_mtx(opened: Opened, shape: tuple[int, int], keep: Sequence[int]) -> DenseOrSparse:
    """Block by block, so that the genes left out are never held."""
    import pyarrow as pa
    from pyarrow import csv
    from scipy.sparse import csr_array

    banner = opened.stream.readline().lower().split()
    if b"coordinate" not in banner or b"general" not in banner:
        raise ValueError("not a general Matrix Market file in coordinate form")
    sizes = next((line for line in opened.stream if line.strip() and not line.startswith(b"%")), b"")
    genes, cells, promised = map(int, sizes.split())
    if (cells, genes) != shape:
        raise ValueError(f"{genes:,} x {cells:,} values for {shape[1]:,} features and {shape[0]:,} barcodes")
    FILE_LIMITS.check(opened.name, values=promised)
    new_position = np.full(genes + 1, -1, np.int32)
    new_position[np.array(keep, int) + 1] = np.arange(len(keep))
    names = ["gene", "cell", "value"]
    rows, columns, values = np.empty(0, np.int32), np.empty(0, np.int32), np.empty(0, np.float32)
    while block := opened.stream.read(4 * BATCH_VALUES) + opened.stream.readline():
        table = csv.read_csv(
            pa.py_buffer(block),
            csv.ReadOptions(column_names=names),
            csv.ParseOptions(delimiter=" "),
            csv.ConvertOptions(column_types=dict.fromkeys(names, pa.float64()), null_values=[]),
        )
        for batch in table.to_batches():
            gene, cell, value = batch.to_tensor(row_major=False).to_numpy().T
            if not ((gene >= 1) & (gene <= genes) & (cell >= 1) & (cell <= cells)).all():
                raise ValueError("an entry lies outside the matrix")
            column = new_position[gene.astype(np.int32)]
            kept = column >= 0
            rows = _extended(rows, cell[kept].astype(np.int32) - 1)
            columns = _extended(columns, column[kept])
            value = _as_floats(value[kept].astype(np.int64)) if b"integer" in banner else value[kept]
            values = _extended(values, value)
        promised -= table.num_rows
    if promised:
        raise ValueError("the number of entries is not the one in the header")
    if (rows[:-1] > rows[1:]).any():
        return csr_array((values, (rows, columns)), shape=(cells, len(keep)))
    # Cell Ranger lists cell after cell, so the entries need no second copy to be sorted into.
    starts = np.searchsorted(rows, np.arange(cells + 1, dtype=np.int32)).astype(np.int32)
    return csr_array((values, columns, starts), shape=(cells, len(keep)))


def _h5ad(name: str, file: Any) -> Assay:
    from anndata.io import read_elem

    if "X" not in file:
        raise InputError(f"{name} has no X. Set X to the layer that holds the expression, and save it again.")
    if not hasattr(file["obs"], "keys"):
        raise InputError(f"{name} is from anndata 0.6 or older. Open it with anndata and save it again.")
    with warnings.catch_warnings(action="ignore"):  # about older versions of the format
        obs, var = read_elem(file["obs"]), read_elem(file["var"])
    load = partial(_load_element, name, file["X"], (len(obs), len(var)))
    return _annotated(name, obs, var, load, by_cell=not _by_gene(file["X"]))


def _annotated(name: str, obs: Any, var: Any, load: Loader, *, by_cell: bool) -> Assay:
    features = as_texts(var.index.tolist())
    described = FrameGrid(var)
    symbols = first_named(described.header, SYMBOL)
    if symbols is not None and all(map(str.isdigit, features)):
        features = [symbol or number for symbol, number in zip(described.column(symbols), features, strict=True)]
    return Assay(name, as_texts(obs.index.tolist()), features, load, FrameGrid(obs, name), by_cell=by_cell)


def _cell_ranger(name: str, group: Any) -> Assay:
    def texts(key: str) -> list[str]:
        return [as_text(cell) for cell in group[key][:]]

    samples = texts("barcodes")
    features = texts("features/name" if "features" in group else "gene_names")
    is_gene = [kind == "Gene Expression" for kind in texts("features/feature_type")] if "features" in group else None
    # Genes by cells, compressed by column, is cells by genes, compressed by row.
    return Assay(
        name, samples, features, partial(_load_rows, name, group, len(features)), is_gene=is_gene, by_cell=True
    )


def _by_gene(element: Any) -> bool:
    return hasattr(element, "keys") and "csr" not in as_text(
        element.attrs.get("encoding-type", element.attrs.get("h5sparse_format"))
    )


def _load_element(name: str, element: Any, shape: tuple[int, int], keep: Sequence[int], rows: slice) -> DenseOrSparse:
    if _by_gene(element):
        return _load_rows(name, element, shape[0], range(shape[0]), slice(None), keep).T.tocsr()
    if hasattr(element, "keys"):
        return _load_rows(name, element, shape[1], keep, rows)
    return _load_dense(name, element, keep, rows)


def _load_dense(name: str, values: Any, keep: Sequence[int], rows: slice) -> DenseOrSparse:
    (first, last, _), width = rows.indices(values.shape[0]), values.shape[1]
    FILE_LIMITS.check(name, values=(last - first) * len(keep))
    kept = np.empty((last - first, len(keep)), np.float32 if values.dtype == np.float32 else np.float64)
    step, columns = max(1, BATCH_VALUES // max(width, 1)), np.array(keep, int)
    for start in range(0, len(kept), step):
        block = np.asarray(values[first + start : min(first + start + step, last)])
        kept[start : start + step] = block if len(columns) == width else block.take(columns, axis=1)
    return kept


def _load_rows(
    name: str, group: Any, width: int, columns: Sequence[int], within: slice, rows: Sequence[int] | None = None
) -> DenseOrSparse:
    """Part of a compressed sparse row matrix on disk, a batch of rows at a time."""
    from scipy.sparse import csr_array

    starts = group["indptr"][within.start : within.stop and within.stop + 1].astype(np.int64)
    FILE_LIMITS.check(name, values=int(starts[-1] - starts[0]) if len(columns) == width and rows is None else 0)
    chosen = np.arange(len(starts) - 1) if rows is None else np.array(rows, int)
    data, indices, counts = np.empty(0, np.float32), np.empty(0, np.int32), [np.zeros(1, np.int32)]
    kept_columns = np.array(columns, int)
    for batch in np.split(chosen, np.flatnonzero(np.diff(starts[chosen] // BATCH_VALUES)) + 1):
        if not len(batch):
            continue
        pointers = starts[batch[0] : batch[-1] + 2]
        span = slice(pointers[0], pointers[-1])
        parts = (group["data"][span], group["indices"][span], pointers - pointers[0])
        block = csr_array((_as_floats(parts[0]), *parts[1:]), shape=(len(pointers) - 1, width))
        block.check_format()  # SciPy trusts the indices, and would crash on bad ones
        block = block if rows is None else block[batch - batch[0]]
        block = block if len(columns) == width else block[:, kept_columns]
        FILE_LIMITS.check(name, values=len(data) + block.nnz)
        data = _extended(data, block.data)
        indices = _extended(indices, block.indices.astype(np.int32, copy=False))
        counts.append(np.diff(block.indptr))
    pointers = np.cumsum(np.concatenate(counts), dtype=np.int32)
    return csr_array((data, indices, pointers), shape=(len(chosen), len(columns)))


def _extended(array: Any, more: Any) -> Any:
    """Grows an array in place; joining the parts at the end would hold them twice."""
    array = array.astype(np.result_type(array, more), copy=False)
    array.resize(len(array) + len(more), refcheck=False)
    array[len(array) - len(more) :] = more
    return array


def _as_floats(values: DenseOrSparse) -> DenseOrSparse:
    """Counts become float32 where that is exact."""
    if values.dtype in (np.float32, np.float64):
        return values
    return values.astype(np.float64 if values.size and abs(values).max() > 1 << 24 else np.float32)
