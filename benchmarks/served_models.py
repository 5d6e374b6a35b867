"""A model of each kind on simulated data, the same model in the usual libraries, and samples to send to both."""

import sys
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import anndata
import numpy as np
import pandas as pd
from lifelines import CoxPHFitter
from sklearn.linear_model import LogisticRegression

import prognosig
from common import ROOT, simulated_cohort
from prognosig_contracts.genes.hgnc import biotypes
from prognosig_contracts.proteins.features import feature_values

sys.path.append(str(ROOT / "tests"))
from simulated_proteins import proteins

CODING = [gene for gene, kind in biotypes().items() if kind in ("protein_coding", "lncRNA")][:20_000]
QUICK = {"repeats": 1}


@dataclass(frozen=True)
class Served:
    """`peer` goes from a DataFrame to scores. It is pickled by value, so it calls nothing of this file."""

    model: prognosig.Model
    peer: Callable[[pd.DataFrame], Any]
    requests: dict[str, pd.DataFrame]


def _cohort(patients: int, genes: list[str]) -> tuple[pd.DataFrame, pd.DataFrame]:
    x, days, event = simulated_cohort(patients, len(genes))
    expression = pd.DataFrame(x.round(4), [f"patient-{number}" for number in range(patients)], genes)
    return expression, pd.DataFrame({"days": days, "event": event.astype(int)}, expression.index)


def cox() -> Served:
    genes = CODING[::400]
    expression, clinical = _cohort(1000, genes)
    options = {"time": "days", "event": "event", "genes": genes, "set": QUICK}
    model = prognosig.train("cox", name="cox", expression=expression, clinical=clinical, **options)
    precise = {"precision": 1e-12, "r_precision": 1e-15}
    fitter = CoxPHFitter().fit(expression.join(clinical), "days", "event", fit_options=precise)
    many = pd.concat([expression.add_suffix(f"-{copy}", axis=0) for copy in range(10)])
    whole = _cohort(1, CODING)[0].assign(**expression.iloc[0])
    requests = {"1 sample": expression[:1], "1,000 samples": expression, "10,000 samples": many}
    return Served(
        model, lambda data: fitter.predict_log_partial_hazard(data).to_numpy(), requests | {"20,000 genes": whole}
    )


def _in_scikit_learn(model: prognosig.Model) -> tuple[LogisticRegression, list[str]]:
    """With the linear model's own weights, on the scale of its transform; and its genes in their order."""
    profile, size = model.bundle.scoring.profile, len(model.card.genes)
    weights = np.array(profile.sensitivity).T / profile.spread[:size]
    intercepts = np.log(model.scorer.learner(np.zeros((1, size)))[0]) - weights @ profile.centre[:size]
    twin = LogisticRegression()
    # Of two classes, scikit-learn scores only the second.
    twin.coef_, twin.intercept_ = (np.diff(one, axis=0) if len(one) == 2 else one for one in (weights, intercepts))
    twin.classes_ = np.array(model.card.labels)
    return twin, profile.genes[:size]


def grade() -> Served:
    expression, _ = _cohort(300, CODING[::100])
    levels = pd.DataFrame({"grade": pd.qcut(expression.iloc[:, :20].sum(axis=1), 3, labels=False) + 1})
    options = {"label": "grade", "set": QUICK | {"max_genes": 30}}
    model = prognosig.train("svm-rfe", name="grade", expression=expression, clinical=levels, **options)
    twin, genes = _in_scikit_learn(model)
    requests = {"1 sample": expression[:1][genes], "10 samples": expression[:10][genes]}
    return Served(model, lambda data: twin.predict_proba(data[genes].to_numpy()), requests)


def cells() -> Served:
    random, kinds = np.random.default_rng(1), np.arange(1000) % 10
    rates = random.gamma(0.5, 1, 2000) * np.where(random.random((10, 2000)) < 0.05, 4, 1)
    counts = pd.DataFrame(random.poisson(rates[kinds]), [f"cell-{number}" for number in range(1000)], CODING[::10])
    data = anndata.AnnData(counts, pd.DataFrame({"kind": [f"type{kind}" for kind in kinds]}, counts.index))
    model = prognosig.train("celltype", name="cells", expression=data, label="kind", set=QUICK)
    twin, genes = _in_scikit_learn(model)
    columns = counts.columns.get_indexer(genes)

    def peer(data: pd.DataFrame) -> Any:
        values = data.to_numpy()
        return twin.predict_proba(np.log2(1 + 1e4 * values[:, columns] / values.sum(axis=1, keepdims=True)))

    return Served(model, peer, {"10 cells, 2,000 genes": counts[:10], "100 cells, 2,000 genes": counts[:100]})


def secretome() -> Served:
    table = proteins(200)
    model = prognosig.train("secretome", name="blood", expression=table, clinical=table, label="secreted", set=QUICK)
    twin, features = _in_scikit_learn(model)
    requests = {"1 sequence": table[:1][["sequence"]], "10 sequences": table[:10][["sequence"]]}
    return Served(model, lambda data: twin.predict_proba(feature_values(data["sequence"], features)), requests)


KINDS = {"Cox": cox, "Grade": grade, "Cells": cells, "Proteins": secretome}
