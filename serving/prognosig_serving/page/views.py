"""What the page shows, from the same code as the command line and the report. The browser only lays it out."""

from collections.abc import Sequence
from typing import Any

from prognosig_contracts.card import ModelCard
from prognosig_contracts.glossary import metric_rows
from prognosig_contracts.spreadsheet import to_delimited
from prognosig_contracts.tables import Cells, Matrix
from prognosig_contracts.verdict import metric_title, verdict
from prognosig_registry.scoring.composition import composition_table, tumour_column
from prognosig_registry.scoring.scored import Scored
from prognosig_registry.scoring.scorer import Scorer
from prognosig_registry.scoring.tabular import as_delimited
from prognosig_serving.bodies import MAX_BODY_BYTES


def unit_of(card: ModelCard) -> str:
    return "protein" if card.reads_proteins else "cell" if card.method == "celltype" else "sample"


def about(card: ModelCard) -> dict[str, Any]:
    evidence = card.evidence
    primary = evidence.metrics.get(evidence.primary_metric or "")
    return {
        **card.stamp(),
        **evidence.model_dump(include={"scheme", "samples", "events", "group_curves"}),
        **card.model_dump(include={"method", "labels", "stratum"}),
        "unit": unit_of(card),
        "genes": max(len(card.genes), card.input.basis_genes),
        "units": card.input.units,
        "clinical": [*card.covariates, *filter(None, [card.stratum])],
        "headline": primary and f"{metric_title(evidence)} {primary}",
        "verdict": verdict(card),
        "metrics": [
            [{"title": row.title, "meaning": row.meaning, **row.estimate.model_dump()} for row in run]
            for run in metric_rows(evidence)
        ],
        "max_bytes": MAX_BODY_BYTES,
    }


def result(scorer: Scorer, batch: Sequence[Matrix], parts: Sequence[Scored]) -> dict[str, Any]:
    """All of it is of the version that answered, whatever has been promoted since."""
    card, predictions = scorer.card, scorer.response(parts)["predictions"]
    return {
        "model": about(card),
        "predictions": predictions,
        "csv": "".join(as_delimited(scorer, parts)),
        "composition": _composition(card, batch, [one.get("label") for one in predictions])
        if unit_of(card) == "cell"
        else None,
    }


def _composition(card: ModelCard, batch: Sequence[Matrix], calls: Cells) -> dict[str, Any]:
    columns: dict[str, Cells] = {
        name: [cell for matrix in batch for cell in matrix.annotations.get(name) or [None] * len(matrix.samples)]
        for name in dict.fromkeys(name for matrix in batch for name in matrix.annotations)
    }
    by = tumour_column(columns)
    header, rows = composition_table(calls, columns[by] if by else ["all"] * len(calls), card.labels or [])
    # A tumour whose cells were all refused has no shares.
    rows = [[cell if cell == cell else None for cell in row] for row in rows]
    return {"by": by, "header": header, "rows": rows, "csv": to_delimited(header, rows)}
