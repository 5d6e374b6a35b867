"""From the learner's output to the answers, which stay arrays until someone asks for them by sample."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from prognosig_contracts.predictions import UNKNOWN, RiskGroup, SurvivalPoint
from prognosig_contracts.tables import Flags, Floats, Ints
from prognosig_registry.frozen import LabelHead, RiskHead
from prognosig_registry.scoring.probabilities import EventFree


def group_names(cutoffs: int) -> list[RiskGroup]:
    return ["low", "high"] if cutoffs == 1 else ["low", "intermediate", "high"]


@dataclass(frozen=True, slots=True)
class Risks:
    """Each curve is by horizon, bound and sample; its bounds are the estimate, the lower and the upper."""

    scores: Floats
    percentiles: Ints
    groups: list[RiskGroup]
    borderline: Flags | None
    years: Sequence[float]
    curves: dict[str, Floats]

    def fields(self) -> dict[str, Sequence[Any]]:
        """Those of a `Prediction`, each with a value for every sample."""
        fields: dict[str, Sequence[Any]] = {
            "risk_score": self.scores.tolist(),
            "risk_percentile": self.percentiles.tolist(),
            "risk_group": self.groups,
        }
        if self.borderline is not None:
            fields["borderline"] = self.borderline.tolist()
        return fields | {name: self._points(curve) for name, curve in self.curves.items()}

    def _points(self, curve: Floats) -> list[list[SurvivalPoint]]:
        by_horizon: list[list[SurvivalPoint]] = [
            [
                {"years": years, "probability": probability, "lower": lower, "upper": upper}
                for probability, lower, upper in zip(*bounds, strict=True)
            ]
            for years, bounds in zip(self.years, curve.tolist(), strict=True)
        ]
        return list(map(list, zip(*by_horizon, strict=True))) or [[] for _ in self.scores]

    def columns(self) -> list[Any]:
        """The same as flat columns, in the order of `column_types`."""
        flag = [] if self.borderline is None else [self.borderline]
        points = [bound for curve in self.curves.values() for horizon in curve for bound in horizon]
        return [self.scores, self.percentiles, self.groups, *flag, *points]


@dataclass(frozen=True, slots=True)
class Calls:
    classes: Sequence[str]
    labels: list[str]
    probabilities: Floats
    plausible: list[list[str]]

    def fields(self) -> dict[str, Sequence[Any]]:
        by_class = [dict(zip(self.classes, row, strict=True)) for row in self.probabilities.tolist()]
        return {"label": self.labels, "probabilities": by_class, "plausible_labels": self.plausible}

    def columns(self) -> list[Any]:
        return [self.labels, *self.probabilities.T, list(map("; ".join, self.plausible))]


# It is given the learner's output, the centred clinical terms, each sample's stratum, and the rows of unknown cells.
type Interpreter = Callable[[Floats, Floats, Ints | None, Sequence[int]], Risks | Calls]


def interpreter(head: RiskHead | LabelHead) -> Interpreter:
    if isinstance(head, RiskHead):
        return _RiskReader(head)
    return lambda output, terms, stratum, unknown: _calls(head, output, unknown)


class _RiskReader:
    def __init__(self, head: RiskHead) -> None:
        self._head, self._percentiles, self._event_free = head, np.array(head.percentiles), EventFree(head)
        self._years = [horizon.years for horizon in head.horizons]
        self._cutoffs, self._groups = np.array(head.cutoffs), np.array(group_names(len(head.cutoffs)), dtype=object)

    def __call__(self, output: Floats, terms: Floats, stratum: Ints | None, unknown: Sequence[int]) -> Risks:
        scores, error = output[:, 0], self._head.score_error
        curves = {"survival": self._event_free(scores, terms, stratum)}
        if self._head.competing:
            curves["cumulative_incidence"] = 1 - curves["survival"][:, [0, 2, 1]]
        return Risks(
            scores,
            # The stored scores are those at 0.5%, 1.5%, ... 99.5%, so counting them rounds to the nearest percentile.
            self._percentiles.searchsorted(scores),
            self._groups[self._cutoffs.searchsorted(scores)].tolist(),
            None if error is None else (np.abs(scores - self._cutoffs[:, None]) <= error).any(axis=0),
            self._years,
            curves,
        )


def _calls(head: LabelHead, probabilities: Floats, unknown: Sequence[int]) -> Calls:
    classes = head.labels
    labels = [classes[best] for best in probabilities.argmax(axis=1).tolist()]
    plausible, counts = [[label] for label in labels], (probabilities >= head.plausible_from).sum(axis=1)
    if len(several := np.flatnonzero(counts > 1)):
        orders = np.argsort(-probabilities[several], axis=1, kind="stable").tolist()
        for row, count, order in zip(several.tolist(), counts[several].tolist(), orders, strict=True):
            plausible[row] = [classes[at] for at in order[:count]]
    for row in unknown:
        labels[row], plausible[row] = UNKNOWN, []
    return Calls(classes, labels, probabilities, plausible)
