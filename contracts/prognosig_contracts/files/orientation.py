"""Whether a table's genes are its rows or its columns."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from ..errors import InputError
from ..genes import find_features, recognised_share
from .columns import GENE_ID, SAMPLE_ID, SYMBOL, all_named, count_known

Orientation = Literal["rows", "columns"]

_SAMPLE_LIKE = re.compile(r"TCGA[-.]|GSM\d|[SE]RR\d|GTEX[-.]|[ACGT]{12,}|(?i:sample|patient)")
_PROBE_LIKE = re.compile(r".*_at$|ILMN_\d|A_\d\d_P\d|cg\d{8}|ENS[A-Z]*[GT]\d|[NX][MR]_\d|MIMAT|(?i:gene|probe)")
_ENOUGH_NAMES = 200


@dataclass(frozen=True)
class Clues:
    """What the caller knows about a table."""

    wanted: Sequence[str] | None = None
    annotations: Collection[str] = ()
    known_samples: Collection[str] = ()
    genes_in: Orientation | None = None
    probes: Mapping[str, str] = field(default_factory=dict)

    def annotations_among(self, names: Sequence[str]) -> dict[int, str]:
        """Their positions, with the caller's spelling. The gene PGR is not the covariate pgr."""
        asked = {name.casefold(): name for name in self.annotations}
        found = {at: asked[name.casefold()] for at, name in enumerate(names) if name.casefold() in asked}
        return {at: name for at, name in found.items() if not self._is_gene(names[at], name)}

    def _is_gene(self, name: str, asked: str) -> bool:
        return name in (self.wanted or ()) or (name != asked and name.isupper() and recognised_share([name]) == 1)


def find_orientation(
    name: str, header: list[str], corners: list[str], genes: list[str], samples: list[str], clues: Clues
) -> Orientation:
    """`genes` and `samples` are the row labels under each reading; `corners` head the label columns."""
    for for_rows, for_columns in _evidence(header, corners, genes, samples, clues):
        if for_rows > 2 * for_columns:
            return "rows"
        if for_columns > 2 * for_rows:
            return "columns"
    if clues.wanted is not None and not any(find_features(clues.wanted, header + genes)):
        return "columns"  # no gene is there either way, which the scorer will say
    raise InputError(
        f"Cannot tell whether the genes of {name} are its rows or its columns. "
        "Say which with --genes-in rows|columns, or head the first column 'gene' or 'sample'."
    )


def names_samples(names: list[str], clues: Clues) -> bool:
    return _share(_SAMPLE_LIKE, names) > 0.5 or _mostly_known(names, clues) > 0


def gene_likeness(names: list[str]) -> float:
    # Numbers are not thinned out: it is their lack of gaps that gives row numbers away.
    first = names[:_ENOUGH_NAMES]
    chosen = first if all(map(str.isdigit, first)) else names[:: len(names) // _ENOUGH_NAMES + 1]
    share = max(recognised_share(chosen), _share(_PROBE_LIKE, chosen))
    return share if share >= 0.25 else 0


def _evidence(
    header: list[str], corners: list[str], genes: list[str], samples: list[str], clues: Clues
) -> Iterator[tuple[float, float]]:
    """Support for genes in rows and for genes in columns, from the strongest kind to the weakest."""
    features = {*(clues.wanted or ()), *clues.probes}
    yield len(features.intersection(genes)), len(features.intersection(header))
    yield _mostly_known(header, clues), _mostly_known(samples, clues)
    yield len(clues.annotations_among(genes)), len(clues.annotations_among(header))
    likeness = gene_likeness(genes), gene_likeness(header)
    if max(likeness) > 0.5:
        yield likeness
    if wanted := clues.wanted:
        yield sum(map(bool, find_features(wanted, genes))), sum(map(bool, find_features(wanted, header)))
    yield _share(_SAMPLE_LIKE, header), _share(_SAMPLE_LIKE, samples)
    yield count_known(header, clues.known_samples)[0], count_known(samples, clues.known_samples)[0]
    yield bool(all_named(corners, *SYMBOL, *GENE_ID)), 0
    yield likeness
    # Last, because Xena heads its column of genes "sample".
    yield 0, bool(all_named(corners, *SAMPLE_ID))


def _mostly_known(names: list[str], clues: Clues) -> float:
    """The share of names that are known samples, if it is too large for chance, as with numeric ids."""
    matches = count_known(names, clues.known_samples)[0]
    return matches / len(names) if matches and 2 * matches >= len(names) else 0


def _share(pattern: re.Pattern[str], names: list[str]) -> float:
    first = names[:_ENOUGH_NAMES]
    return sum(bool(pattern.match(name)) for name in first) / max(len(first), 1)
