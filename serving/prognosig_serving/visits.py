"""What is noted about a request while it is answered, and how much one worker takes on at once."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from prognosig_contracts.card import ModelCard
from prognosig_registry.scoring.scored import Scored
from prognosig_serving.problems import HttpError

MAX_REQUESTS, MAX_HELD_BYTES = 512, 256 << 20


class Answered(NamedTuple):
    """What one model did for a request. Of requests that were scored together, the first holds all the `parts`."""

    card: ModelCard
    samples: int
    refused: int
    parts: Sequence[Scored]


def answered(card: ModelCard, parts: Sequence[Scored]) -> Answered:
    return Answered(card, sum(len(one.ids) for one in parts), sum(len(one.ledger.refusals) for one in parts), parts)


@dataclass(slots=True)
class Visit:
    """`route` is a template and `cause` a problem's code, so neither holds anything that the client wrote."""

    time: float
    seconds: float = 0
    route: str = "other"
    status: int = 0
    cause: str | None = None
    key: str | None = None
    digest: str | None = None
    size: int = 0
    reserved: int = 0
    answers: Sequence[Answered] = ()


class Capacity:
    """Used only on the event loop, so it needs no lock."""

    def __init__(self) -> None:
        self.requests = self.bytes = 0

    def reserve(self, visit: Visit, size: int) -> None:
        """Raises what is set aside for the visit's body to `size`."""
        if (more := size - visit.reserved) > 0:
            if self.bytes + more > MAX_HELD_BYTES:
                raise busy(f"uploads of {MAX_HELD_BYTES >> 20} MiB")
            self.bytes, visit.reserved = self.bytes + more, size


def busy(limit: str) -> HttpError:
    message = f"The service is at its limit of {limit} at once. Try again in a second, and send fewer at a time."
    return HttpError(429, "busy", message, {"Retry-After": "1"})
