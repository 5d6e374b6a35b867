"""A table of features and their biotypes, such as GENCODE's or BioMart's."""

from ..errors import InputError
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
        columns = [grid.column(one) for one in all_named(grid.header, *SYMBOL, *GENE_ID) or [0]]
    pairs = [(name, kind) for names in columns for name, kind in zip(names, kinds, strict=True) if name and kind]
    if not pairs:
        raise InputError(f"{grid.name} gives no gene a biotype. Check the file.")
    return dict(reversed(pairs))
