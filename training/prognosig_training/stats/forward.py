"""Robust likelihood-based forward selection (Cho et al. 2009): genes enter a Cox model by their held-out likelihood."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np

from prognosig_contracts.tables import Floats, Ints
from prognosig_training.cohort import Survival
from prognosig_training.splits import Split
from prognosig_training.stats.compiled import add_scaled, kernel
from prognosig_training.stats.cox import fit_cox, newton
from prognosig_training.stats.likelihood import RiskSets, log_likelihood, new_terms, risk_sets


@dataclass(frozen=True)
class ForwardPath:
    """`losses` are minus the log likelihood, on all samples, of no gene and then of each prefix of `order`."""

    order: Ints
    losses: Floats

    @property
    def aic(self) -> Floats:
        return 2 * self.losses + 2 * np.arange(len(self.losses))

    @property
    def selected(self) -> Ints:
        return self.order[: self.aic.argmin()]


def forward_path(
    genes: Floats, clinical: Floats, outcome: Survival, splits_at: Callable[[int], Iterable[Split]]
) -> ForwardPath:
    """The clinical terms are in every model. `splits_at(step)` are shared by that step's candidates."""
    x, terms = np.hstack([clinical, genes]), clinical.shape[1]
    columns = np.ascontiguousarray((x - x.mean(axis=0)).T)
    chosen, candidates = list(range(terms)), list(range(terms, len(columns)))
    while len(candidates) > 1 and len(chosen) + 1 < 2 / 3 * outcome.event.sum():
        losses = np.zeros(len(candidates))
        for split in splits_at(len(chosen) - terms):
            train, test = (_sets_of(outcome, rows) for rows in split)
            _add_losses(columns, np.array(chosen, dtype=np.intp), np.array(candidates), train, test, losses)
        if (losses == losses[0]).all():
            break
        chosen.append(candidates.pop(int(losses.argmin())))
    in_sample = [_loss(x[:, chosen[:size]], outcome) for size in range(terms, len(chosen) + 1)]
    return ForwardPath(np.array(chosen[terms:], dtype=np.intp) - terms, np.array(in_sample))


def _sets_of(outcome: Survival, rows: Ints) -> RiskSets:
    own = outcome[rows]
    sets = risk_sets(own.years, own.event, own.stratum)
    return sets._replace(order=rows[sets.order])


def _loss(x: Floats, outcome: Survival) -> float:
    follow_up = outcome.years, outcome.event, outcome.stratum
    sets = risk_sets(*follow_up)
    return -log_likelihood((x @ fit_cox(x, *follow_up).coefficients)[sets.order], sets, new_terms(sets))


@kernel
def _add_losses(
    columns: Floats, chosen: Ints, candidates: Ints, train: RiskSets, test: RiskSets, losses: Floats
) -> None:
    """A candidate whose fit fails gets an infinite loss. Each fit resumes from that of the chosen genes."""
    last = len(chosen)
    known, held_out = np.empty((last + 1, len(train.order))), np.empty((last + 1, len(test.order)))
    for j in range(last):
        _gather(columns[chosen[j]], train.order, known[j])
        _gather(columns[chosen[j]], test.order, held_out[j])
    train_terms, test_terms = new_terms(train), new_terms(test)
    start, errors, unbounded = np.zeros(last + 1), np.zeros(last + 1), np.zeros(last + 1, dtype=np.bool_)
    offset = np.zeros(len(train.order))
    newton(known[:last], offset, train, train_terms, start[:last], errors[:last], unbounded[:last])
    for j in range(last):
        add_scaled(offset, start[j], known[j])
    for position, candidate in enumerate(candidates):
        _gather(columns[candidate], train.order, known[last])
        _gather(columns[candidate], test.order, held_out[last])
        change, errors, unbounded = np.zeros(last + 1), np.zeros(last + 1), np.zeros(last + 1, dtype=np.bool_)
        newton(known, offset, train, train_terms, change, errors, unbounded)
        score = np.zeros(len(test.order))
        for j in range(last + 1):
            add_scaled(score, start[j] + change[j], held_out[j])
        failed = unbounded[last] or np.isnan(errors[last])
        losses[position] += np.inf if failed else -log_likelihood(score, test, test_terms)


@kernel
def _gather(column: Floats, rows: Ints, out: Floats) -> None:
    for i in range(len(rows)):
        out[i] = column[rows[i]]
