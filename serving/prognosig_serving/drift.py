"""How one version's answers are spread, beside how its training samples' were."""

from collections import Counter, deque

import numpy as np

from prognosig_contracts.card import ModelCard
from prognosig_registry.scoring.heads import Calls
from prognosig_registry.scoring.scored import Scored
from prognosig_serving.metrics import ANSWERS, DRIFT, REFUSED_SAMPLES

WINDOW, FEWEST = 1000, 100
_TENTHS = [f"{tenth * 10}-{tenth * 10 + 10}" for tenth in range(10)]
_BAND_OF_PERCENTILE = np.array([_TENTHS[min(percentile // 10, 9)] for percentile in range(101)], dtype=object)


class Spread:
    def __init__(self, card: ModelCard) -> None:
        self._labels = card.name, str(card.version)
        self._expected = _training_shares(card)
        self._recent: deque[str] = deque(maxlen=WINDOW)
        self._bands: list[str] = []
        self._causes: list[str] = []

    def add(self, part: Scored) -> None:
        answers, refusals = part.answers, part.ledger.refusals
        bands = answers.labels if isinstance(answers, Calls) else _BAND_OF_PERCENTILE[answers.percentiles].tolist()
        self._bands += [band for row, band in enumerate(bands) if row not in refusals] if refusals else bands
        self._causes += [note["code"] for note in refusals.values()]

    def publish(self) -> None:
        for metric, values in ((ANSWERS, self._bands), (REFUSED_SAMPLES, self._causes)):
            for value, count in Counter(values).items():
                metric.labels(*self._labels, value).inc(count)
        self._recent.extend(self._bands[-WINDOW:])
        if self._bands and self._expected and len(self._recent) >= FEWEST:
            # The total variation distance.
            shares = {band: count / len(self._recent) for band, count in Counter(self._recent).items()}
            excess = sum(max(share - self._expected.get(band, 0), 0) for band, share in shares.items())
            DRIFT.labels(*self._labels).set(excess)
        self._bands, self._causes = [], []


def _training_shares(card: ModelCard) -> dict[str, float]:
    """For labels, the shares of the out-of-fold calls: a model may call a class more often than it occurs."""
    if card.task == "survival":
        return dict.fromkeys(_TENTHS, 1 / len(_TENTHS))
    rows = (card.adaptation.parent_evidence if card.adaptation else card.evidence).classes.values()
    calls = {label: sum(row.called.get(label, 0) for row in rows) for label in card.labels or ()}
    return {label: count / sum(calls.values()) for label, count in calls.items() if count}
