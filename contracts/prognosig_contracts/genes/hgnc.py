"""Indexes of the shipped HGNC table, each built on first use. Symbols are keyed in upper case."""

from functools import cache
from pathlib import Path
from typing import Any, Literal, get_args

Column = Literal["previous_symbols", "aliases", "entrez_id", "ensembl_id"]


@cache
def _table() -> Any:
    import pyarrow as pa
    from pyarrow import csv

    columns = ["symbol", "biotype", *get_args(Column)]
    options = csv.ConvertOptions(include_columns=columns, column_types=dict.fromkeys(columns, pa.string()))
    return csv.read_csv(Path(__file__).with_name("hgnc.csv.gz"), convert_options=options)


@cache
def approved() -> dict[str, str]:
    return {symbol.upper(): symbol for symbol in _table()["symbol"].to_pylist()}


@cache
def biotypes() -> dict[str, str]:
    """By approved symbol: protein_coding, lncRNA, miRNA, other_ncRNA, pseudogene or other."""
    return dict(zip(approved().values(), _table()["biotype"].to_pylist(), strict=True))


@cache
def index(column: Column) -> dict[str, str]:
    """Name to approved symbols. Several are joined with `|`, which builds faster than a list each."""
    symbols: dict[str, str] = {}
    for names, symbol in zip(_table()[column].to_pylist(), approved().values(), strict=True):
        if names:
            for name in names.upper().split("|"):
                symbols[name] = f"{symbols[name]}|{symbol}" if name in symbols else symbol
    return symbols


def look_up(column: Column, *names: str) -> list[str]:
    """Every gene that goes by one of the names."""
    symbols = index(column)
    return sorted({symbol for name in names if name in symbols for symbol in symbols[name].split("|")})
