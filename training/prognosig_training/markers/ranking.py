"""How well each gene alone tells a cell type from the others."""

import numpy as np

from prognosig_contracts.tables import Floats, Ints
from prognosig_training.splits import evenly_spaced
from prognosig_training.stats.ranks import midranks

_MOST_CELLS = 2000
_FEWEST_OF_A_TYPE = 60


def cells_to_describe(codes: Ints) -> Ints:
    """All of a small set. Of a large one, each type in proportion, but enough of a rare type to judge it."""
    share = min(1, _MOST_CELLS / len(codes))
    members = [np.flatnonzero(codes == code) for code in np.unique(codes)]
    kept = [rows[evenly_spaced(len(rows), max(round(share * len(rows)), _FEWEST_OF_A_TYPE))] for rows in members]
    return np.sort(np.concatenate(kept))


def auc_by_type(profiles: Floats, codes: Ints, types: int) -> Floats:
    """For each row of `profiles` (genes by cells) and each type, the AUC against all other cells. Ties count half."""
    sizes = np.bincount(codes, minlength=types)
    pairs = sizes * (len(codes) - sizes)
    wins = midranks(profiles)[0] @ np.eye(types)[codes] - sizes * (sizes + 1) / 2
    return np.where(pairs > 0, wins / np.maximum(pairs, 1), 0.5)
