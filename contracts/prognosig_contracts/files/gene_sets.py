"""GMT files: on each line a set's name, a description, and its genes."""

import csv

from ..errors import InputError
from .cells import MISSING
from .lines import Lines
from .sources import Source, damaged, open_source

_LAYOUT = "Each line needs a name, a description and then genes, with tabs between them."


def read_gene_sets(source: Source) -> dict[str, list[str]]:
    """Each set's genes as the source spells them, each once."""
    sets: dict[str, list[str]] = {}
    with open_source(source) as opened, damaged(opened.name, csv.Error):
        if opened.format != "text":
            raise InputError(f"{opened.name} is not a GMT file, which is text. {_LAYOUT}")
        lines, size = Lines(opened), 0
        for at in (at for at in range(len(lines)) if at not in lines.comments):
            name, *cells = (cell.strip() for cell in next(csv.reader([lines[at]], delimiter="\t")))
            opened.limits.check(opened.name, cells=(size := size + len(cells)))
            genes = list(dict.fromkeys(gene for gene in cells[1:] if gene.lower() not in MISSING))
            if not (name and genes):
                raise InputError(f"Line {lines.numbers[at]:,} of {opened.name} is not a gene set. {_LAYOUT}")
            if sets.setdefault(name, genes) != genes:
                raise InputError(f"{opened.name} has two different sets called '{name[:80]}'. Rename one.")
    if not sets:
        raise InputError(f"{opened.name} holds no gene sets. {_LAYOUT}")
    return sets
