"""The table that reproduces a model on paper."""

from collections.abc import Sequence

import numpy as np

from prognosig_contracts.spreadsheet import to_delimited
from prognosig_training.cohort import Cohort, Labels
from prognosig_training.export.bundle import Signature
from prognosig_training.learners.base import LinearLearner


def gene_table(signature: Signature, cohort: Cohort) -> bytes:
    """A score is the sum of `coefficient * (value - mean)`, with values on the model's transformed scale."""
    learner, terms = signature.learner, cohort.terms
    names = [*cohort.names(signature.genes), *terms]
    if not isinstance(learner, LinearLearner):
        plain = zip(names, signature.centre.tolist(), signature.spread.tolist(), strict=False)
        return to_delimited(["gene", "mean", "deviation"], plain).encode()
    spread = np.r_[signature.spread, np.ones(len(terms))]
    coefficients = learner.weights_ / spread[:, None]
    columns: dict[str, Sequence[object]] = {
        "gene": names,
        "source_name": [cohort.raw.source_names.get(name, name) for name in names],
        "kind": ["gene"] * len(signature.genes) + ["covariate"] * len(terms),
        "mean": [*signature.centre.tolist(), *signature.clinical_means.tolist()],
        "deviation": [*signature.spread.tolist(), *[None] * len(terms)],
    }
    intercepts: list[list[object]] = []
    if isinstance(cohort.outcome, Labels):
        columns |= {
            f"coefficient_{name}": own.tolist() for name, own in zip(cohort.outcome.names, coefficients.T, strict=True)
        }
        intercepts = [["(intercept)", None, "intercept", None, None, *learner.intercepts_.tolist()]]
    else:
        with np.errstate(over="ignore"):
            columns |= {"coefficient": coefficients[:, 0].tolist(), "hazard_ratio": np.exp(coefficients[:, 0]).tolist()}
    columns |= {name: values.tolist() for name, values in learner.statistics(spread).items()}
    rows = [list(row) for row in zip(*columns.values(), strict=True)]
    genes = len(signature.genes)
    strongest_first = np.argsort(-np.abs(learner.weights_[:genes]).max(axis=1), kind="stable")
    return to_delimited(list(columns), [*(rows[gene] for gene in strongest_first), *rows[genes:], *intercepts]).encode()
