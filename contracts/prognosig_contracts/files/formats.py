"""Opens a source as a grid, by what it holds rather than what it is called."""

import csv
from collections.abc import Iterator
from contextlib import contextmanager

from ..errors import InputError
from .delimited import TextGrid
from .dialect import DELIMITERS
from .fasta import is_fasta
from .grid import Grid
from .limits import UPLOAD_LIMITS
from .single_cell import Assay, cells_in_hdf5, cells_in_memory, cells_in_mtx, is_mtx
from .sources import Source, damaged, is_anndata, is_frame, open_source, path_of
from .typed import ArrowGrid, FrameGrid
from .workbook import sheet_as_text


@contextmanager
def open_data(source: Source, sheet_hint: str, delimiters: str = DELIMITERS) -> Iterator[Grid | Assay]:
    if is_frame(source):
        yield FrameGrid(source)
    elif is_anndata(source):
        yield cells_in_memory(source)
    elif (path := path_of(source)) and is_mtx(path):
        yield cells_in_mtx(path)
    else:
        with open_source(source) as opened, damaged(opened.name, csv.Error):
            if opened.format in ("hdf5", "xls") and opened.limits is UPLOAD_LIMITS:
                # HDF5 can point to other files, and the size of an xls sheet cannot be told beforehand.
                raise InputError("An upload cannot be HDF5 or xls. Send CSV, TSV, Arrow, Parquet or xlsx.")
            if opened.format == "hdf5":
                with cells_in_hdf5(opened) as cells:
                    yield cells
            elif opened.format in ("parquet", "arrow"):
                yield ArrowGrid(opened)
            elif opened.format in ("xlsx", "xls"):
                yield TextGrid(sheet_as_text(opened, sheet_hint), "\t")
            elif is_fasta(opened):
                raise InputError(
                    f"{opened.name} holds sequences (FASTA), which only a `secretome` model reads. Give a table here."
                )
            else:
                yield TextGrid(opened, delimiters)
