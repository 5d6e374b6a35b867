"""Several cohorts in one training set: stacking their files, and saying which batch each sample is of."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from prognosig_contracts.alignment import dense, with_approved_names
from prognosig_contracts.barcodes import join_key
from prognosig_contracts.errors import InputError, some
from prognosig_contracts.tables import Ints, Matrix
from prognosig_training.assembly.roster import Roster
from prognosig_training.assembly.scale import default_transform, detect_units, fit_transform
from prognosig_training.cohort import Cohort

# The column that numbers each sample's file, from 1.
FILE = "file"
_SMALLEST_BATCH = 10


def stack_cohorts(files: Sequence[Matrix], remarks: list[str]) -> list[Matrix]:
    """One matrix a layer. Files that share most of their features are cohorts of one layer."""
    layers: list[list[Matrix]] = []
    for file in (with_approved_names(one)[0] for one in files):
        own = next((layer for layer in layers if _overlap(layer[0], file)), None)
        if own is None:
            layers.append([file])
        else:
            own.append(file)
    return [_stacked(cohorts, remarks) for cohorts in layers]


def _overlap(one: Matrix, other: Matrix) -> bool:
    return 2 * len(set(one.features) & set(other.features)) > min(len(one.features), len(other.features))


def _stacked(cohorts: Sequence[Matrix], remarks: list[str]) -> Matrix:
    first, samples = cohorts[0], [sample for one in cohorts for sample in one.samples]
    files_of = Counter(key for one in cohorts for key in set(map(join_key, one.samples)))
    if twice := [sample for sample in first.samples if files_of[join_key(sample)] > 1] or [
        sample for sample in samples if files_of[join_key(sample)] > 1
    ]:
        raise InputError(f"Several cohorts have the samples {some(twice, 3)}. Keep each once, under an id of its own.")
    if len({default_transform(one.values, detect_units(one.values), cells=False) for one in cohorts}) > 1:
        raise InputError("The cohorts are in different units. Give them all on a log scale.")
    shared = sorted(set.intersection(*(set(one.features) for one in cohorts)))
    if lost := len({name for one in cohorts for name in one.features}) - len(shared):
        remarks.append(f"{lost:,} features are not in every cohort, and {len(shared):,} are.")
    values = np.vstack([dense(one.values[:, np.searchsorted(one.features, shared)]) for one in cohorts])
    annotations = {
        name: [cell for one in cohorts for cell in one.annotations.get(name, [None] * len(one.samples))]
        for name in dict.fromkeys(name for one in cohorts for name in one.annotations)
    }
    if len(cohorts) > 1:
        annotations[FILE] = [str(number) for number, one in enumerate(cohorts, 1) for _ in one.samples]
    features = [first.source_names.get(name, name) for name in shared]
    return Matrix(samples, features, values, annotations, first.source)


def read_batches(roster: Roster, column: str, reference: str | None) -> Ints:
    """Batch 0 is the reference: by default the first file, or a column's largest batch."""
    name, cells = roster.name(column), [cell or "" for cell in roster.cells(column)]
    sizes = Counter(cells)
    if len(sizes) < 2:
        raise InputError(f"Every sample has {name}={cells[0]}, so there is nothing to merge. Leave out `--set batch`.")
    if small := [level for level, size in sizes.items() if size < _SMALLEST_BATCH]:
        raise InputError(
            f"ComBat needs {_SMALLEST_BATCH} samples a batch, and {name}={some(small)} has fewer. "
            f"Merge it with another, or exclude it with `--where {name}!=VALUE`."
        )
    reference = reference or ("1" if name == FILE and "1" in sizes else sizes.most_common(1)[0][0])
    if reference not in sizes:
        raise InputError(f"No sample has {name}={reference}. Choose reference_batch from: {some(sorted(sizes), 20)}.")
    roster.remarks.append(
        f"ComBat brings {len(sizes)} batches to the scale of {name}={reference} in each fold. The model takes samples "
        "on that scale; `prognosig adapt` maps it to another."
    )
    order = [reference, *sorted(sizes.keys() - {reference})]
    return np.array([order.index(cell) for cell in cells], dtype=np.intp)


def as_served(cohort: Cohort) -> Cohort:
    """The samples that are on the scale that the model takes."""
    if cohort.features.batches is None:
        return cohort
    own = cohort.take(np.flatnonzero(cohort.features.batches == 0))
    if any(one.name != "none" for one in own.transform.each):
        return own
    # Log values, log ratios and z-scores all go untransformed, and the reference has only one of them.
    return replace(own, transform=fit_transform(own.raw, "none", cells=False, rank_among=own.features.genes)[0])
