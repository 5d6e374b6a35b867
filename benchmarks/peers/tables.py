"""What the peers read, and what they return."""

from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd


class Answer(NamedTuple):
    table: pd.DataFrame
    draw: Callable[[Any], object] | None = None
    metrics: Mapping[str, float] = {}


def read_expression(path: str, genes: Iterable[str] | None = None) -> pd.DataFrame:
    return pd.read_parquet(path, columns=None if genes is None else ["sample", *genes]).set_index("sample")


def read_cohort(expression: str, clinical: str, genes: Iterable[str] | None = None) -> tuple[pd.DataFrame, ...]:
    values = read_expression(expression, genes)
    return values, pd.read_csv(clinical, index_col="sample").loc[values.index]


def read_list(path: str) -> list[str]:
    return Path(path).read_text().split()


def read_sets(path: str) -> dict[str, list[str]]:
    return {name: genes for name, _, *genes in (line.split("\t") for line in Path(path).read_text().splitlines())}
