"""Small requests that arrive together are scored in one call, which costs little more than scoring one of them.

None waits for company, and a sample's answer is the same in any batch.
"""

import asyncio
from contextlib import suppress
from dataclasses import dataclass, field

import numpy as np

from prognosig_contracts.predictions import PredictResponse
from prognosig_contracts.tables import Matrix
from prognosig_registry.scoring.scorer import Scorer
from prognosig_serving.visits import Answered


@dataclass(slots=True)
class _Group:
    matrices: list[Matrix] = field(default_factory=list)
    responses: list[tuple[PredictResponse, Answered]] = field(default_factory=list)


class Together:
    def __init__(self) -> None:
        self._open: dict[object, _Group] = {}

    async def respond(self, scorer: Scorer, matrix: Matrix, explain: bool) -> tuple[PredictResponse, Answered]:
        key = scorer, explain, tuple(matrix.features), tuple(matrix.annotations)
        if (group := self._open.get(key)) is None:
            group = self._open[key] = _Group()
        place = len(group.matrices)
        group.matrices.append(matrix)
        try:
            # One turn of the event loop, in which the other requests that are ready join.
            await asyncio.sleep(0)
        finally:
            if place == 0:
                del self._open[key]
        if place == 0 and len(group.matrices) > 1:
            # After a fault each is scored alone, so that it falls only on the request that caused it.
            with suppress(Exception):
                group.responses = _responses(scorer, group.matrices, explain)
        return group.responses[place] if group.responses else _responses(scorer, [matrix], explain)[0]


def _responses(scorer: Scorer, matrices: list[Matrix], explain: bool) -> list[tuple[PredictResponse, Answered]]:
    first = matrices[0]
    joined = Matrix(
        [sample for one in matrices for sample in one.samples],
        first.features,
        np.concatenate([one.values for one in matrices]),
        {name: [cell for one in matrices for cell in one.annotations[name]] for name in first.annotations},
    )
    parts = list(scorer.score([joined], explain=explain))
    predictions, responses, start = scorer.response(parts)["predictions"], list[tuple[PredictResponse, Answered]](), 0
    any_refused = any(part.ledger.refusals for part in parts)
    for matrix in matrices:
        own = predictions[start : (start := start + len(matrix.samples))]
        refused = sum(one["status"] == "refused" for one in own) if any_refused else 0
        record = Answered(scorer.card, len(own), refused, () if responses else parts)
        responses.append(({"model": scorer.stamp, "predictions": own}, record))
    return responses
