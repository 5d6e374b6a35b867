"""What each tumour is made of, from the labels of its cells."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from prognosig_contracts.files.columns import PATIENT, all_named
from prognosig_contracts.predictions import UNKNOWN
from prognosig_contracts.tables import Cells

if TYPE_CHECKING:
    from pandas import DataFrame

_TUMOUR_COLUMNS = ("tumou?r(ids?|names?)|(sample|specimen|biopsy)(ids?|names?)?|origident", PATIENT)
_NO_TUMOUR = "(not given)"


def tumour_column(columns: Mapping[str, Cells]) -> str | None:
    """A column that is named for samples, or else for patients, and does not merely name the cells.

    One that divides the cells comes first: Seurat gives them all one `orig.ident` unless told otherwise.
    """
    names = list(columns)
    named = [names[at] for pattern in _TUMOUR_COLUMNS for at in all_named(names, pattern)]
    usable = [name for name in named if any(columns[name]) and len(set(columns[name])) < len(columns[name])]
    return min(usable, key=lambda name: len(set(columns[name])) == 1, default=None)


def composition(calls: Cells, tumours: Cells, labels: Sequence[str]) -> DataFrame:
    import pandas as pd

    header, rows = composition_table(calls, tumours, labels)
    return pd.DataFrame(rows, columns=header)


def composition_table(calls: Cells, tumours: Cells, labels: Sequence[str]) -> tuple[list[str], list[list[object]]]:
    """One row a tumour. A refused cell has no call. A share is of the cells that were scored, `unknown` ones too.

    `predominant` is the commonest label, which may be `unknown`. It names all that tie, and none if all were refused.
    """
    counts: dict[str, Counter[str | None]] = {}
    for tumour, call in zip(tumours, calls, strict=True):
        counts.setdefault(tumour or _NO_TUMOUR, Counter())[call] += 1
    kinds, rows = list(dict.fromkeys([*labels, UNKNOWN])), []
    for tumour, own in sorted(counts.items()):
        scored, most = own.total() - own[None], max(own[kind] for kind in kinds)
        predominant = " = ".join(kind for kind in kinds if own[kind] == most) if scored else ""
        shares = [count / scored if scored else float("nan") for count in (most, *(own[kind] for kind in kinds))]
        rows.append([tumour, predominant, shares[0], own.total(), own[UNKNOWN], own[None], *shares[1:]])
    header = ["tumour", "predominant", "predominant_fraction", "cells", "unknown", "refused"]
    return [*header, *(f"share_{kind}" for kind in kinds)], rows
