"""What an analysis returns, and how it is written."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import pandas as pd
from matplotlib.figure import Figure

from prognosig_contracts.errors import InputError
from prognosig_contracts.files.sources import path_of
from prognosig_contracts.spreadsheet import to_delimited
from prognosig_registry.scoring.output import write_whole
from prognosig_training.assembly.gene_list import GeneList
from prognosig_training.figures.style import as_png


@dataclass(frozen=True, repr=False)
class Result:
    """The first of `tables` is the main one. Their indexes are not written, so everything is in columns.

    Tables that name samples or hold their values go in `per_sample`, which is returned and saved but never logged.
    So is `per_sample_figures`. `selected` is what the result stands for when it is given as `genes`.
    """

    tables: Mapping[str, pd.DataFrame]
    figures: Mapping[str, Figure]
    summary: Mapping[str, float]
    remarks: Sequence[str] = ()
    per_sample: Mapping[str, pd.DataFrame] = field(default_factory=dict)
    per_sample_figures: Mapping[str, Figure] = field(default_factory=dict)
    selected: GeneList | None = None
    name: str = ""
    run_id: str | None = None

    def __repr__(self) -> str:
        return f"<Result {self.name}: tables {[*self.tables, *self.per_sample]}, figures {[*self.figures]}>"

    def __getitem__(self, table: str) -> pd.DataFrame:
        return {**self.tables, **self.per_sample}[table]

    @property
    def table(self) -> pd.DataFrame:
        return next(iter({**self.tables, **self.per_sample}.values()))

    @cached_property
    def files(self) -> dict[str, bytes]:
        """What is logged."""
        files = _as_csv(self.tables) | _as_pngs(self.figures)
        return files | ({"selected.txt": self.selected.as_text().encode()} if self.selected else {})

    def logged_as(self, run_id: str) -> Self:
        return replace(self, run_id=run_id)

    def save(self, folder: str | Path, *, inputs: Iterable[Any] = ()) -> list[Path]:
        """Writes each table and figure as `NAME-TABLE.csv` or `NAME-FIGURE.png`, but never over one of `inputs`."""
        folder = Path(folder).expanduser()
        unlogged = _as_csv(self.per_sample) | _as_pngs(self.per_sample_figures)
        files = {folder / f"{self.name}-{name}": one for name, one in (self.files | unlogged).items()}
        read = {path.resolve() for source in inputs if (path := path_of(source))}
        for path in files:
            if path.resolve() in read:
                raise InputError(f"{path} is one of the input files. Choose another folder, or another --name.")
        try:
            folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(f"Cannot make the folder {folder}: {error.strerror}. Choose another place.") from None
        for path, content in files.items():
            write_whole(path, content)
        return list(files)

    def as_json(self) -> dict[str, Any]:
        tables = {**self.tables, **self.per_sample}
        return {
            "name": self.name,
            "run_id": self.run_id,
            "summary": dict(self.summary),
            "remarks": list(self.remarks),
            "tables": {
                name: [dict(zip(map(str, table.columns), row, strict=True)) for row in rows_of(table)]
                for name, table in tables.items()
            },
        }


def rows_of(table: pd.DataFrame) -> list[list[Any]]:
    """Plain Python values, with None where one is missing."""
    return table.astype(object).where(table.notna(), None).to_numpy().tolist()


def _as_pngs(figures: Mapping[str, Figure]) -> dict[str, bytes]:
    return {f"{name}.png": as_png(figure) for name, figure in figures.items()}


def _as_csv(tables: Mapping[str, pd.DataFrame]) -> dict[str, bytes]:
    return {f"{name}.csv": to_delimited(list(one.columns), rows_of(one)).encode() for name, one in tables.items()}
