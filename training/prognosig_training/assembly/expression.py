"""Reading a recipe's expression layers, and choosing the genes that a method may select from."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from prognosig_contracts.alignment import with_approved_names
from prognosig_contracts.errors import InputError, counted, some
from prognosig_contracts.genes import find_features
from prognosig_contracts.genes.hgnc import approved
from prognosig_contracts.joining import join_layers
from prognosig_contracts.tables import Floats, Ints, Matrix
from prognosig_training.assembly.classes import is_mirna
from prognosig_training.stats.moments import moments

MAX_MISSING_VALUES = 0.3


def one_matrix(layers: Sequence[Matrix], remarks: list[str]) -> Matrix:
    """The layers side by side, under approved symbols, with one column a gene."""
    named = []
    for layer in layers:
        _check_values(layer)
        matrix, naming = with_approved_names(layer if len(layers) == 1 else _without_empty_samples(layer))
        named.append(matrix)
        if naming.renamed:
            examples = some((f"{old} is {new}" for old, new in naming.renamed.items()), 3)
            remarks.append(f"{counted(len(naming.renamed), 'feature')} took the approved name: {examples}.")
        if naming.ambiguous:
            names = counted(len(naming.ambiguous), "name")
            remarks.append(f"{names} could mean several genes, and stayed unchanged: {some(naming.ambiguous)}.")
        if repeated := len(layer.features) - len(matrix.features):
            remarks.append(
                f"{counted(repeated, 'feature')} repeated another's gene; each sample keeps the highest value."
            )
    if len(named) == 1:
        return named[0]
    joined = join_layers(named)
    if len(set(joined.features)) < len(joined.features):
        shared = set(named[-1].features) & {name for layer in named[:-1] for name in layer.features}
        raise InputError(
            f"The expression files repeat features ({some(sorted(shared))}). They must be different layers of the "
            "same samples, such as genes and miRNAs."
        )
    return replace(joined, layers=layer_names([layer.features for layer in named]))


def layer_names(layers: Sequence[Sequence[str]]) -> dict[str, str]:
    """Each feature's layer, called by what it holds, since a file's name may say too much or nothing."""
    names: list[str] = []
    for number, features in enumerate(layers, 1):
        holding = {
            "miRNA layer": sum(map(is_mirna, features)),
            "gene layer": sum(one.upper() in approved() for one in features),
        }
        mostly = (name for name, count in holding.items() if 2 * count > len(features) and name not in names)
        names.append(next(mostly, f"layer of file {number}"))
    return {feature: name for name, features in zip(names, layers, strict=True) for feature in features}


def _without_empty_samples(layer: Matrix) -> Matrix:
    """A sample that failed in one assay is often kept in its table, as blanks or zeros."""
    empty = (abs(layer.values) > 0).sum(axis=1) == 0
    return layer.take(np.flatnonzero(~empty).tolist()) if len(layer.features) >= 10 and 0 < empty.mean() < 1 else layer


def _check_values(matrix: Matrix) -> None:
    stored = matrix.values if isinstance(matrix.values, np.ndarray) else matrix.values.data
    if not matrix.features or np.isnan(stored).all():
        raise InputError(f"{matrix.source} holds no expression values. Check the file.")
    if np.nanmax(stored) > 1e15 or np.nanmin(stored) < -1e15:
        rows, genes = (abs(matrix.values) > 1e15).nonzero()
        raise InputError(
            f"{matrix.source} has an infinite value for {matrix.features[genes[0]]} in sample "
            f"{matrix.samples[rows[0]]}, perhaps the log of zero. Use log2(x + 1), or leave it empty."
        )


def without_clinical_columns(matrix: Matrix, clinical: Collection[str], outcome: Collection[str]) -> Matrix:
    """Clinical columns that were pasted into an expression table would pass for genes, and leak the outcome."""

    def among(names: Collection[str]) -> set[str]:
        folded = {name.casefold() for name in names}
        # A gene may share its name with a clinical column, such as its mutation status.
        return {name for name in matrix.features if name.casefold() in folded and approved().get(name.upper()) != name}

    if leaked := among(outcome):
        raise InputError(
            f"{matrix.source} holds the outcome ({some(sorted(leaked))}) among its genes, so other clinical columns "
            "may be there too. Keep those in the --clinical file only. If one file holds both, give it as "
            "--expression and as --clinical, and list the genes with --genes."
        )
    if not (pasted := among(clinical)):
        return matrix
    genes = [column for column, name in enumerate(matrix.features) if name not in pasted]
    return replace(matrix, features=[matrix.features[column] for column in genes], values=matrix.values[:, genes])


def check_no_copy_of_outcome(matrix: Matrix, candidates: Ints, outcomes: Sequence[Floats]) -> None:
    """The outcome under another name, or in another unit, is found by its values."""
    unknown = [gene for gene in candidates if matrix.features[gene].upper() not in approved()]
    if not unknown or not isinstance(matrix.values, np.ndarray):
        return
    values = np.nan_to_num(matrix.values[:, unknown])
    spread = values.std(axis=0) + 1e-30
    for outcome in outcomes:
        correlation = (outcome - outcome.mean()) @ values / (len(values) * spread * (outcome.std() + 1e-30))
        if len(copies := np.flatnonzero(np.abs(correlation) > 0.9999)):
            raise InputError(
                f"'{matrix.features[unknown[copies[0]]]}' in {matrix.source} is a copy of the outcome, not a gene. "
                "Remove it, and any other clinical column, from the expression data."
            )


def candidate_genes(matrix: Matrix, listed: Sequence[str] | None, remarks: list[str]) -> Ints:
    candidates = np.arange(len(matrix.features))
    if listed is not None:
        positions = find_features(listed, matrix.features)
        absent = [gene for gene, found in zip(listed, positions, strict=True) if not found]
        if len(absent) == len(listed):
            raise InputError(
                f"None of the --genes ({some(listed)}) is in the expression data ({some(matrix.features)}). "
                "Check that both use names of the same kind."
            )
        candidates = np.unique([position for found in positions for position in found])
        if absent:
            remarks.append(
                f"{len(absent):,} of the {len(listed):,} listed genes are not in the cohort: {some(absent)}."
            )
    summary = moments(matrix.values)
    usable = (summary.varying & (summary.measured >= (1 - MAX_MISSING_VALUES) * len(matrix.samples)))[candidates]
    if not usable.any():
        raise InputError("Every gene is constant or mostly missing in these samples. Check the expression data.")
    if not usable.all():
        names = some(matrix.features[gene] for gene in candidates[~usable])
        remarks.append(
            f"{np.sum(~usable):,} genes are constant, or missing in over {MAX_MISSING_VALUES:.0%} of samples: {names}."
        )
    return candidates[usable]
