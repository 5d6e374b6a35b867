"""The answers for one chunk of samples."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from prognosig_contracts.predictions import Driver, Prediction
from prognosig_registry.scoring.heads import Calls, Risks
from prognosig_registry.scoring.notes import Ledger


@dataclass(frozen=True, slots=True)
class Scored:
    """The rows of `answers` that the ledger refuses mean nothing, and neither form shows them."""

    ids: Sequence[str]
    answers: Risks | Calls
    drivers: list[list[Driver]] | None
    ledger: Ledger

    def predictions(self) -> list[Prediction]:
        predictions: list[Any] = [{"id": sample, "status": "ok"} for sample in self.ids]
        fields = self.answers.fields()
        if self.drivers is not None:
            fields["drivers"] = self.drivers
        fields["notes"] = [self.ledger.remarks.get(row) or [] for row in range(len(self.ids))]
        for name, values in fields.items():
            for prediction, value in zip(predictions, values, strict=True):
                prediction[name] = value
        for row, note in self.ledger.refusals.items():
            predictions[row] = {"id": self.ids[row], "status": "refused", "notes": [note]}
        return predictions

    def columns(self) -> list[Any]:
        """From `id` to `notes`. Each is an array, or a list in which None is a missing value."""
        answers, refusals = self.answers.columns(), self.ledger.refusals
        if self.drivers is not None:
            answers.append(["; ".join(map(_as_text, own)) for own in self.drivers])
        status, notes = ["ok"] * len(self.ids), [""] * len(self.ids)
        for row, own in (self.ledger.remarks | {row: [note] for row, note in refusals.items()}).items():
            notes[row] = " ".join(f"{note['code']}: {note['message']}" for note in own)
        if refusals:
            answers = [list(column) if isinstance(column, list) else column.tolist() for column in answers]
        for row in refusals:
            status[row] = "refused"
            for column in answers:
                column[row] = None
        return [list(self.ids), status, *answers, notes]


def _as_text(driver: Driver) -> str:
    return f"{driver['gene']} {driver['contribution']:+.3f}"
