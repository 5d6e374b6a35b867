"""Joining by sample id: expression layers to each other, and samples to their clinical rows."""

from collections.abc import Iterable, Sequence

import numpy as np

from prognosig_contracts.alignment import dense
from prognosig_contracts.barcodes import is_normal, join_key, patient_of
from prognosig_contracts.errors import InputError, some
from prognosig_contracts.tables import Cells, Matrix, Table

# `TCGA-A1-A0SB-01`: the part of a barcode that names the tissue sample, before the vial and the aliquot.
_SAMPLE_BARCODE = 15


def _keys(sample: str) -> list[str]:
    """From the whole id to, for a TCGA barcode, its vial, its sample and its patient."""
    patient = patient_of(sample)
    shorter = [sample.strip()[: _SAMPLE_BARCODE + 1], sample.strip()[:_SAMPLE_BARCODE], patient] if patient else []
    return list(dict.fromkeys(join_key(part) for part in (sample, *shorter)))


def _matches(samples: Sequence[str], ids: Sequence[str]) -> list[list[int]]:
    """For each sample, the positions of the closest ids.

    Barcodes match within one tissue sample, whatever the aliquot. A patient's barcode stands for the tumour.
    """
    exact: dict[str, list[int]] = {}
    whole: dict[str, list[int]] = {}
    longer: dict[str, list[int]] = {}
    for position, name in enumerate(ids):
        own, *shorter = _keys(name)
        exact.setdefault(name, []).append(position)
        whole.setdefault(own, []).append(position)
        for key in shorter[:-1] if is_normal(name) else shorter:
            longer.setdefault(key, []).append(position)

    def closest(sample: str) -> list[int]:
        *tissue, patient = _keys(sample)
        found = [index[key] for key in tissue or [patient] for index in (whole, longer) if key in index]
        return found[0] if found else whole.get(patient, [])

    return [exact.get(sample) or closest(sample) for sample in samples]


def clinical_rows(samples: Sequence[str], table: Table, used: Sequence[str]) -> list[int | None]:
    """Each sample's row, if any. Several rows may match a sample only if they agree in the `used` columns."""
    matches = _matches(samples, table.ids)
    if not any(matches):
        raise InputError(
            f"No sample id is shared by the expression data ({some(samples, 3)}) and {table.source} "
            f"({some(table.ids, 3)}). Give both the same ids."
        )
    for sample, rows in zip(samples, matches, strict=True):
        for column in used if len(rows) > 1 else ():
            if len({table.columns[column][row] for row in rows}) > 1:
                raise InputError(
                    f"In {table.source}, {len(rows)} rows match sample {sample} and differ in '{column}'. "
                    "Keep one row for each sample."
                )
    return [rows[0] if rows else None for rows in matches]


def joined_columns(table: Table, rows: Sequence[int | None], names: Iterable[str]) -> dict[str, Cells]:
    return {name: [None if row is None else table.columns[name][row] for row in rows] for name in names}


def join_layers(layers: Sequence[Matrix]) -> Matrix:
    """The features of all the layers, for the samples of the first that every layer has."""
    joined = layers[0]
    for layer in layers[1:]:
        matches = _matches(joined.samples, layer.samples)
        shared = [row for row, rows in enumerate(matches) if rows]
        if not shared:
            raise InputError(
                f"No sample id is shared by {joined.source} ({some(joined.samples, 3)}) and {layer.source} "
                f"({some(layer.samples, 3)}). Several expression files must be layers of the same samples. To train "
                "on several cohorts, add `--set batch=file`."
            )
        partners = [min(matches[row], key=layer.samples.__getitem__) for row in shared]
        joined = _side_by_side(joined.take(shared), layer.take(partners))
    return joined


def merge_layers(matrices: Sequence[Matrix]) -> list[Matrix]:
    """For scoring: a file that adds new features to samples of an earlier one is a layer; any other, more samples.

    No sample is dropped. One that a layer lacks has that layer's features missing.
    """
    merged: list[Matrix] = []
    for matrix in matrices:
        for position, earlier in enumerate(merged):
            if set(earlier.features).isdisjoint(matrix.features) and any(
                matches := _matches(earlier.samples, matrix.samples)
            ):
                partners = [min(rows, key=matrix.samples.__getitem__, default=0) for rows in matches]
                layer = matrix.take(partners)
                values = np.where(np.array([bool(rows) for rows in matches])[:, None], dense(layer.values), np.nan)
                merged[position] = _side_by_side(earlier, Matrix(layer.samples, layer.features, values))
                used = {row for rows in matches for row in rows}
                matrix = matrix.take([row for row in range(len(matrix.samples)) if row not in used])
                break
        if matrix.samples:
            merged.append(matrix)
    return merged


def _side_by_side(left: Matrix, right: Matrix) -> Matrix:
    if isinstance(left.values, np.ndarray) and isinstance(right.values, np.ndarray):
        values = np.hstack([left.values, right.values])
    else:
        from scipy import sparse

        values = sparse.hstack([sparse.csr_array(left.values), sparse.csr_array(right.values)], format="csr")
    annotations = {**right.annotations, **left.annotations}
    source_names = {**left.source_names, **right.source_names}
    return Matrix(left.samples, [*left.features, *right.features], values, annotations, left.source, source_names)
