"""What columns are called by convention. Each tuple of patterns runs from the best name to the worst."""

import re
from collections.abc import Collection, Sequence
from functools import cache, lru_cache

from ..barcodes import join_key, patient_of

_PUNCTUATION = re.compile(r"[\W_]+")
_REMEMBERED = 1000

SYMBOL = (
    "(hugo|hgnc|gene|approved)symbols?|hugo",
    "symbols?|genenames?|externalgenename|featurename|geneassignment",
    "genes?",
)
ENTREZ = ("entrez(gene)?(ids?)?|ncbigeneid",)
GENE_ID = (
    "ensembl(gene)?(ids?)?|gene(ids?|identifier)",
    *ENTREZ,
    "idref|probe(set)?s?(ids?|name)?|features?(ids?)?|mirnas?(ids?|name)?|(transcript|tracking|target)id",
    "compositeelementref|hybridizationref",
)
PATIENT = (
    "(bcr)?(patient|subject|participant|donor|individual)s?(ids?|barcode|identifier|no|nr|num|number|name|code)?"
    "|(case|pt)(ids?|barcode|identifier|no|nr|num|number|submitterid)"
)
SAMPLE_ID = (
    "samples?(ids?|names?|barcode|identifier|no|number)?|(bcr|tumou?r)samplebarcode",
    "cells?(ids?|names?|barcode)?|barcodes?|geoaccession|specimen(id)?",
    f"{PATIENT}|cases?",
    "(case)?submitterid",
)
ANY_ID = ("id|names?|identifier|index|rownames?|unnamed0",)
LABEL = (*SYMBOL, *GENE_ID, *SAMPLE_ID, *ANY_ID)
# Headers that name a measure rather than a sample.
MEASURE = (
    "unstranded|(raw|read|normali[sz]ed|expected|est)?counts?|numreads|values?|expression",
    "tpm|fpkm|rpkm|scaledestimate|readspermillion.*",
)
SUMMARY = "(grand)?totals?|sum|mean|average"
REMARK = "remarks?|notes?|comments?"
# Columns that describe a gene, as GDC, featureCounts, GCT and BioMart tables have them.
GENE_DETAIL = (
    "(gene)?(description|title|(bio)?type|length)|chr|chrom(osome)?|start|end|strand|cytoband|locus(id)?",
    "effectivelength|transcriptids?|crossmapped",
)


def is_named(name: str, *patterns: str) -> bool:
    """Case, spaces and punctuation do not count."""
    return bool(_compiled(patterns).fullmatch(_letters(name)))


def all_named(header: Sequence[str], *patterns: str) -> list[int]:
    # A service meets the same few headers again and again. A long one would be too much to keep.
    search = (
        _all_named
        if len(header) <= _REMEMBERED and sum(map(len, header)) <= 32 * _REMEMBERED
        else _all_named.__wrapped__
    )
    return list(search(tuple(header), patterns))


@lru_cache(maxsize=64)
def _all_named(header: tuple[str, ...], patterns: tuple[str, ...]) -> list[int]:
    matches = _compiled(patterns).fullmatch
    return [at for at, name in enumerate(header) if matches(_letters(name))]


def first_named(header: Sequence[str], patterns: Sequence[str]) -> int | None:
    named = all_named(header, *patterns)
    return next((at for pattern in patterns for at in named if is_named(header[at], pattern)), None)


def count_known(ids: Collection[str], known_samples: Collection[str]) -> tuple[int, int]:
    """How many known samples are among the ids: by themselves or their TCGA patient, and by themselves."""
    if not known_samples:
        return 0, 0
    keys = {join_key(id) for id in set(ids)}
    patients = {patient_of(key) for key in keys if key.startswith("TCGA")} - {None}
    known = _keys_of(tuple(known_samples))
    direct = known & keys
    by_patient = sum(patient_of(key) in patients for key in known - direct) if patients else 0
    return len(direct) + by_patient, len(direct)


@lru_cache(maxsize=1)
def _keys_of(samples: tuple[str, ...]) -> set[str]:
    """Each column of a table is compared with the same samples."""
    return set(map(join_key, samples))


@cache
def _compiled(patterns: tuple[str, ...]) -> re.Pattern[str]:
    return re.compile("|".join(patterns))


def _letters(name: str) -> str:
    return name.lower() if name.isalnum() else _PUNCTUATION.sub("", name.lower())
