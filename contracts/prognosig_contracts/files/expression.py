"""Expression data from any source, as samples by features."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np

from ..errors import InputError, some
from ..genes import ambiguous_names, find_features
from ..proteins import SEQUENCE
from ..tables import Matrix
from .cells import tidy
from .columns import MEASURE, is_named
from .formats import open_data
from .grid import Grid
from .layout import find_layout
from .limits import FILE_LIMITS
from .orientation import Clues, Orientation
from .probes import read_probes
from .proteins import read_proteins
from .single_cell import Assay, is_mtx
from .sources import Source, Upload, files_in, is_folder, path_of

PART_CELLS = 2048
_FILE_ENDINGS = re.compile(
    r"(?i)([._](gz|txt|tsv|csv|tab|out|xlsx?|parquet|counts?|htseq|rna_seq|(augmented_)?star_gene"
    r"|ReadsPerGene|FPKM(-UQ)?))+$"
)
_NOT_SAMPLES = re.compile(r"(?i)manifest|readme|annotations\.txt|.*sample_sheet|.*\.(json|log|md|parcel)$")


def read_expression(
    source: Source,
    *,
    wanted: Sequence[str] | None = None,
    annotations: Collection[str] = (),
    known_samples: Collection[str] = (),
    genes_in: Orientation | None = None,
    probes: Source | None = None,
) -> Matrix:
    """Reads samples by features, or raises InputError.

    Only features that are, or ambiguously may be, one of `wanted` are converted and kept. Columns named in
    `annotations` are returned as text. `wanted` and `known_samples` help to tell which way round a table is.
    If `annotations` asks for `SEQUENCE`, the source must hold proteins instead.
    """
    [matrix] = _read(source, _clues(wanted, annotations, known_samples, genes_in, probes), None)
    return matrix


def read_in_parts(
    source: Source,
    *,
    wanted: Sequence[str],
    annotations: Collection[str],
    genes_in: Orientation | None,
    probes: Source | None,
) -> Iterator[Matrix]:
    """The same, but a matrix that is stored cell by cell comes a few thousand cells at a time."""
    return _read(source, _clues(wanted, annotations, (), genes_in, probes), PART_CELLS)


def _clues(
    wanted: Sequence[str] | None,
    annotations: Collection[str],
    known: Collection[str],
    genes_in: Orientation | None,
    probes: Source | None,
) -> Clues:
    if genes_in not in ("rows", "columns", None):
        raise InputError(f"--genes-in must be rows or columns, not '{genes_in}'.")
    return Clues(wanted, annotations, known, genes_in, {} if probes is None else read_probes(probes))


def _read(source: Source, clues: Clues, most: int | None) -> Iterator[Matrix]:
    parts: Iterable[Matrix]
    if SEQUENCE in clues.annotations:
        parts = [read_proteins(source)]
    else:
        parts = (
            [_read_folder(folder, clues)] if (folder := folder_of_samples(source)) else _read_one(source, clues, most)
        )
    for matrix in parts:
        if clues.wanted is None and not matrix.features:
            raise InputError(f"{matrix.source} has no named genes with values. Check that it is expression data.")
        _check_ids(matrix.source, matrix.samples)
        _check_values(matrix)
        yield matrix


def folder_of_samples(source: Source) -> Path | None:
    path = path_of(source)
    return path if path and is_folder(path) and not is_mtx(path) else None


def _read_one(source: Source, clues: Clues, most: int | None = None) -> Iterator[Matrix]:
    file_name = source.name if isinstance(source, Upload) else (path_of(source) or Path()).name
    with open_data(source, "expr|count|matrix|tpm|fpkm|rna") as data:
        yield from [_read_grid(data, file_name, clues)] if isinstance(data, Grid) else _read_assay(data, clues, most)


def _choose(source: str, names: Sequence[str], among: list[int], clues: Clues) -> tuple[list[int], list[str]]:
    """The positions to keep, and their features."""
    if clues.probes and clues.probes.keys().isdisjoint(names):
        raise InputError(
            f"The probe table lists none of the features of {source}, such as "
            f"{some(names[at] for at in among[:3])}. Give --probes the table of this platform."
        )
    features = [clues.probes.get(names[at], names[at]) for at in among]
    if clues.wanted is None:
        return among, features
    found = find_features(clues.wanted, features)
    kept = {at for positions in found for at in positions}
    # Kept so that a refusal can say why these did not count.
    if not all(found) and (doubtful := ambiguous_names(clues.wanted, features)):
        kept.update(at for at, feature in enumerate(features) if feature in doubtful)
    return [among[at] for at in sorted(kept)], [features[at] for at in sorted(kept)]


def _read_assay(assay: Assay, clues: Clues, most: int | None) -> Iterator[Matrix]:
    keep, features = _choose(assay.name, assay.features, assay.genes, clues)
    annotations, count = {}, len(assay.samples)
    if obs := assay.obs:
        asked = {name.casefold(): name for name in clues.annotations}
        # Parts go straight to the scorer, which reads no other column.
        named = [
            (at, name) for at, name in enumerate(obs.header) if name and not (most and name.casefold() not in asked)
        ]
        respelled = {key: name for key, name in asked.items() if name not in obs.header}
        annotations = {respelled.get(name.casefold(), name): tidy(obs.column(at)) for at, name in named}
    step = most if most and assay.by_cell and count > most else max(count, 1)
    if step < count:
        _check_ids(assay.name, assay.samples)
    for start in range(0, max(count, 1), step):
        rows = slice(start, start + step) if step < count else slice(None)
        own = {name: cells[rows] for name, cells in annotations.items()}
        yield Matrix(assay.samples[rows], features, assay.load(keep, rows), own, assay.name)


def _read_grid(grid: Grid, file_name: str, clues: Clues) -> Matrix:
    layout = find_layout(grid, clues)
    samples, positions, noted = layout.samples, layout.sample_positions, list(layout.annotations)
    if not samples or (len(grid.header) == 1 and not layout.genes):
        raise InputError(
            f"{grid.name} has no columns of values. Check that it is an expression table, "
            "with commas, semicolons or tabs between the cells."
        )
    if len(set(layout.annotations.values())) < len(noted):
        raise InputError(f"{grid.name} repeats one of {some(layout.annotations.values())}. Keep one of each.")
    keep, features = _choose(grid.name, layout.names, layout.genes, clues)
    grid.limits.check(grid.name, values=len(keep) * len(samples))
    if layout.genes_in == "rows":
        values = grid.numbers(positions, keep).T
        notes = [[cells[0] for cells in grid.text(positions, [row])] for row in noted]
        if len(samples) == 1 and is_named(samples[0], *MEASURE):
            samples = [_FILE_ENDINGS.sub("", file_name) if file_name else "1"]
    else:
        values, notes = grid.numbers(keep, positions), grid.text(noted, positions)
    annotations = {layout.annotations[at]: tidy(cells, grid.mark) for at, cells in zip(noted, notes, strict=True)}
    return Matrix(samples, features, values, annotations, grid.name)


def _read_folder(folder: Path, clues: Clues) -> Matrix:
    """One sample a file, all from one pipeline."""
    paths = [path for path in files_in(folder) if not _NOT_SAMPLES.match(path.name)]
    if not paths:
        raise InputError(f"{folder} holds no expression files. Give a file, or a folder of one-sample files.")
    [first] = _read_one(paths[0], clues)
    FILE_LIMITS.check(str(folder), values=len(paths) * len(first.features))
    values = np.empty((len(paths), len(first.features)))
    samples: list[str] = []
    for row, path in enumerate(paths):
        [one] = _read_one(path, clues) if row else [first]
        if len(one.samples) != 1 or not isinstance(one.values, np.ndarray):
            raise InputError(f"{path} is not a one-sample table. Give that file itself, or move it away.")
        if one.features == first.features:
            values[row] = one.values[0]
        elif sorted(one.features) == sorted(first.features):
            target, source = (np.argsort(matrix.features, kind="stable") for matrix in (first, one))
            values[row, target] = one.values[0, source]
        else:
            raise InputError(f"{path} and {paths[0]} list different genes. Use files from one pipeline.")
        samples += one.samples
    if len(paths) > 1 and len({path.name for path in paths}) == 1:
        samples = [path.parent.name for path in paths]
    return Matrix(samples, first.features, values, source=str(folder))


def _check_ids(source: str, samples: Sequence[str]) -> None:
    distinct = set(samples)
    if not samples:
        raise InputError(f"{source} has no samples. Check that it was saved whole.")
    if "" in distinct:
        raise InputError(f"{source}: sample {samples.index('') + 1:,} has no id. Give it one.")
    if len(distinct) < len(samples):
        repeated = [sample for sample, count in Counter(samples).items() if count > 1]
        raise InputError(f"{source} has repeated sample ids: {some(repeated)}. Give each its own.")


def _check_values(matrix: Matrix) -> None:
    values = matrix.values
    if values.shape != (len(matrix.samples), len(matrix.features)):
        raise InputError(f"{matrix.source} is damaged: its values do not fit its labels. Export it again.")
    dense = isinstance(values, np.ndarray)
    if not dense:
        values.sum_duplicates()
    if np.isinf(values if dense else values.data).any():
        rows, columns = (abs(values) == np.inf).nonzero()
        raise InputError(
            f"{matrix.source}: {matrix.features[columns[0]]} is infinite in sample "
            f"{matrix.samples[rows[0]]}. If that is the logarithm of 0, take log2(x + 1) instead."
        )
