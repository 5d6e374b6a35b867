"""Judging a matrix's units from its values, and bringing it to the scale that models are fitted on."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import compress
from typing import Literal

import numpy as np

from prognosig_contracts.alignment import dense
from prognosig_contracts.card import TransformName, Units
from prognosig_contracts.errors import InputError, some
from prognosig_contracts.tables import DenseOrSparse, Floats, Ints, Matrix
from prognosig_registry.frozen import Layer, Transform
from prognosig_registry.scoring.diagnosis import LOG_CEILING, has_fractions
from prognosig_registry.scoring.transforms import logged, ranked, totals_and_cover
from prognosig_training.stats.moments import moments

# With this many genes, their total is the library size that a lab would report.
_WHOLE_TRANSCRIPTOME = 18_000
_FEWEST_TO_RANK = 20
BY_TOTAL = ("log-cpm", "log-cp10k")


def _stored(values: DenseOrSparse) -> Floats:
    return values if isinstance(values, np.ndarray) else np.append(values.data, 0)


def _extremes(values: DenseOrSparse) -> tuple[float, float]:
    stored = _stored(values)
    return float(np.nanmin(stored)), float(np.nanmax(stored))


def _whole_numbers(values: DenseOrSparse) -> bool:
    stored = np.atleast_2d(_stored(values))
    # The first row mostly settles it.
    return not (has_fractions(stored[:1, :1000]).any() or has_fractions(stored).any())


def detect_units(values: DenseOrSparse) -> Units:
    lowest, highest = _extremes(values)
    if lowest >= 0:
        mostly_zero = not isinstance(values, np.ndarray) or np.mean(values == 0) > 0.3
        if _whole_numbers(values) and (highest > LOG_CEILING or mostly_zero):
            return "counts"
        return "linear" if highest > LOG_CEILING else "log"
    summary = moments(values)
    offsets, deviations = np.abs(summary.mean[summary.varying]), summary.deviation[summary.varying]
    if not len(offsets):
        return "log"
    standardised = np.quantile(offsets, 0.75) < 0.3 and 0.75 < np.median(deviations) < 1.35
    centred = np.median(offsets / deviations) < 0.01
    return "z-score" if standardised or centred else "linear" if np.median(offsets) > LOG_CEILING else "log"


def default_transform(values: DenseOrSparse, units: Units, *, cells: bool) -> TransformName:
    if units == "counts":
        return "log-cp10k" if cells else "log-cpm"
    if units != "linear" or _extremes(values)[0] < 0:
        return "none"
    # Cells have no scale check that would notice another depth, so their totals are evened out instead.
    return "log-cp10k" if cells else "log2"


def _check_one_scale(matrix: Matrix, *, cells: bool) -> None:
    """A few large values, or a few samples without any, mean that the largest value misleads about the units."""
    large = matrix.values > LOG_CEILING
    by_gene, by_sample = large.sum(axis=0), large.sum(axis=1)
    remedy = "Correct that, or say which scale is meant: `--set transform=none` for logs, `log2` for unlogged values."
    if np.count_nonzero(by_gene) < min(20, len(by_gene) / 100) or np.count_nonzero(by_sample) < len(by_sample) / 10:
        genes = some(compress(matrix.features, by_gene))
        samples = some(compress(matrix.samples, by_sample))
        raise InputError(f"The expression looks logged, but {genes} is over {LOG_CEILING:g} in {samples}. {remedy}")
    if not cells and np.median(by_sample) >= 30 and not by_sample.all():
        samples = some(compress(matrix.samples, by_sample == 0))
        raise InputError(f"The expression looks unlogged, but {samples} looks logged already. {remedy}")


def fit_transform(
    matrix: Matrix,
    name: TransformName | Literal["auto"],
    *,
    cells: bool,
    rank_among: Ints,
    library_sizes: tuple[str, Floats] | None = None,
) -> tuple[Transform, DenseOrSparse]:
    """The transform and its result. A sample's result depends on that sample alone, so it may precede the folds."""
    layer_of = np.array([matrix.layers[feature] for feature in matrix.features] if matrix.layers else [])
    parts = {layer: np.flatnonzero(layer_of == layer) for layer in dict.fromkeys(layer_of.tolist())}
    if cells and any(detect_units(matrix.values[:, own]) in ("counts", "linear") for own in parts.values()):
        raise InputError("A cell model takes one total for each cell. Give one file, or every layer on a log scale.")
    if cells or not parts:
        return _fit_layer(matrix, name, cells, rank_among, library_sizes)
    layers: list[Layer] = []
    transformed = np.empty(matrix.values.shape)
    for layer, own in parts.items():
        values = dense(matrix.values[:, own])
        part = replace(matrix, features=list(compress(matrix.features, layer_of == layer)), values=values)
        among = np.flatnonzero(np.isin(own, rank_among))
        try:
            transform, transformed[:, own] = _fit_layer(
                part, name if len(among) else "auto", False, among, None if layers else library_sizes
            )
        except InputError as error:
            raise InputError(f"In the {layer}: {error}") from None
        # A sample has one library size, which is the first layer's.
        transform = transform.model_copy(update={"library_size": "unused"} if layers else {})
        layers.append(Layer(name=layer, genes=list(part.features), transform=transform))
    return Transform.of_layers(layers), transformed


def _fit_layer(
    matrix: Matrix,
    name: TransformName | Literal["auto"],
    cells: bool,
    rank_among: Ints,
    library_sizes: tuple[str, Floats] | None,
) -> tuple[Transform, DenseOrSparse]:
    values = matrix.values
    lowest, highest = _extremes(values)
    units = detect_units(values)
    if name == "auto":
        name = default_transform(values, units, cells=cells)
        if name != "none" and units == "linear":
            _check_one_scale(matrix, cells=cells)
    if name not in ("none", "rank") and lowest < 0:
        raise InputError(f"The expression has negative values, so '{name}' cannot apply. Use `--set transform=none`.")
    if library_sizes and name not in BY_TOTAL:
        raise InputError(f"`--set library_size` is for counts, but the transform is '{name}'. Leave it out.")
    transform = Transform(name=name, units=units, whole_numbers=_whole_numbers(values), lowest=lowest, highest=highest)
    if name == "rank":
        if len(rank_among) < _FEWEST_TO_RANK:
            raise InputError(f"Ranks need at least {_FEWEST_TO_RANK} genes. Give more, or use another transform.")
        measured = moments(values).measured[rank_among]
        with_basis = _with_basis(transform, [matrix.features[gene] for gene in rank_among], measured)
        return with_basis, ranked(dense(values), dense(values[:, rank_among]))
    if name not in BY_TOTAL:
        return transform, logged(values, name)
    if library_sizes:
        column, totals = library_sizes
        required = transform.model_copy(update={"library_size": "required", "library_size_column": column})
        return required, logged(values, name, totals)
    transform = _with_basis(transform, matrix.features, moments(values).mean)
    if len(matrix.features) >= _WHOLE_TRANSCRIPTOME:
        transform = transform.model_copy(update={"library_size": "accepted"})
    sums, cover = totals_and_cover(values, np.array(transform.basis_shares))
    return transform, logged(values, name, sums / cover)


def _with_basis(transform: Transform, genes: Sequence[str], weights: Floats) -> Transform:
    return transform.model_copy(update={"basis": list(genes), "basis_shares": (weights / weights.sum()).tolist()})
