"""Protein sequences, from FASTA or from a table's `sequence` column."""

import re

import numpy as np

from ..errors import InputError
from ..proteins import GENE, SEQUENCE, plain_sequence
from ..tables import Cells, Matrix
from .clinical import read_clinical
from .columns import SYMBOL, first_named
from .fasta import fasta_records, is_fasta
from .formats import open_data
from .grid import Grid
from .sources import Source, Upload, is_folder, open_source, path_of

_SEQUENCE_COLUMN = ("(protein)?sequence",)
# As UniProt, Ensembl and the NCBI write it.
_GENE_IN_HEADER = re.compile(r"(?:\bGN=|\bgene_symbol:|\[gene=)([^\s\]]+)")


def read_proteins(source: Source) -> Matrix:
    """The one feature is the length. The sequences, and their genes where given, are annotations."""
    if isinstance(source, Upload) or ((path := path_of(source)) and not is_folder(path)):
        with open_source(source) as opened:
            if is_fasta(opened):
                headers, sequences = zip(*fasta_records(opened), strict=True)
                ids = ["".join(header.split()[:1]) for header in headers]
                genes = [named[1] if (named := _GENE_IN_HEADER.search(header)) else None for header in headers]
                return _as_matrix(ids, sequences, genes, opened.name)
    return _from_table(source)


def _from_table(source: Source) -> Matrix:
    with open_data(source, "prot|seq") as data:
        if not isinstance(data, Grid) or first_named(data.header, _SEQUENCE_COLUMN) is None:
            raise InputError(
                f"{data.name} holds no protein sequences, and a `secretome` model reads nothing else. Give FASTA (a "
                "line such as >ALB, then the residues), or a table with a column 'sequence'."
            )
    table = read_clinical(source)
    columns = list(table.columns.values())
    sequences, genes = (
        [None] * len(table.ids) if (at := first_named(list(table.columns), names)) is None else columns[at]
        for names in (_SEQUENCE_COLUMN, SYMBOL)
    )
    ids = list(table.ids)
    if ids == list(sequences):
        # No column is named like an id, and the sequences come first.
        others = [cells for cells in (genes, *columns[1:]) if all(cells) and len(set(cells)) == len(cells)]
        ids = list(map(str, others[0])) if others else [f"row {row}" for row in range(1, len(ids) + 1)]
    return _as_matrix(ids, sequences, genes, table.source)


def _as_matrix(ids: list[str], texts: Cells, genes: Cells, source: str) -> Matrix:
    sequences = [plain_sequence(text or "") for text in texts]
    lengths = np.array([[len(sequence)] for sequence in sequences], dtype=float)
    return Matrix(ids, ["(protein length)"], lengths, {SEQUENCE: sequences, GENE: genes}, source)
