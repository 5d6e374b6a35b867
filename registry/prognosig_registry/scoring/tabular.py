"""Answers as a flat table: a DataFrame, Arrow, or delimited text."""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import chain
from typing import TYPE_CHECKING, Any

import numpy as np
import orjson

from prognosig_contracts.spreadsheet import delimited_rows, kept_as_text, to_delimited
from prognosig_registry.frozen import LabelHead, RiskHead
from prognosig_registry.scoring.scored import Scored
from prognosig_registry.scoring.scorer import Scorer

if TYPE_CHECKING:
    from pandas import DataFrame
    from pyarrow import RecordBatch

_BOUNDS = ("", "_lower", "_upper")


def column_types(head: RiskHead | LabelHead, *, explained: bool = False) -> dict[str, str]:
    """The columns in order, each with its MLflow type."""
    stamp = {"model": "string", "version": "long", "endpoint": "string", "beats_chance": "boolean"}
    if isinstance(head, RiskHead):
        curves = ["survival", "incidence"] if head.competing else ["survival"]
        points = [f"{curve}_{one.years:g}y{bound}" for curve in curves for one in head.horizons for bound in _BOUNDS]
        answer = {"risk_score": "double", "risk_percentile": "double", "risk_group": "string"}
        answer |= {} if head.score_error is None else {"borderline": "boolean"}
        answer |= dict.fromkeys(points, "double")
        stamp["probability_kind"] = "string"
    else:
        answer = {"label": "string"} | {f"probability_{label}": "double" for label in head.labels}
        answer["plausible_labels"] = "string"
    answer |= {"drivers": "string"} if explained else {}
    return {"id": "string", "status": "string", **answer, "notes": "string", **stamp}


def _stamp(scorer: Scorer) -> tuple[object, ...]:
    model = scorer.stamp
    kind = [model["probability_kind"]] if "probability_kind" in model else []
    return model["name"], model["version"], model["endpoint"], model["beats_chance"], *kind


def _types(scorer: Scorer, part: Scored) -> dict[str, str]:
    return column_types(scorer.bundle.scoring.head, explained=part.drivers is not None)


def _table(scorer: Scorer, part: Scored) -> tuple[dict[str, str], dict[str, Any]]:
    """The columns' types, and their values."""
    types, stamp = _types(scorer, part), ([value] * len(part.ids) for value in _stamp(scorer))
    return types, dict(zip(types, [*part.columns(), *stamp], strict=True))


def as_frame(scorer: Scorer, parts: Iterable[Scored]) -> DataFrame:
    import pandas as pd

    tables = [_table(scorer, part) for part in parts]
    columns: dict[str, Any] = {}
    for name, kind in tables[0][0].items():
        own = [table[name] for _, table in tables]
        if kind == "double":
            columns[name] = np.concatenate([np.asarray(values, dtype=float) for values in own])
        else:
            cells = list(chain.from_iterable(own))
            # A refused sample has no flag, which a plain bool cannot hold.
            columns[name] = pd.array(cells, "boolean") if name == "borderline" else cells
    return pd.DataFrame(columns, copy=False)


def as_arrow(scorer: Scorer, part: Scored) -> RecordBatch:
    import pyarrow as pa

    schema, kinds, stamp = _arrow_frame(tuple(_types(scorer, part).items()), _stamp(scorer), len(part.ids))
    arrays = [pa.array(values, kind) for values, kind in zip(part.columns(), kinds, strict=False)]
    return pa.RecordBatch.from_arrays(arrays + stamp, schema=schema)


@lru_cache(maxsize=16)
def _arrow_frame(types: tuple[tuple[str, str], ...], stamp: tuple[object, ...], rows: int) -> tuple[Any, Any, Any]:
    """The schema, its types, and the model's own columns."""
    import pyarrow as pa

    schema = pa.schema([(name, {"long": "int64", "boolean": "bool"}.get(kind, kind)) for name, kind in types])
    last = zip(stamp, schema.types[-len(stamp) :], strict=True)
    return schema, schema.types, [pa.repeat(pa.scalar(value, kind), rows) for value, kind in last]


def as_delimited(scorer: Scorer, parts: Iterable[Scored], delimiter: str = ",") -> Iterator[str]:
    """The header, then each part's rows."""
    for number, part in enumerate(parts):
        types, table = _table(scorer, part)
        if not number:
            yield to_delimited(list(types), [], delimiter)
        columns = [_numerals(values) if types[name] == "double" else _texts(values) for name, values in table.items()]
        yield delimited_rows(zip(*columns, strict=True), delimiter)


def _numerals(values: Any) -> list[str]:
    """Ten times as fast as `repr`, and as exact."""
    values = values if isinstance(values, list) else np.ascontiguousarray(values)
    return orjson.dumps(values, option=orjson.OPT_SERIALIZE_NUMPY)[1:-1].replace(b"null", b"").decode().split(",")


def _texts(values: Any) -> list[object]:
    safe = {cell: kept_as_text(cell) for cell in set(values)}
    return [safe[cell] for cell in values]
