"""The three scores of each gene, and their weighted sums."""

import numpy as np
import pandas as pd

from prognosig_contracts.clinical import parse_number
from prognosig_contracts.errors import InputError, some
from prognosig_contracts.files import Source
from prognosig_contracts.tables import Floats
from prognosig_training.assembly.gene_list import gene_rows
from prognosig_training.assembly.roster import Roster

SCORES = ["mad", "sde", "net"]
# Every three tenths that add up to 1.
WEIGHTS = np.array([(a, b, 10 - a - b) for a in range(11) for b in range(11 - a)]) / 10


def shares(genes: pd.DataFrame) -> Floats:
    """Genes by scores, each score as a share of its total."""
    scores = genes[SCORES].to_numpy(dtype=float)
    return scores / np.maximum(scores.sum(axis=0), 1e-300)


def read_ranking(source: Source) -> pd.DataFrame:
    rows = gene_rows(source, "`ranking`")
    if not any(rows.cells("gene")):
        raise InputError("The ranking's column 'gene' is empty. Give the genes' table of `analyze trajectory`.")
    rows.keep(rows.cells("gene"), "no gene")
    genes = pd.DataFrame({"gene": rows.cells("gene")} | {score: numbers(rows, score) for score in SCORES})
    if len(wrong := genes["gene"][genes.duplicated("gene") | (genes[SCORES] < 0).any(axis=1)]):
        raise InputError(f"The ranking repeats, or has a negative score for, {some(wrong)}. Correct its rows.")
    return genes


def numbers(rows: Roster, column: str) -> Floats:
    written = [cell or "an empty cell" for cell in rows.cells(column)]
    if wrong := sorted({cell for cell in written if parse_number(cell) is None}):
        raise InputError(f"The column '{column}' must hold numbers, but has {some(wrong)}. Correct it.")
    return np.array(written, dtype=float)
