"""The table that reproduces a model on paper."""

from collections.abc import Sequence

import numpy as np

from prognosig_contracts.spreadsheet import to_delimited
from prognosig_contracts.tables import Floats, Ints
from prognosig_training.cohort import Cohort, Labels
from prognosig_training.export.bundle import Signature
from prognosig_training.learners.base import LinearLearner
from prognosig_training.learners.ramps import RampLearner


def gene_table(signature: Signature, cohort: Cohort) -> bytes:
    """A score is the sum of `coefficient * (value - mean)`, with values on the model's transformed scale.

    Where a row has `lowest` and `highest`, its value is first held between them.
    """
    learner, genes = signature.learner, len(signature.genes)
    centre = np.r_[signature.centre, signature.clinical_means]
    spread = np.r_[signature.spread, np.ones(len(cohort.terms))]
    if isinstance(learner, LinearLearner):
        source, weights, intercepts = np.arange(len(spread)), learner.weights_, learner.intercepts_
        before, after = {}, learner.statistics(spread)
    elif isinstance(learner, RampLearner):
        source, weights, intercepts = learner.ramps_.source, learner.slopes_, learner.intercepts_
        bounds = {"lowest": learner.ramps_.low, "highest": learner.ramps_.high}
        before, after = {name: centre[source] + spread[source] * bound for name, bound in bounds.items()}, {}
    else:
        plain = zip(cohort.names(signature.genes), signature.centre.tolist(), signature.spread.tolist(), strict=True)
        return to_delimited(["gene", "mean", "deviation"], plain).encode()
    numbers = before | _coefficients(weights / spread[source, None], cohort) | after
    inputs = [*cohort.names(signature.genes), *cohort.terms]
    names = [inputs[one] for one in source]
    columns: dict[str, Sequence[object]] = {
        "gene": names,
        "source_name": [cohort.raw.source_names.get(name, name) for name in names],
        "kind": ["gene" if one < genes else "covariate" for one in source],
        "mean": centre[source].tolist(),
        "deviation": [float(spread[one]) if one < genes else None for one in source],
    }
    columns |= {name: values.tolist() for name, values in numbers.items()}
    rows = [list(row) for row in zip(*columns.values(), strict=True)]
    rows = [rows[row] for row in _strongest_genes_first(source, weights, genes)]
    if intercepts.any() or isinstance(cohort.outcome, Labels):
        constant = {"gene": "(intercept)", "kind": "intercept"} | dict(
            zip((name for name in columns if name.startswith("coefficient")), intercepts.tolist(), strict=True)
        )
        rows.append([constant.get(name) for name in columns])
    return to_delimited(list(columns), rows).encode()


def _coefficients(coefficients: Floats, cohort: Cohort) -> dict[str, Floats]:
    if isinstance(cohort.outcome, Labels):
        return {f"coefficient_{name}": own for name, own in zip(cohort.outcome.names, coefficients.T, strict=True)}
    with np.errstate(over="ignore"):
        return {"coefficient": coefficients[:, 0], "hazard_ratio": np.exp(coefficients[:, 0])}


def _strongest_genes_first(source: Ints, weights: Floats, genes: int) -> Ints:
    """The rows of one gene stay together, and the clinical terms come last."""
    strength = np.bincount(source, np.abs(weights).max(axis=1))[source]
    return np.lexsort((source, np.where(source < genes, -strength, np.inf)))
