"""Turning what a user sends, files or JSON samples, into matrices for the scorer."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import chain, groupby
from typing import Any

import numpy as np

from prognosig_contracts.files import Source, read_clinical, read_expression
from prognosig_contracts.files.expression import read_in_parts
from prognosig_contracts.files.orientation import Orientation
from prognosig_contracts.joining import clinical_rows, joined_columns, merge_layers
from prognosig_contracts.samples import Sample
from prognosig_contracts.tables import Floats, Matrix, Table


def from_samples(samples: Sequence[Sample]) -> list[Matrix]:
    """One matrix for each run of samples that name the same things, which keeps their order."""
    batch: list[Matrix] = []
    before = 0
    for genes, run in groupby(samples, lambda one: tuple(one.expression)):
        alike = list(run)
        values = np.fromiter(
            chain.from_iterable(one.expression.values() for one in alike), float, len(alike) * len(genes)
        )
        batch += with_values(alike, genes, values.reshape(len(alike), len(genes)), before)
        before += len(alike)
    return batch


def with_values(samples: Sequence[Sample], genes: Sequence[str], values: Floats, before: int = 0) -> list[Matrix]:
    """For samples whose expression is in `values` already. `before` samples precede them in the request."""
    batch, start = [], 0
    for covariates, run in groupby(samples, lambda one: tuple(one.clinical)):
        alike = list(run)
        annotations = {name: [_as_text(one.clinical[name]) for one in alike] for name in covariates}
        if any(sizes := [one.library_size for one in alike]):
            annotations["library_size"] = list(map(_as_text, sizes))
        ids = [str(number if one.id is None else one.id) for number, one in enumerate(alike, before + start + 1)]
        batch.append(Matrix(ids, genes, values[start : start + len(alike)], annotations))
        start += len(alike)
    return batch


def _as_text(value: str | float | None) -> str | None:
    return None if value is None else str(value).strip() or None


def from_sources(
    sources: Sequence[Source],
    *,
    genes: Sequence[str],
    annotations: Sequence[str],
    clinical: Source | None = None,
    genes_in: Orientation | None = None,
    probes: Source | None = None,
) -> Iterable[Matrix]:
    """Reads only the `genes` and `annotations`. Files with the same samples are layers; others are more samples.

    With nothing to join it to, a file of cells is read in parts, as they are asked for.
    """
    options: dict[str, Any] = {"wanted": genes, "annotations": annotations, "genes_in": genes_in, "probes": probes}
    if len(sources) == 1 and clinical is None:
        return read_in_parts(sources[0], **options)
    batch = merge_layers([read_expression(source, **options) for source in sources])
    if clinical is None:
        return batch
    table = read_clinical(clinical, known_samples=[sample for matrix in batch for sample in matrix.samples])
    return [part for matrix in batch for part in _with_clinical(matrix, table, annotations)]


def _with_clinical(matrix: Matrix, table: Table, wanted: Sequence[str]) -> list[Matrix]:
    """A sample with no clinical row gets no clinical columns, so the scorer refuses it rather than imputes."""
    names = {name.casefold() for name in wanted}
    columns = [name for name in table.columns if name.casefold() in names]
    if not columns:
        return [matrix]
    rows = clinical_rows(matrix.samples, table, columns)
    joined = replace(matrix, annotations={**matrix.annotations, **joined_columns(table, rows, columns)})
    parts, start = [], 0
    for has_row, run in groupby(rows, lambda row: row is not None):
        stop = start + len(list(run))
        parts.append((joined if has_row else matrix).take(range(start, stop)))
        start = stop
    return parts
