"""Which class of RNA each feature is."""

import re
from collections.abc import Sequence

import numpy as np

from prognosig_contracts.files import Source
from prognosig_contracts.files.biotypes import read_biotypes
from prognosig_contracts.genes import name_features
from prognosig_contracts.genes.hgnc import biotypes
from prognosig_contracts.genes.spellings import mirna
from prognosig_contracts.tables import Ints

# Each class, and how GENCODE, Ensembl, HGNC and NCBI spell its biotypes, without case or punctuation.
_SPELLINGS = {
    "protein-coding": "proteincoding(gene)?|genewithproteinproduct|mrna|pcg|coding",
    "lncRNA": ".*li?ncrna|rnalongnoncoding|longnoncoding(rna)?|antisense(rna)?|sense(intronic|overlapping)"
    "|processedtranscript|3primeoverlappingncrna",
    "miRNA": "mirna|microrna|rnamicro",
}
CLASSES = list(_SPELLINGS)
OTHER, UNKNOWN = -1, -2


def is_mirna(feature: str) -> bool:
    return bool(mirna(feature)) or feature.lower().startswith(("hsa-mir", "hsa-let", "mimat0"))


def rna_classes(features: Sequence[str], table: Source | None = None) -> Ints:
    """Positions in `CLASSES`, or `OTHER` for another biotype, or `UNKNOWN`. HGNC says what the `table` does not."""
    known = biotypes()
    if table is not None:
        given = read_biotypes(table)
        known = known | dict(zip(name_features(list(given)).names, given.values(), strict=True)) | given
    kinds = [known.get(name) or ("miRNA" if is_mirna(name) else None) for name in features]
    classes = {kind: _class_of(kind) for kind in set(kinds)}
    return np.array([classes[kind] for kind in kinds], dtype=np.intp)


def _class_of(biotype: str | None) -> int:
    if biotype is None:
        return UNKNOWN
    letters = re.sub(r"[\W_]", "", biotype.lower())
    return next((at for at, names in enumerate(_SPELLINGS.values()) if re.fullmatch(names, letters)), OTHER)
