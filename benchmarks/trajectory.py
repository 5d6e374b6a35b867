"""The speeds of docs/scprognosis.md, at the paper's size. `trajectory.py 1000` takes fewer genes."""

import resource
import sys
import time

import numpy as np
import pandas as pd
from lifelines import CoxPHFitter
from lifelines.utils import concordance_index
from scipy.optimize import minimize
from scipy.special import expit

from common import ROOT, print_table, simulated_cohort
from prognosig_training.cohort import Features, Survival
from prognosig_training.learners.ranked import search, top_genes
from prognosig_training.splits import patient_folds
from prognosig_training.trajectory.lagged import lagged_correlations
from prognosig_training.trajectory.network import regulator_rank
from prognosig_training.trajectory.ranking import WEIGHTS
from prognosig_training.trajectory.switches import DETECTED, fit_switches

sys.path.append(str(ROOT / "tests"))
from simulated_trajectory import REGULATOR, SWITCHES, TARGETS, planted_lags, process

CELLS, GENES = 7523, int(sys.argv[1]) if sys.argv[1:] else 5000
# With one thread each, `--cpu` gives a fair answer on a busy machine.
clock = time.process_time if "--cpu" in sys.argv else time.perf_counter


def timed(work):
    start = clock()
    result = work()
    return clock() - start, result


def product_per_lag(values, lags):
    def unit(rows):
        centred = rows - rows.mean(axis=0)
        return centred / np.linalg.norm(centred, axis=0)

    window = len(values) - len(values) // 3
    leaders, best = unit(values[:window]).T, np.zeros((values.shape[1],) * 2)
    for lag in range(lags):
        correlation = leaders @ unit(values[lag : lag + window])
        np.copyto(best, correlation, where=np.abs(correlation) > np.abs(best))
    np.fill_diagonal(best, 0)
    return best


def network(values):
    lags, few = CELLS // 3 + 1, values[:, :30].copy()
    gap = np.abs(lagged_correlations(few).correlation - product_per_lag(few, lags)).max()
    assert gap < 1e-5

    def ours():
        lagged = lagged_correlations(values)
        return lagged.lag, regulator_rank(np.abs(lagged.correlation) >= 0.9)

    seconds, (lag, rank) = timed(ours)
    gigabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    assert np.abs(lag[REGULATOR, TARGETS] - planted_lags(CELLS)).max() <= 2
    assert rank[REGULATOR] > rank[REGULATOR + 1 :].max()
    # Every lag costs the same, so the first, which also pays for the leaders, is taken off.
    first, six = (timed(lambda count=count: product_per_lag(values, count))[0] for count in (1, 6))
    return "Network; NumPy, from 5 lags", seconds, (six - first) / 5 * lags, f"within {gap:.0e}; {gigabytes:.1f} GB"


def one_fit(y, times):
    """switchde's start, bounds and gradient."""

    def cost(parameters):
        mu0, k, t0, variance = parameters
        curve = expit(k * (times - t0))
        errors = y - 2 * mu0 * curve
        squares, pull = errors @ errors, errors * curve * (1 - curve) * 2 * mu0 / variance
        by_variance = (len(y) - squares / variance) / (2 * variance)
        gradient = [-2 * (errors @ curve) / variance, -pull @ (times - t0), pull.sum() * k, by_variance]
        return len(y) / 2 * np.log(2 * np.pi * variance) + squares / (2 * variance), np.array(gradient)

    start = [y[y > 0].mean(), np.cov(times, y)[0, 1] / times.var(), np.median(times), y.var()]
    bounds = [(min(0.1, y.mean() / 10), None), (None, None), (None, None), (min(0.1, y.var() / 10), None)]
    return -minimize(cost, start, jac=True, method="L-BFGS-B", bounds=bounds).fun


def switches(values, times):
    fit_switches(values[:, :2], times)
    assert set(fit_switches(values[:, :200], times)["strength"].nlargest(10).index) == set(SWITCHES)
    # Once imputed, most genes follow the process, some with a midpoint outside it.
    random = np.random.default_rng(1)
    curves = expit(random.normal(0, 12, GENES) * (times[:, None] - random.uniform(-0.2, 1.2, GENES)))
    values = values + random.uniform(0, 3, GENES) * curves
    seconds, fits = timed(lambda: fit_switches(values, times))
    sample = np.ascontiguousarray(np.where(values[:, :200] < DETECTED, 0, values[:, :200]).T)
    theirs, likelihoods = timed(lambda: [one_fit(y, times) for y in sample])
    lead = fits["log_likelihood"][:200] - likelihoods
    agreement = f"of 200 genes, {(lead > 0.01).sum()} likelier and {(lead < -0.01).sum()} less likely"
    return "Sigmoid fits; SciPy, from 200 genes", seconds, theirs / 200 * GENES, agreement


def weights_and_sizes():
    expression, days, event = simulated_cohort(1283, 500)
    x, outcome = (expression - expression.mean(axis=0)) / expression.std(axis=0), Survival(days, event, np.arange(1283))
    features, splits = Features(x, np.arange(500), np.zeros((1283, 0))), patient_folds(outcome, 5, 0)
    random = np.random.default_rng(0)
    rankings = top_genes(random.random((500, 3)), WEIGHTS, 60)
    search(features, outcome, rankings[:1], splits)
    seconds, accuracy = timed(lambda: search(features, outcome, rankings, splits))

    def with_lifelines(panel):
        table = pd.DataFrame(x[:, panel]).add_prefix("gene").assign(days=days, event=event)
        fits = [(CoxPHFitter().fit(table.iloc[train], "days", "event"), test) for train, test in splits]
        scores = [(fit.predict_log_partial_hazard(table.iloc[test]), test) for fit, test in fits]
        return np.mean([concordance_index(days[test], -score, event[test]) for score, test in scores])

    tried = [(random.integers(66), size) for size in range(5, 60, 10)]
    theirs, figures = timed(lambda: [with_lifelines(rankings[row, :size]) for row, size in tried])
    gap = np.abs(np.array(figures) - [accuracy[row, size - 1] for row, size in tried]).max()
    assert gap < 0.003
    distinct = len({frozenset(ranking[:size]) for ranking in rankings.tolist() for size in range(1, 61)})
    return (
        f"Search; lifelines, from 6 of {distinct:,} distinct panels",
        seconds,
        theirs / 6 * distinct,
        f"within {gap:.0e}",
    )


if __name__ == "__main__":
    cells, pseudotime, _ = process(CELLS, GENES)
    rows = [network(cells), switches(cells, pseudotime), weights_and_sizes()]
    print_table(
        [f"{CELLS:,} cells, {GENES:,} genes", "Prognosig, s", "Peer, s", "Times as fast", "Agreement"],
        [(name, f"{ours:.1f}", f"{theirs:,.0f}", f"{theirs / ours:.0f}", note) for name, ours, theirs, note in rows],
    )
