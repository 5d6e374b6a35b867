"""Fitting what a cell must resemble to get a label, and measuring how often a good cell fails it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from prognosig_contracts.alignment import dense
from prognosig_contracts.tables import DenseOrSparse, Flags, Floats, Ints
from prognosig_registry.frozen import Novelty
from prognosig_registry.scoring.novelty import Resemblance, Similarities
from prognosig_training.cells.folds import donors_by_class
from prognosig_training.cohort import Cohort, Labels
from prognosig_training.splits import Split
from prognosig_training.stats.anova import class_sums

FEWEST_GENES = 50
_WIDE, _ABUNDANT = 2000, 200
# However varied the training cells are, the limits turn away, and remark on, no more than these shares of them.
_MOST_UNKNOWN, _MOST_REMARKED = 0.01, 0.05
_AGREEMENT_MARGIN = 0.2
_LEAST_USUAL = 0.05
_CHUNK = 2000


@dataclass(frozen=True)
class Reference:
    """The classes' mean profiles on the abundant genes and then the most variable."""

    genes: Ints
    abundant: int
    classes: Ints
    centroids: Floats

    def compare(self, values: DenseOrSparse, rows: Ints, classes: int) -> Floats:
        """Correlation, likeness and agreement, each by row and class. A class that it lacks gets NaN."""
        resemblance, result = Resemblance(self.centroids, self.abundant), np.full((3, len(rows), classes), np.nan)
        for start in range(0, len(rows), _CHUNK):
            part = slice(start, start + _CHUNK)
            cells = dense(values[rows[part]][:, self.genes])
            similar = resemblance(np.where(np.isnan(cells), self.centroids.mean(axis=0), cells))
            result[:2, part, self.classes] = similar.correlation, similar.likeness
            result[2, part] = similar.agreement[:, None]
        return result


def _reference(values: DenseOrSparse, codes: Ints, rows: Ints) -> Reference:
    sums, classes = class_sums(values, codes, rows), np.unique(codes[rows])
    means = sums.means[classes].round(3)
    abundant = np.argsort(-means.min(axis=0), kind="stable")[: min(_ABUNDANT, values.shape[1] // 4)]
    variable = np.argsort(-sums.variation, kind="stable")
    genes = np.r_[abundant, variable[~np.isin(variable, abundant)]][:_WIDE]
    return Reference(genes, len(abundant), classes, means[:, genes])


@dataclass(frozen=True)
class FittedNovelty:
    """`unknown` marks the cells that fail when held out. `share` is the one in force, perhaps lowered."""

    novelty: Novelty
    unknown: Flags
    share: float


def fit_novelty(cohort: Cohort, labels: Labels, splits: Sequence[Split], share: float) -> FittedNovelty:
    """A cell is unknown below `share` of what each class's own held-out cells usually reach."""
    values, codes, everyone = cohort.transformed, labels.codes, np.arange(len(labels.codes))
    whole, held_out = _reference(values, codes, everyone), np.empty((3, len(codes), len(labels.names)))
    for train, test in splits:
        held_out[:, test] = _reference(values, codes, train).compare(values, test, len(labels.names))
    # A class from one donor is never on both sides of a split, so its own cells set its limits.
    for_limits, alone = held_out.copy(), np.flatnonzero(donors_by_class(labels)[codes] == 1)
    for_limits[:, alone] = whole.compare(values, alone, len(labels.names))
    unknown = np.zeros(len(codes), dtype=bool)
    for train, test in splits:
        unknown[test] = _standing(held_out[:, test], _limits(for_limits[:, train], codes[train], share)[0]) < 1
    (correlation, likeness), share = _limits(for_limits, codes, share)
    agreement = for_limits[2, :, 0]
    novelty = Novelty(
        genes=cohort.names(whole.genes),
        abundant=whole.abundant,
        classes=list(labels.names),
        centroids=whole.centroids.tolist(),
        least_likeness=likeness.tolist(),
        least_correlation=correlation.tolist(),
        least_agreement=min(np.median(agreement) - _AGREEMENT_MARGIN, np.quantile(agreement, _MOST_REMARKED)),
    )
    return FittedNovelty(novelty, unknown, share)


def _limits(measures: Floats, codes: Ints, share: float) -> tuple[Floats, float]:
    """The least correlation and likeness of each class, and what share they are of the usual."""
    usual = np.full((2, measures.shape[2]), _LEAST_USUAL)
    for code in np.unique(codes):
        own = measures[:2, codes == code, code]
        if (own := own[:, ~np.isnan(own[0])]).size:
            usual[:, code] = np.maximum(np.median(own, axis=1), _LEAST_USUAL)
    share = float(np.clip(np.quantile(_standing(measures, usual), _MOST_UNKNOWN), 1e-6, share))
    return usual * share, share


def _standing(measures: Floats, limits: Floats) -> Floats:
    return np.nanmax(Similarities(*measures).standing(limits[1], limits[0]), axis=1)
