"""A published signature's weights: a table with a gene and its weight on each row."""

import re

from ..clinical import parse_number
from ..errors import InputError, some
from .cells import tidy
from .columns import GENE_ID, SYMBOL, first_named
from .formats import open_data
from .grid import Grid
from .sources import Source

MAX_WEIGHTS = 20_000
_WEIGHT = "weights?|coefs?|coeffs?|coefficients?|betas?|loghr"


def read_weights(source: Source) -> dict[str, float]:
    with open_data(source, "weight|coef|gene|signature") as grid:
        if not isinstance(grid, Grid) or (at := first_named(grid.header, (_WEIGHT,))) is None:
            raise InputError(f"{grid.name} has no column called 'weight'. Head its columns 'gene' and 'weight'.")
        if grid.height > MAX_WEIGHTS:
            raise InputError(f"{grid.name} has over {MAX_WEIGHTS:,} rows, too many for a formula. Check the path.")
        genes = grid.column(first_named(grid.header, ("gene", *SYMBOL, *GENE_ID)) or 0)
        # Papers print a minus sign, not a hyphen.
        cells = tidy([re.sub("[\N{MINUS SIGN}\N{EN DASH}]", "-", cell) for cell in grid.column(at)], grid.mark)
    weights: dict[str, float] = {}
    for gene, cell in zip(genes, cells, strict=True):
        weight = parse_number(cell or "")
        if not gene or weight is None:
            raise InputError(f"In {grid.name}, the row of '{some([gene])}' needs a gene and a number. Correct it.")
        if weights.setdefault(gene, weight) != weight:
            raise InputError(f"{grid.name} gives {some([gene])} two different weights. Keep one.")
    if not any(weights.values()):
        raise InputError(f"{grid.name} has no weight but zero. Check the file.")
    return {gene: weight for gene, weight in weights.items() if weight}
