"""The Cox kernels beside R's survival package and scikit-survival. Needs Rscript."""

import subprocess
import sys
from collections.abc import Callable, Iterator
from importlib import import_module
from pathlib import Path

import numpy as np
from sksurv.linear_model import CoxnetSurvivalAnalysis
from sksurv.util import Surv
from threadpoolctl import threadpool_limits

from common import SCRATCH, median_seconds, print_table, simulated_cohort
from prognosig_contracts.tables import Floats
from prognosig_training.cohort import Features, Survival
from prognosig_training.learners.coxnet import Coxnet
from prognosig_training.stats.concordance import c_index
from prognosig_training.stats.cox import fit_cox, screen_genes
from prognosig_training.stats.elastic_net import CoxPath
from prognosig_training.stats.likelihood import log_likelihood, new_terms, risk_sets

Row = list[str]
NEW_PATIENTS = 2000


def row(work: str, size: str, peer: str, theirs: float, ours: float) -> Row:
    def shown(seconds: float) -> str:
        return f"{seconds:.3g} s" if seconds >= 1 else f"{seconds * 1e3:.3g} ms"

    return [work, size, f"{peer} {shown(theirs)}", shown(ours), f"{theirs / ours:.1f}x"]


def beside_r(patients: int, genes: int) -> Iterator[Row]:
    x, time, event = simulated_cohort(patients, genes)
    for name, values in {"expression": x, "time": time, "event": event}.items():
        values.astype(float).tofile(SCRATCH / name)
    subprocess.run(["Rscript", Path(__file__).parent / "peers/kernels.R", SCRATCH, str(patients)], check=True)
    panel, score = x[:, :50].copy(), x[:, 0].copy()
    cases: list[tuple[str, str, str, Callable[[], object]]] = [
        (
            f"Screen of {genes:,} genes, all cores",
            "screen",
            "coxph.fit",
            lambda: screen_genes(x, time, event).coefficients,
        ),
        (
            f"Screen of {genes:,} genes, one core",
            "screen",
            "coxph.fit",
            lambda: screen_genes(x, time, event, threads=1).coefficients,
        ),
        ("50-gene fit", "fit", "coxph.fit", lambda: fit_cox(panel, time, event).coefficients),
        ("C-index", "c_index", "concordancefit", lambda: c_index(score, time, event)),
    ]
    for work, name, peer, ours in cases:
        their_seconds, *their_answer = np.fromfile(SCRATCH / name)
        seconds, answer = median_seconds(ours, 5 if name == "screen" else 51)
        np.testing.assert_allclose(np.atleast_1d(answer), their_answer, atol=1e-6)
        yield row(work, f"{patients:,}", f"R `{peer}`", their_seconds, seconds)


def beside_scikit_survival(patients: int, genes: int) -> Row:
    x, time, event = simulated_cohort(patients, genes)
    x = (x - x.mean(axis=0)) / x.std(axis=0)
    # The peer handles ties by Breslow's method, so the times are made distinct.
    time = time + np.random.default_rng(0).random(patients)

    def start() -> CoxPath:
        return CoxPath(np.ascontiguousarray(x.T), time, event, rows=np.arange(patients), free=0, l1_ratio=0.05)

    penalties = start().largest_penalty * np.geomspace(0.95, 0.05, 20)

    def ours() -> Floats:
        path = start()
        for penalty in penalties:
            path.move_to(penalty)
        return path.coefficients

    peer = CoxnetSurvivalAnalysis(l1_ratio=0.05, alphas=penalties)
    their_seconds, their_answer = median_seconds(lambda: peer.fit(x, Surv.from_arrays(event, time)).coef_[:, -1], 3)
    seconds, answer = median_seconds(ours, 3)
    sets = risk_sets(time, event)

    def objective(beta: Floats) -> float:
        penalty = penalties[-1] * (0.05 * np.abs(beta).sum() + 0.95 * beta @ beta / 2)
        return penalty - log_likelihood((x @ beta)[sets.order], sets, new_terms(sets)) / patients

    # Both stop short of the optimum. The comparison is fair only if ours gets at least as close.
    np.testing.assert_allclose(answer, their_answer, atol=5e-3)
    assert objective(answer) <= objective(their_answer)
    return row(
        f"Elastic-net path, {genes:,} genes, one core", f"{patients:,}", "scikit-survival", their_seconds, seconds
    )


def tuned_beside_scikit_survival(patients: int, genes: int) -> Row:
    """Five inner folds choose the penalty on both sides. New patients judge the two fits."""
    x, time, event = simulated_cohort(patients + NEW_PATIENTS, genes)
    x, known, new = (x - x.mean(axis=0)) / x.std(axis=0), slice(patients), slice(patients, None)
    sys.path.append(str(Path(__file__).parent / "peers"))
    peer, follow_up = import_module("elastic_net").tuned, Surv.from_arrays(event[known], time[known])
    features = Features(x[known], np.arange(genes), np.zeros((patients, 0)))
    outcome = Survival(time[known], event[known], np.arange(patients))
    their_seconds, weights = median_seconds(lambda: peer(x[known], follow_up), 3)
    seconds, fit = median_seconds(lambda: Coxnet().fit(features, outcome), 3)
    scores = x[new] @ weights, x[new][:, fit.panel_] @ fit.weights_[:, 0]
    theirs, ours = (c_index(one, time[new], event[new]) for one in scores)
    assert ours > theirs - 0.005
    work = f"Tuned elastic net, {genes:,} genes, one core (C {theirs:.3f}, {ours:.3f})"
    return row(work, f"{patients:,}", "scikit-survival", their_seconds, seconds)


def rows() -> Iterator[Row]:
    for patients, genes in ((400, 20_000), (4000, 5000)):
        yield from beside_r(patients, genes)
        yield beside_scikit_survival(patients, 5000)
        yield tuned_beside_scikit_survival(patients, 5000)


if __name__ == "__main__":
    with threadpool_limits(1):
        print_table(["Work", "Patients", "Peer", "Prognosig", "Ratio"], rows())
