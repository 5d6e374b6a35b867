"""The classes of RNA that are factorised apart, and each one's most variable features."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from scipy.stats import median_abs_deviation

from prognosig_contracts.alignment import dense
from prognosig_contracts.errors import InputError
from prognosig_contracts.files import Source
from prognosig_contracts.tables import Floats, Ints
from prognosig_training.assembly.classes import CLASSES, rna_classes
from prognosig_training.cohort import Cohort, Features
from prognosig_training.stats.moments import moments
from prognosig_training.stats.nmf import Factoriser

FEWEST_FEATURES = 20
# A layer weighs as much as any other in the fusion, which a few stray names should not.
_SHARE_OF_OTHERS = 0.2


@dataclass(frozen=True)
class Layer:
    """`genes` are positions in the cohort, one for each row of the factoriser's values."""

    name: str
    genes: Ints
    factoriser: Factoriser


def classes_of(cohort: Cohort, biotypes: Source | None) -> dict[str, Ints]:
    """The candidate genes of each class that has enough. The rest are one more class, if they are many."""
    genes = cohort.features.genes
    if len(genes) < FEWEST_FEATURES:
        raise InputError(f"`subtypes` needs {FEWEST_FEATURES} genes or more, and there are {len(genes)}. Give more.")
    kinds = rna_classes(cohort.names(genes), biotypes)
    named = {name: kinds == at for at, name in enumerate(CLASSES) if np.sum(kinds == at) >= FEWEST_FEATURES}
    rest = ~np.any([np.zeros(len(genes), dtype=bool), *named.values()], axis=0)
    if rest.sum() >= max(FEWEST_FEATURES, _SHARE_OF_OTHERS * len(genes)):
        named["other"] = rest
    return {name: genes[member] for name, member in named.items()}


def variable_layers(features: Features, classes: Mapping[str, Ints], rows: Ints, limit: int) -> list[Layer]:
    """Of these samples alone. A class with too few variable features is left out."""
    layers, expression = [], features.expression[rows]
    for name, genes in classes.items():
        values = _filled(dense(expression[:, features.genes.searchsorted(genes)]))
        spread = median_abs_deviation(values, axis=1)
        kept = np.sort(np.argsort(-spread, kind="stable")[: min(limit, np.count_nonzero(spread))])
        if len(kept) >= FEWEST_FEATURES:
            # Z-scores and log ratios are lifted, since NMF takes no negative value.
            lifted = values[kept] - np.minimum(values[kept].min(axis=1, keepdims=True), 0)
            layers.append(Layer(name, genes[kept], Factoriser(lifted)))
    if not layers:
        raise InputError(
            f"Fewer than {FEWEST_FEATURES} genes differ between most of the samples. `subtypes` needs bulk "
            "expression; give more genes."
        )
    return layers


def _filled(values: Floats) -> Floats:
    """Features by samples, with the mean for a missing value."""
    return np.ascontiguousarray(np.where(np.isnan(values), moments(values).mean, values).T, dtype=float)
