"""How one version's answers are spread, beside how its training samples' were."""

from collections import Counter, deque

from prognosig_contracts.card import ModelCard
from prognosig_contracts.predictions import Prediction
from prognosig_serving.metrics import ANSWERS, DRIFT, REFUSED_SAMPLES

WINDOW, FEWEST = 1000, 100
_TENTHS = [f"{tenth * 10}-{tenth * 10 + 10}" for tenth in range(10)]
_BAND_OF_PERCENTILE = [_TENTHS[min(percentile // 10, 9)] for percentile in range(101)]


class Spread:
    def __init__(self, card: ModelCard) -> None:
        self._labels = card.name, str(card.version)
        self._expected = _training_shares(card)
        self._recent: deque[str] = deque(maxlen=WINDOW)
        self._bands: list[str] = []
        self._causes: list[str] = []

    def add(self, predictions: list[Prediction]) -> int:
        """Returns how many were refused."""
        before = len(self._causes)
        for one in predictions:
            if one["status"] == "refused":
                self._causes.append(one["notes"][0]["code"])
            else:
                self._bands.append(one["label"] if "label" in one else _BAND_OF_PERCENTILE[one["risk_percentile"]])
        return len(self._causes) - before

    def publish(self) -> None:
        for metric, values in ((ANSWERS, self._bands), (REFUSED_SAMPLES, self._causes)):
            for value, count in Counter(values).items():
                metric.labels(*self._labels, value).inc(count)
        self._recent.extend(self._bands)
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
