"""Which gene sets hold more of a list's genes than chance would put there."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import chain

import numpy as np
import pandas as pd
from scipy.stats import false_discovery_control, hypergeom

from prognosig_contracts.genes import name_features


def enrich(
    genes: Sequence[str], background: Sequence[str], sets: Mapping[str, Sequence[str]], min_size: int = 5
) -> pd.DataFrame:
    """The one-sided hypergeometric test of each set with `min_size` genes or more in `background`, best first.

    `background` is the genes that could have been listed; all others are ignored. Any spelling of a gene will do.
    `q_value` is Benjamini and Hochberg's, over all the sets tested, those with no overlap too.
    """
    return enrich_each([genes], background, sets, min_size)[0]


def enrich_each(
    lists: Iterable[Sequence[str]], background: Sequence[str], sets: Mapping[str, Sequence[str]], min_size: int = 5
) -> list[pd.DataFrame]:
    """`enrich` for several lists. Naming the background and the sets takes most of the time, and is done once."""
    measured = set(name_features(background).names)
    members = measured_members(sets, measured, min_size)
    return [_tested(measured.intersection(name_features(genes).names), measured, members) for genes in lists]


def measured_members(sets: Mapping[str, Sequence[str]], measured: set[str], min_size: int) -> dict[str, set[str]]:
    """Each set's genes among the `measured` approved names, if it has `min_size` of them."""
    spelled = list(dict.fromkeys(chain.from_iterable(sets.values())))
    symbol = dict(zip(spelled, name_features(spelled).names, strict=True))
    members = {name: measured.intersection(map(symbol.__getitem__, held)) for name, held in sets.items()}
    return {name: held for name, held in members.items() if len(held) >= min_size}


def _tested(listed: set[str], measured: set[str], members: Mapping[str, set[str]]) -> pd.DataFrame:
    shared = [sorted(held & listed) for held in members.values()]
    size, overlap = np.array([len(held) for held in members.values()]), np.array([len(held) for held in shared])
    # Thousands of sets share a few hundred pairs of counts, and SciPy takes its time over each.
    counts, which = np.unique([overlap, size], axis=1, return_inverse=True)
    p_values = hypergeom.sf(counts[0] - 1, len(measured), len(listed), counts[1])[which.ravel()].clip(0, 1)
    expected = size * len(listed) / max(len(measured), 1)
    table = {
        "gene_set": list(members),
        "size": size,
        "overlap": overlap,
        "expected": expected,
        "fold_enrichment": overlap / np.where(expected > 0, expected, np.nan),
        "p_value": p_values,
        "q_value": false_discovery_control(p_values) if members else p_values,
        "genes": [" ".join(held) for held in shared],
    }
    return pd.DataFrame(table).sort_values(["p_value", "gene_set"], ignore_index=True)
