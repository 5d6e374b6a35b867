"""Tables whose columns have types: Parquet, Arrow and DataFrames."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import Any

import numpy as np

from ..errors import InputError
from ..tables import DenseOrSparse
from .arrow_sizes import check_parquet_size, read_ipc
from .cells import as_text, as_texts, decimal_mark
from .grid import BATCH_VALUES, Grid
from .limits import FILE_LIMITS
from .sources import Opened, damaged


class _TypedGrid(Grid):
    _types: list[Any]  # the NumPy type that each column's numbers fit, or None if it holds no numbers

    @abstractmethod
    def _block(self, columns: Sequence[int]) -> DenseOrSparse:
        """Every row of some numeric columns."""

    def numbers(self, columns: Sequence[int], rows: Sequence[int]) -> DenseOrSparse:
        narrow = all(self._types[column] is np.float32 for column in columns)
        values = np.empty((len(rows), len(columns)), np.float32 if narrow else np.float64)
        numeric = [at for at, column in enumerate(columns) if self._types[column]]
        step = max(1, BATCH_VALUES // max(self.height, 1))
        for start in range(0, len(numeric), step):
            batch = numeric[start : start + step]
            block = self._block([columns[at] for at in batch])
            target = slice(batch[0], batch[-1] + 1) if len(numeric) == len(columns) else batch
            values[:, target] = block if len(rows) == self.height else block[list(rows)]
        for at, column in enumerate(columns):
            if not self._types[column]:
                [cells] = self.text([column], rows)
                mark = decimal_mark(cells)
                values[:, at] = [self.number(*cell, column, mark) for cell in zip(cells, rows, strict=True)]
        return values


class ArrowGrid(_TypedGrid):
    def __init__(self, opened: Opened) -> None:
        import pyarrow as pa

        self.name, self.limits = opened.name, opened.limits
        self._faults = (pa.ArrowException, OSError, ValueError, OverflowError, IndexError)
        with damaged(self.name, *self._faults):
            schema = self._open_parquet(opened) if opened.format == "parquet" else self._open_ipc(opened)
            names, types = schema.names, schema.types
            index = _index_columns(schema)
        self.limits.check(self.name, rows=self.height, columns=len(names))
        for name, type in zip(names, types, strict=True):
            if getattr(type, "value_type", type).num_fields or type.num_fields:
                raise InputError(f"{self.name}: column '{name[:80]}' is nested. Keep one value in each cell.")
        # pandas writes its index last.
        self._order = sorted(range(len(names)), key=lambda at: names[at] not in index)
        self.header = ["" if names[at].startswith("__index_level_") else names[at].strip() for at in self._order]
        fits = {
            type: np.float32 if pa.types.is_float32(type) else np.float64
            for type in set(types)
            if pa.types.is_integer(type) or pa.types.is_float32(type) or pa.types.is_float64(type)
        }
        self._types = [fits.get(types[at]) for at in self._order]

    def _open_parquet(self, opened: Opened) -> Any:
        from pyarrow.parquet import ParquetFile

        file = ParquetFile(opened.stream)
        self.height = file.metadata.num_rows
        self._read = lambda positions: file.reader.read_all(column_indices=positions)
        if self.limits is not FILE_LIMITS:  # a file is read a few columns at a time, whatever its size
            check_parquet_size(opened, file)
        return file.schema_arrow

    def _open_ipc(self, opened: Opened) -> Any:
        table = read_ipc(opened)
        self.height, self._read = table.num_rows, table.select
        return table.schema

    def text(self, columns: Sequence[int], rows: Sequence[int]) -> list[list[str]]:
        if not (columns and rows):
            return [[] for _ in columns]
        with damaged(self.name, *self._faults):
            table = self._read([self._order[column] for column in columns])[rows[0] : rows[-1] + 1]
            texts = [_texts(column.combine_chunks()) for column in table.columns]
            self.limits.check(self.name, bytes=sum(sum(map(len, cells)) for cells in texts))
            return texts if len(rows) == len(table) else [[cells[row - rows[0]] for row in rows] for cells in texts]

    def _block(self, columns: Sequence[int]) -> DenseOrSparse:
        with damaged(self.name, *self._faults):
            [batch] = self._read([self._order[column] for column in columns]).combine_chunks().to_batches()
            # Unlike a column's to_numpy, this does not import pandas.
            return batch.to_tensor(null_to_nan=True, row_major=False).to_numpy()


class FrameGrid(_TypedGrid):
    def __init__(self, frame: Any, name: str = "the DataFrame") -> None:
        import pandas as pd

        self.name, self.limits, self.height = name, FILE_LIMITS, len(frame)
        if frame.columns.nlevels > 1:
            raise InputError(f"{name} has several levels of column names. Keep one, with droplevel.")
        index = frame.index
        counts_rows = isinstance(index, pd.RangeIndex) and index.name is None
        self._frame, self.row_labels = frame, [str(label) for label in index] if counts_rows else None
        self._levels = [] if counts_rows else [index.get_level_values(at) for at in range(index.nlevels)]
        self.header = [as_text(name) for name in [*(level.name for level in self._levels), *frame.columns]]
        self._types = [None] * len(self._levels) + [
            np.float32 if type == np.float32 else np.float64 if type.kind in "iuf" else None for type in frame.dtypes
        ]

    def text(self, columns: Sequence[int], rows: Sequence[int]) -> list[list[str]]:
        levels = len(self._levels)
        series = (self._levels[at] if at < levels else self._frame.iloc[:, at - levels] for at in columns)
        return [_series_texts(column.take(list(rows))) for column in series]

    def _block(self, columns: Sequence[int]) -> DenseOrSparse:
        chosen = self._frame.iloc[:, [column - len(self._levels) for column in columns]]
        return chosen.to_numpy(np.float64, na_value=np.nan)


def _index_columns(schema: Any) -> list[Any]:
    metadata = schema.pandas_metadata
    index = metadata.get("index_columns") if isinstance(metadata, dict) else None
    return index if isinstance(index, list) else []


def _texts(array: Any) -> list[str]:
    if hasattr(array, "dictionary"):
        words = _texts(array.dictionary)
        return ["" if at is None else words[at] for at in array.indices.to_pylist()]
    values = array.to_pylist()
    if array.type == "float":
        values = [value and _shortest(value) for value in values]
    return as_texts(values)


def _series_texts(series: Any) -> list[str]:
    values = list(map(_shortest, series)) if series.dtype == np.float32 else series.tolist()
    for row in np.flatnonzero(series.isna()):
        values[row] = ""
    return as_texts(values)


def _shortest(value: float) -> float:
    """A float32 as it was written: 61.3, not 61.29999923706055."""
    return float(str(np.float32(value)))
