"""A small panel that gives nearly the scores of a large one.

Genes are picked to predict a fitted model's scores, which hold far less noise than the outcome does
(Paul et al. 2008, Ann Stat 36:1595).
"""

import numpy as np
from scipy.linalg import solve
from scipy.sparse.linalg import LinearOperator, cg

from prognosig_contracts.tables import Floats, Ints
from prognosig_training.stats.penalised import LARGEST_SQUARE

# Against columns of variance 1. It makes genes that move together share the weight, which averages their noise.
_PENALTY = 1.0
# Rounds drop half of the genes, and fewer once this near to the size of the panel.
_NEAR, _KEPT_WHEN_NEAR = 8, 0.65


def imitate(columns: Floats, scores: Floats, size: int) -> tuple[Ints, Floats]:
    """Backward elimination by ridge regression. `columns` is samples by columns of a gene by genes, centred.

    Gives the genes kept, and a row of weights for each of their columns.
    """
    samples, each, genes = columns.shape
    kept = np.arange(genes)
    while True:
        design = columns.reshape(samples, -1)
        weights = _least_squares(design, scores)
        if len(kept) <= size:
            break
        strength = (weights.reshape(each, len(kept), -1) ** 2).sum(axis=(0, 2))
        count = max(size, int(len(kept) * (0.5 if len(kept) > _NEAR * size else _KEPT_WHEN_NEAR)))
        strongest = np.sort(np.argsort(-strength, kind="stable")[:count])
        kept, columns = kept[strongest], columns.take(strongest, axis=2)
    # The penalty shrank the scores, which would leave the genes too little say beside the clinical terms.
    imitated = design @ weights
    return kept, weights * (imitated * scores).sum() / max((imitated**2).sum(), 1e-300)


def _least_squares(design: Floats, scores: Floats) -> Floats:
    if min(design.shape) > LARGEST_SQUARE:
        return _by_conjugate_gradients(design, scores)
    wide = design.shape[1] > len(design)
    products = design @ design.T if wide else design.T @ design
    products[np.diag_indices(len(products))] += _PENALTY * len(design)
    solution = solve(products, scores if wide else design.T @ scores, assume_a="pos", check_finite=False)
    return design.T @ solution if wide else solution


def _by_conjugate_gradients(design: Floats, scores: Floats) -> Floats:
    """The penalty grows with the samples, so the number of steps does not."""
    pull = design.T @ scores

    def curvature(flat: Floats) -> Floats:
        weights = flat.reshape(pull.shape)
        return (design.T @ (design @ weights) + _PENALTY * len(design) * weights).ravel()

    solution, _ = cg(LinearOperator((pull.size, pull.size), curvature, dtype=float), pull.ravel(), rtol=1e-6)
    return solution.reshape(pull.shape)
