"""The one way in for expression data, clinical tables and gene lists. See docs/files.md."""

from .clinical import read_clinical, read_gene_table
from .expression import read_expression
from .gene_lists import read_gene_list
from .gene_sets import read_gene_sets
from .sources import MEDIA_TYPES, Source, Upload, digest

__all__ = [
    "MEDIA_TYPES",
    "Source",
    "Upload",
    "digest",
    "read_clinical",
    "read_expression",
    "read_gene_list",
    "read_gene_sets",
    "read_gene_table",
]
