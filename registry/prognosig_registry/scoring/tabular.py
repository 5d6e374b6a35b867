"""A response as flat rows, for files and DataFrames."""

from typing import TYPE_CHECKING

from prognosig_contracts.predictions import Prediction, PredictResponse
from prognosig_registry.frozen import LabelHead, RiskHead

if TYPE_CHECKING:
    from pandas import DataFrame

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


def as_table(response: PredictResponse, head: RiskHead | LabelHead) -> tuple[dict[str, str], list[list[object]]]:
    """The columns with their types, and the rows."""
    model, predictions = response["model"], response["predictions"]
    columns = column_types(head, explained=any("drivers" in one for one in predictions))
    stamp = [model["name"], model["version"], model["endpoint"], model["beats_chance"]]
    stamp += [model["probability_kind"]] if "probability_kind" in model else []
    no_answer: list[object] = [None] * (len(columns) - len(stamp) - 3)
    return columns, [
        [
            one["id"],
            one["status"],
            *(_answer_cells(one) if one["status"] == "ok" else no_answer),
            " ".join(f"{note['code']}: {note['message']}" for note in one["notes"]),
            *stamp,
        ]
        for one in predictions
    ]


def _answer_cells(one: Prediction) -> list[object]:
    cells: list[object]
    if "label" in one:
        cells = [one["label"], *one["probabilities"].values(), "; ".join(one["plausible_labels"])]
    else:
        cells = [one["risk_score"], one["risk_percentile"], one["risk_group"]]
        cells += [one["borderline"]] if "borderline" in one else []
        for point in (*one["survival"], *one.get("cumulative_incidence", ())):
            cells += point["probability"], point["lower"], point["upper"]
    if "drivers" in one:
        cells.append("; ".join(f"{driver['gene']} {driver['contribution']:+.3f}" for driver in one["drivers"]))
    return cells


def as_frame(response: PredictResponse, head: RiskHead | LabelHead) -> "DataFrame":
    import pandas as pd

    types, rows = as_table(response, head)
    frame = pd.DataFrame(rows, columns=list(types))
    # A refused sample has no flag, which a plain bool cannot hold.
    kinds = {column: "float" for column, kind in types.items() if kind == "double"} | {"borderline": "boolean"}
    return frame.astype({column: kind for column, kind in kinds.items() if column in types})
