"""Reads a recipe's files and joins them by sample."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from prognosig_contracts.errors import InputError, counted
from prognosig_contracts.files import Source, read_expression
from prognosig_contracts.files.clinical import ClinicalFile
from prognosig_contracts.files.sources import path_of
from prognosig_contracts.joining import clinical_rows, joined_columns
from prognosig_contracts.recipe import CohortOptions, Recipe
from prognosig_contracts.tables import Matrix, Table
from prognosig_training.assembly.batches import stack_cohorts
from prognosig_training.assembly.covariates import split_covariate
from prognosig_training.assembly.expression import one_matrix, without_clinical_columns
from prognosig_training.assembly.patients import PATIENT_COLUMNS
from prognosig_training.assembly.roster import Roster, split_condition

if TYPE_CHECKING:
    from prognosig_training.methods import Method


def read_inputs(recipe: Recipe, method: Method, genes: Sequence[str] | None) -> tuple[Matrix, Roster, int]:
    """The expression, its samples' clinical data, and how many samples were read."""
    outcome = [name for name in (recipe.time, recipe.event, recipe.label) if name]
    covariates = [split_covariate(text)[0] for text in recipe.covariates]
    if both := {name.casefold() for name in outcome} & {name.casefold() for name in covariates}:
        raise InputError(
            f"'{both.pop()}' is the outcome, so it cannot also be a covariate. Leave it out of --covariates."
        )
    if method.batch and method.batch.casefold() in {name.casefold() for name in outcome}:
        raise InputError(f"'{method.batch}' is the outcome, so it cannot be the batch. Name the cohort's column.")
    return read_joined(
        recipe, genes, outcome, [*covariates, method.library_size, method.batch], cohorts=bool(method.batch)
    )


def read_joined(
    recipe: CohortOptions,
    genes: Sequence[str] | None,
    outcome: Sequence[str],
    others: Sequence[str | None] = (),
    *,
    cohorts: bool = False,
) -> tuple[Matrix, Roster, int]:
    """`outcome` and `others` are the clinical columns that will be used. With `cohorts`, files may add samples."""
    conditions = [split_condition(condition)[0] for condition in recipe.where]
    used = [name for name in (*outcome, *others, *conditions, recipe.group) if name]
    check_rereadable(*recipe.expression, recipe.clinical, recipe.probes)
    clinical = None if recipe.clinical is None else ClinicalFile(recipe.clinical)
    # Its ids tell which way round the expression is.
    known = clinical.ids() if clinical else ()
    layers = [_read_layer(source, recipe, known, genes) for source in recipe.expression]
    table = clinical.table(layers[0].samples) if clinical else None
    if outcome and table is None and not any(set(layer.annotations) - set(PATIENT_COLUMNS) for layer in layers):
        raise InputError(
            f"{layers[0].source} has no clinical data of its own. Give the outcome's table with --clinical."
        )
    remarks: list[str] = []
    layers = [
        without_clinical_columns(
            layer, () if table is None or _is_also_clinical(source, recipe) else table.columns, outcome
        )
        for layer, source in zip(layers, recipe.expression, strict=True)
    ]
    layers = stack_cohorts(layers, remarks) if cohorts else layers
    matrix = one_matrix(layers, remarks)
    roster = roster_of(matrix, table, used)
    if lost := len(layers[0].samples) - len(matrix.samples):
        roster.dropped["not in every expression layer"] = lost
    roster.remarks += remarks
    return matrix, roster, len(layers[0].samples)


def roster_of(matrix: Matrix, table: Table | None, used: Sequence[str]) -> Roster:
    """The samples that have clinical data. `used` are the columns that must not be in doubt."""
    if table is None:
        return Roster(matrix.samples, matrix.annotations, f"the obs of {matrix.source}")
    folded = {name.casefold() for name in used}
    rows = clinical_rows(matrix.samples, table, [name for name in table.columns if name.casefold() in folded])
    roster = Roster(matrix.samples, {**matrix.annotations, **joined_columns(table, rows, table.columns)}, table.source)
    roster.keep([rows[row] is not None for row in roster.rows], "no row in the clinical table")
    if unused := len(table.ids) - len(set(rows) - {None}):
        roster.remarks.append(f"{counted(unused, 'row')} of the clinical table matched no expression sample.")
    return roster


def _is_also_clinical(source: Source, recipe: CohortOptions) -> bool:
    paths = [path.resolve() for one in (source, recipe.clinical) if (path := path_of(one))]
    return source is recipe.clinical or (len(paths) == 2 and paths[0] == paths[1])


def _read_layer(source: Source, recipe: CohortOptions, known: Sequence[str], genes: Sequence[str] | None) -> Matrix:
    if (also_clinical := _is_also_clinical(source, recipe)) and genes is None:
        raise InputError("One table is both --expression and --clinical. Say which columns are genes with --genes.")
    return read_expression(
        source,
        wanted=genes if also_clinical else None,
        annotations=PATIENT_COLUMNS,
        known_samples=known,
        genes_in=recipe.genes_in,
        probes=recipe.probes,
    )


def check_rereadable(*sources: Source | None) -> None:
    """Inputs are read again for their checksums, which a pipe does not allow."""
    for source in sources:
        if source is not None and (path := path_of(source)) and _is_stream(path):
            raise InputError(f"{path} is a pipe or a device, which can be read only once. Save it as a file first.")


def _is_stream(path: Path) -> bool:
    # A path that cannot be looked at is the reader's to report.
    with suppress(OSError):
        return path.is_fifo() or path.is_char_device()
    return False
