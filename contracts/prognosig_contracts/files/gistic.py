"""GISTIC's copy-number calls: its peaks with their genes, or a table of genes by samples from -2 to 2."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ..alignment import dense
from ..errors import InputError, some
from ..tables import Floats
from .cells import MISSING
from .columns import first_named, is_named
from .expression import read_expression
from .formats import open_data
from .grid import Grid
from .mutations import Alterations
from .sources import Source, files_in, is_folder, path_of

_REGION = re.compile(r"chr\w+:\d+-\d+")
_WANTED = "Give all_thresholded.by_genes.txt, or all_lesions with its amp_genes and del_genes files."


def read_gistic(sources: Sequence[Source], *, shallow: bool = False) -> Alterations:
    """Amplifications and deep deletions count (2 and -2); with `shallow`, so do gains and losses (1 and -1)."""
    peak_genes: dict[str, list[str]] = {}
    tables = []
    for source in _with_companions(sources):
        with open_data(source, "gistic|cna|lesion|genes") as grid:
            if not isinstance(grid, Grid):
                raise InputError(f"{grid.name} is not from GISTIC. {_WANTED}")
            if is_named(grid.header[0], "cytoband"):
                peak_genes |= _genes_of_peaks(grid)
            else:
                tables.append((source, _lesions(grid) if is_named(grid.header[0], "uniquename") else None, grid.name))
    if len(tables) != 1:
        found = some(name for _, _, name in tables) or "none"
        raise InputError(f"GISTIC's calls must be one table of samples, but found: {found}. {_WANTED}")
    [(source, lesions, name)] = tables
    if lesions:
        samples, regions, calls = lesions
        if absent := [region for region in regions if region not in peak_genes]:
            raise InputError(f"No file lists the genes of the peaks at {some(absent, 2)} in {name}. {_WANTED}")
        genes = [peak_genes[region] for region in regions]
    else:
        matrix = read_expression(source, genes_in="rows")
        samples, genes, calls = list(matrix.samples), [[gene] for gene in matrix.features], dense(matrix.values).T
    if not (np.isin(calls, (-2, -1, 0, 1, 2)) | np.isnan(calls)).all():
        raise InputError(f"{name} has values other than -2, -1, 0, 1 and 2, so they are not calls. {_WANTED}")
    altered: dict[str, list[str]] = {}
    for own, called in zip(genes, np.abs(calls) >= (1 if shallow else 2), strict=True):
        for gene in own if called.any() else ():
            altered.setdefault(gene, []).extend(samples[at] for at in np.flatnonzero(called))
    remarks = ["Copy number is known only for the genes inside GISTIC's peaks."] if lesions else []
    gaps = np.isnan(calls).sum(axis=0)
    tested = gaps < len(calls)
    if missing := gaps[tested].sum():
        remarks.append(f"Copy-number calls that are missing count as unaltered: {missing:,} in all.")
    return Alterations([samples[at] for at in np.flatnonzero(tested)], altered, remarks)


def _with_companions(sources: Sequence[Source]) -> list[Source]:
    """GISTIC's folder, or its all_lesions file alone, stands for the files that are needed."""
    if len(sources) > 1 or (path := path_of(sources[0])) is None:
        return list(sources)
    if is_folder(path):
        found = [[file for file in files_in(path) if part in file.name] for part in ("all_thresholded", "all_lesions")]
        if not (tables := found[0] or found[1]):
            raise InputError(f"{path} holds no GISTIC results. {_WANTED}")
        return _with_companions(tables)
    beside: list[Path] = [path.parent / path.name.replace("all_lesions", f"{kind}_genes") for kind in ("amp", "del")]
    return [path, *(file for file in beside if file != path and file.exists())]


def _lesions(grid: Grid) -> tuple[list[str], list[str], Floats]:
    """The samples, each peak's region, and the calls. The second half of the file repeats the peaks as log ratios."""
    limits, last = first_named(grid.header, ("widepeaklimits",)), first_named(grid.header, ("amplitudethreshold",))
    if limits is None or last is None:
        raise InputError(f"{grid.name} lacks 'Wide Peak Limits' or 'Amplitude Threshold'. Give it as GISTIC wrote it.")
    rows = [row for row, name in enumerate(grid.column(0)) if "cn values" not in name.lower()]
    if not rows:
        raise InputError(f"{grid.name} lists no peaks. Give all_thresholded.by_genes.txt instead.")
    columns = [at for at in range(last + 1, len(grid.header)) if grid.header[at]]
    regions = [_region(cell) for cell in grid.text([limits], rows)[0]]
    return [grid.header[at] for at in columns], regions, grid.numbers(columns, rows)


def _genes_of_peaks(grid: Grid) -> dict[str, list[str]]:
    """One column a peak. A name in brackets is the gene nearest to a peak that holds none."""
    titles, *peaks = grid.text(range(len(grid.header)), range(grid.height))
    region, first = first_named(titles, ("widepeakboundaries",)), first_named(titles, ("genesinwidepeak",))
    if region is None or first is None:
        raise InputError(f"{grid.name} lacks 'wide peak boundaries' or 'genes in wide peak'. {_WANTED}")
    return {
        _region(cells[region]): [gene for gene in cells[first:] if gene.lower() not in MISSING and gene[0] != "["]
        for cells in peaks
    }


def _region(text: str) -> str:
    return found[0] if (found := _REGION.match(text)) else text
