"""The record of who made a version the champion, when, why, and on what evidence."""

from datetime import datetime
from typing import Literal

from pydantic import BaseModel

from prognosig_contracts.evidence import Estimate


class SharedResult(BaseModel):
    """One cohort on which both versions were measured."""

    cohort: str
    metric: str
    challenger: Estimate
    champion: Estimate

    @property
    def clearly_worse(self) -> bool:
        return self.challenger.value < self.champion.lower

    def __str__(self) -> str:
        return f"{self.cohort}: {self.metric} {self.challenger} against the champion's {self.champion}"


class Promotion(BaseModel):
    """`version` became the champion in place of `replaced`."""

    action: Literal["promote", "rollback"]
    name: str
    version: int
    replaced: int | None
    by: str
    at: datetime
    reason: str | None
    forced: bool = False
    was_challenger: bool = False
    compared: list[SharedResult] = []
