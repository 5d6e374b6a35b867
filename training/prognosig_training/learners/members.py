"""The ridge regressions that `auto` blends. They differ in which genes they expect to matter."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from sklearn.utils.extmath import randomized_svd

from prognosig_contracts.tables import Floats, Ints
from prognosig_training.cohort import Outcome, Survival
from prognosig_training.stats.objectives import EarlyCox, Logistic, Objective
from prognosig_training.stats.penalised import Part, Ridge, RidgeFit

# Prior variances of the genes' part of the score.
_VARIANCES = 0.01 * 2.5 ** np.arange(9)
# The search stops this many steps after the best.
_PATIENCE = 2
_PROGRAMMES = 30
# From a split's number and its rows of the genes, each gene's prior deviation, in any unit.
type Trust = Callable[[int, Part], Floats]


def objective_of(outcome: Outcome) -> Objective:
    if isinstance(outcome, Survival):
        return EarlyCox(outcome.years, outcome.event, outcome.stratum)
    return Logistic(outcome.codes, len(outcome.names), outcome.ordered)


@dataclass(frozen=True)
class Member:
    """`fit` saw every sample, and `held_out` came from fits that had not. `fitted` has each split's own outputs."""

    variance: float
    fit: RidgeFit
    held_out: Floats
    concordance: float
    fitted: list[Floats]


class Members:
    """Fits members to one training set, and tunes each in its inner `folds`."""

    def __init__(self, clinical: Floats, outcome: Outcome, folds: Sequence[tuple[Ints, Ints]]) -> None:
        self._clinical, self._folds = clinical, folds
        self._splits = [*(train for train, _ in folds), np.arange(len(clinical))]
        self._objectives = [objective_of(outcome[rows]) for rows in self._splits]

    def plain(self, genes: Floats) -> Member:
        return self._tuned(genes, lambda split, known: np.ones(genes.shape[1]))

    def coexpressed(self, genes: Floats, seed: int) -> Member:
        """Trusts a gene as far as it follows the cohort's main programmes; the rest of it is mostly noise."""
        _, strengths, loadings = randomized_svd(genes, min(_PROGRAMMES, *genes.shape), n_iter=2, random_state=seed)
        shared = np.linalg.norm(loadings.T * strengths, axis=1)
        return self._tuned(genes, lambda split, known: shared)

    def screened(self, genes: Floats) -> Member:
        """Trusts a gene as far as it adds, on its own, to the clinical terms."""
        clinical_only = []
        for rows, objective in zip(self._splits, self._objectives, strict=True):
            none, clinical = np.empty((len(rows), 0)), self._clinical[rows]
            clinical_only.append(Ridge(none, clinical, objective).fit(1).outputs(none, clinical, objective))
        return self.following(genes, clinical_only)

    def following(self, genes: Floats, fitted: Sequence[Floats]) -> Member:
        """Trusts a gene as far as it follows the residuals of `fitted`. After a ridge fit, that is its weight there."""

        def trust(split: int, known: Part) -> Floats:
            objective = self._objectives[split]
            return np.linalg.norm(known.transposed_times(objective(fitted[split])[1] @ objective.to_outputs.T), axis=1)

        return self._tuned(genes, trust)

    def _tuned(self, genes: Floats, trust: Trust) -> Member:
        """The likelihood finds the neighbourhood of the variance, and concordance, which is noisier, picks in it."""
        clinical, whole = self._clinical, self._objectives[-1]
        outputs, held_out, likelihoods = [], [], []
        for fits in zip(*(self._path(genes, trust, split) for split in range(len(self._folds))), strict=True):
            outputs.append([fit.outputs(genes, clinical, whole) for fit in fits])
            held_out.append(np.empty_like(outputs[-1][0]))
            for own, (_, test) in zip(outputs[-1], self._folds, strict=True):
                held_out[-1][test] = own[test]
            likelihoods.append(whole(held_out[-1])[0])
            if len(likelihoods) > np.argmax(likelihoods) + _PATIENCE:
                break
        near = range(max(int(np.argmax(likelihoods)) - 1, 0), len(held_out))
        concordance = {step: float(np.nan_to_num(whole.concordance(held_out[step]))) for step in near}
        best = max(near, key=concordance.__getitem__)
        fit = next(self._path(genes, trust, -1, start=best))
        fitted = [own[train] for own, (train, _) in zip(outputs[best], self._folds, strict=True)]
        fitted.append(fit.outputs(genes, clinical, whole))
        return Member(float(_VARIANCES[best]), fit, held_out[best], concordance[best], fitted)

    def _path(self, genes: Floats, trust: Trust, split: int, start: int = 0) -> Iterator[RidgeFit]:
        rows = self._splits[split]
        known = Part.of(genes, rows)
        scale = trust(split, known)
        known = replace(known, scale=scale / max(float(np.linalg.norm(scale)), 1e-300))
        ridge = Ridge(known, self._clinical[rows], self._objectives[split])
        return map(ridge.fit, _VARIANCES[start:])
