"""From the learner's output to the fields of an answer."""

from bisect import bisect_left
from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from prognosig_contracts.predictions import Answer, RiskGroup, SurvivalPoint
from prognosig_contracts.tables import Floats, Ints
from prognosig_registry.frozen import LabelHead, RiskHead
from prognosig_registry.scoring.probabilities import EventFree

# It is given the learner's output, the centred clinical terms, and each sample's stratum.
Interpreter: TypeAlias = Callable[[Floats, Floats, Ints | None], list[Answer]]


def interpreter(head: RiskHead | LabelHead) -> Interpreter:
    if isinstance(head, RiskHead):
        return _RiskAnswers(head)
    return lambda output, terms, stratum: [_label(head, probabilities) for probabilities in output.tolist()]


def group_names(cutoffs: int) -> list[RiskGroup]:
    return ["low", "high"] if cutoffs == 1 else ["low", "intermediate", "high"]


class _RiskAnswers:
    def __init__(self, head: RiskHead) -> None:
        self._head, self._percentiles, self._event_free = head, np.array(head.percentiles), EventFree(head)
        self._years = [horizon.years for horizon in head.horizons]
        self._cutoffs, self._groups = head.cutoffs, group_names(len(head.cutoffs))

    def __call__(self, output: Floats, terms: Floats, stratum: Ints | None) -> list[Answer]:
        scores, cutoffs, error = output[:, 0], self._cutoffs, self._head.score_error
        # The stored scores are those at 0.5%, 1.5%, ... 99.5%, so counting them rounds to the nearest percentile.
        percentiles = self._percentiles.searchsorted(scores)
        bounds = iter(self._event_free(scores, terms, stratum).ravel().tolist())
        answers = []
        for score, percentile in zip(scores.tolist(), percentiles.tolist(), strict=True):
            group = self._groups[bisect_left(cutoffs, score)]
            answer: Answer = {"risk_score": score, "risk_percentile": percentile, "risk_group": group}
            if error is not None:
                answer["borderline"] = abs(score - cutoffs[0]) <= error or abs(score - cutoffs[-1]) <= error
            answer["survival"] = [
                {"years": years, "probability": next(bounds), "lower": next(bounds), "upper": next(bounds)}
                for years in self._years
            ]
            if self._head.competing:
                answer["cumulative_incidence"] = [_complement(point) for point in answer["survival"]]
            answers.append(answer)
        return answers


def _complement(point: SurvivalPoint) -> SurvivalPoint:
    return {**point, "probability": 1 - point["probability"], "lower": 1 - point["upper"], "upper": 1 - point["lower"]}


def _label(head: LabelHead, probabilities: list[float]) -> Answer:
    by_label = dict(zip(head.labels, probabilities, strict=True))
    best, *others = sorted(head.labels, key=by_label.__getitem__, reverse=True)
    return {
        "label": best,
        "probabilities": by_label,
        "plausible_labels": [best, *(label for label in others if by_label[label] >= head.plausible_from)],
    }
