"""Clinical and gene tables, as text. What a status, stage or grade means is left to the caller."""

import re
from collections.abc import Collection
from functools import cache
from itertools import compress

from ..errors import InputError
from ..tables import Table
from .cells import MISSING, is_number, tidy
from .columns import ANY_ID, GENE_ID, SAMPLE_ID, SYMBOL, count_known, first_named, is_named
from .delimited import TextGrid
from .formats import open_data
from .grid import Grid
from .sources import Source

_ROW_NUMBERS = "|x|index|unnamed0|row(names?|numbers?)?"
_ENDS_AS_ID = re.compile(r"(?i)(^|[\W_])(id|no|nr|number|code)\.?$|(?-i:[a-z]I[Dd])$")


def read_clinical(source: Source, *, known_samples: Collection[str] = ()) -> Table:
    return ClinicalFile(source).table(known_samples)


class ClinicalFile:
    """Its ids are the column that best matches the `known_samples`, else a conventional one, else the first."""

    def __init__(self, source: Source) -> None:
        self._grid, self._header, self._columns = _read(source, "clin|pheno|patient|sample|meta")

    def ids(self) -> list[str]:
        """As far as can be told before the expression is read."""
        return self._columns[self._identified(())[0]]

    def table(self, known_samples: Collection[str]) -> Table:
        id_at, identified = self._identified(known_samples)
        columns = [list(compress(cells, identified)) for cells in self._columns]
        return _table(self._grid, list(self._header), columns, id_at)

    def _identified(self, known_samples: Collection[str]) -> tuple[int, list[bool]]:
        id_at = _id_column(self._grid.name, self._header, self._columns, known_samples)
        identified = [id.lower() not in MISSING for id in self._columns[id_at]]
        # Beside expression data, a row without an id is a patient who was not profiled.
        if not (any if known_samples else all)(identified):
            raise InputError(
                f"{self._grid.name}: row {identified.index(False) + 1:,} below the header has no id in column "
                f"'{self._header[id_at][:80]}'. Fill it in, or remove the row."
            )
        return id_at, identified


def read_gene_table(source: Source) -> Table:
    """Ids are the column of genes, wherever it stands. They may repeat, and a missing one is empty."""
    grid, header, columns = _read(source, "gene")
    id_at = first_named(header, SYMBOL + GENE_ID) or 0
    columns[id_at] = ["" if gene.lower() in MISSING else gene for gene in columns[id_at]]
    return _table(grid, header, columns, id_at)


def _read(source: Source, sheet: str) -> tuple[Grid, list[str], list[list[str]]]:
    with open_data(source, sheet) as data:
        grid = data if isinstance(data, Grid) else data.obs
        if grid is None:
            raise InputError(f"{data.name} holds no clinical data. Give a table with one row a sample.")
        header, columns = _characteristics(grid) or _columns(grid)
    if not columns or not columns[0]:
        raise InputError(f"{grid.name} has a header but no rows. Check that it was saved whole.")
    return grid, header, columns


def _table(grid: Grid, header: list[str], columns: list[list[str]], id_at: int) -> Table:
    if grid.row_labels is not None and id_at < len(header) - 1:
        del header[-1], columns[-1]
    ids = columns[id_at]
    named: dict[str, list[str | None]] = {}
    for at, (name, cells) in enumerate(zip(header, columns, strict=True)):
        tidied = list[str | None](ids) if at == id_at else tidy(cells, grid.mark)
        name = name or ("id" if at == id_at and "id" not in header else f"column {at + 1}")
        if named.setdefault(name, tidied) != tidied:
            raise InputError(f"{grid.name} has two different columns named '{name[:80]}'. Rename one.")
    return Table(ids, named, grid.name)


def _columns(grid: Grid) -> tuple[list[str], list[list[str]]]:
    grid.limits.check(grid.name, cells=grid.height * len(grid.header))
    columns = grid.text(range(len(grid.header)), range(grid.height))
    # The TCGA's own tables have two more header rows, the last of data element numbers.
    skipped = 2 if any(cells[1].startswith("CDE_ID:") for cells in columns if len(cells) > 1) else 0
    kept = [at for at, name in enumerate(grid.header) if name or any(columns[at])]
    header, cells = [grid.header[at] for at in kept], [columns[at][skipped:] for at in kept]
    return (header, cells) if grid.row_labels is None else ([*header, ""], [*cells, grid.row_labels[skipped:]])


def _characteristics(grid: Grid) -> tuple[list[str], list[list[str]]] | None:
    """A GEO series matrix describes its samples above the table, in cells like "grade: 3"."""
    if not isinstance(grid, TextGrid) or grid.header[0] != "ID_REF":
        return None
    samples = grid.header[1:]
    columns = {"geo_accession": samples}
    for label, *cells in grid.preamble():
        for at, cell in enumerate(cells[: len(samples)]):
            if label.startswith("!Sample_characteristics") and ":" in cell:
                name, _, cell = cell.partition(":")
            elif label in ("!Sample_title", "!Sample_source_name_ch1"):
                name = label.removeprefix("!Sample_")
            else:
                continue
            columns.setdefault(name.strip(), [""] * len(samples))[at] = cell.strip()
    return list(columns), list(columns.values())


def _id_column(name: str, header: list[str], columns: list[list[str]], known_samples: Collection[str]) -> int:
    """Ages, grades and row numbers match numeric ids by chance, so numbers count as ids only by name or place."""
    numeric = [all(is_number(cell) or cell.lower() in MISSING for cell in set(cells)) for cells in columns]
    row_numbers = [at for at, title in enumerate(header) if numeric[at] and is_named(title, _ROW_NUMBERS)]
    others = [at for at in range(len(header)) if at not in row_numbers]
    named = [at for at in others if is_named(header[at], *SAMPLE_ID, *ANY_ID) or _ENDS_AS_ID.search(header[at])]
    first = [at for at in others[:1] if not numeric[at] or len(set(columns[at])) == len(columns[at])]
    conventional = first_named(
        [title if at in others else "" for at, title in enumerate(header)], (*SAMPLE_ID, *ANY_ID)
    )
    is_index = others[:1] == [0] and not header[0]
    usual = [0] if is_index else [conventional] if conventional is not None else [*first, *named, *row_numbers]

    @cache
    def matches(at: int) -> tuple[tuple[int, int], bool]:
        return count_known(columns[at], known_samples), at in usual[:1]

    def nested(at: int) -> bool:
        """Row numbers that only partly overlap the samples' are most likely counted from another start."""
        return set(columns[at]) <= set(known_samples) or set(columns[at]) >= set(known_samples)

    unnamed = [] if conventional is not None else [*filter(nested, row_numbers), *first]
    for candidates in ([at for at in others if at in named or not numeric[at]], *([at] for at in unnamed)):
        if candidates and matches(best := max(candidates, key=matches))[0][0]:
            return best
    if not usual or (known_samples and usual[0] in row_numbers):
        raise InputError(f"{name} has no column of sample ids. Add one called 'sample', with the expression's ids.")
    return usual[0]
