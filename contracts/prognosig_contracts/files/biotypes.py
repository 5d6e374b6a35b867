"""A table of features and their biotypes, such as GENCODE's or BioMart's."""

from ..errors import InputError
from .cells import MISSING
from .columns import GENE_ID, SYMBOL, all_named, first_named
from .formats import open_data
from .grid import Grid
from .sources import Source

_BIOTYPE = ("(gene|rna|feature)?biotype|(gene|rna|feature)(type|class)|locustype", "type|class|locusgroup")


def read_biotypes(source: Source) -> dict[str, str]:
    """By every name or id that the table gives a feature. A name with several biotypes keeps its first."""
    with open_data(source, "gene|type|annot") as grid:
        if not isinstance(grid, Grid) or (at := first_named(grid.header, _BIOTYPE)) is None:
            raise InputError(f"{grid.name} has no column called 'gene_type'. Head its columns 'gene' and 'gene_type'.")
        kinds = grid.column(at)
        # R's row names and a DataFrame's index have no heading.
        named = [0] * (not grid.header[0]) + all_named(grid.header, *SYMBOL, *GENE_ID)
        columns = [grid.column(one) for one in named or [one for one in range(len(grid.header)) if one != at][:1]]
    # A biotype of NA says nothing. Taken as a type of its own, it would leave the gene out.
    pairs = [pair for names in columns for pair in zip(names, kinds, strict=True) if _are_given(*pair)]
    if not pairs:
        raise InputError(f"{grid.name} gives no gene a biotype. Fill in the columns 'gene' and 'gene_type'.")
    return dict(reversed(pairs))


def _are_given(name: str, kind: str) -> bool:
    return name.lower() not in MISSING and kind.lower() not in MISSING
