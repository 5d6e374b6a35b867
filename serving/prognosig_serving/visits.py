"""What is noted about a request while it is answered, and how much one worker takes on at once."""

from collections.abc import Sequence
from dataclasses import dataclass

from prognosig_contracts.card import ModelCard
from prognosig_contracts.predictions import PredictResponse
from prognosig_serving.problems import HttpError

MAX_REQUESTS, MAX_HELD_BYTES = 512, 256 << 20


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
    answers: Sequence[tuple[ModelCard, PredictResponse]] = ()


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
