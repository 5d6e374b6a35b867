"""Reads a recipe's files into a Cohort, counting every sample that is left out."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from prognosig_contracts.barcodes import patient_of
from prognosig_contracts.card import TrainingData
from prognosig_contracts.clinical import check_thousands, parse_number
from prognosig_contracts.errors import InputError
from prognosig_contracts.files import digest
from prognosig_contracts.recipe import Recipe
from prognosig_contracts.tables import Floats
from prognosig_training.assembly.batches import read_batches
from prognosig_training.assembly.case_mix import case_mix
from prognosig_training.assembly.context import drop_without_stratum, read_context, read_strata
from prognosig_training.assembly.covariates import read_covariates, split_covariate
from prognosig_training.assembly.expression import candidate_genes, check_no_copy_of_outcome
from prognosig_training.assembly.gene_list import cohort_digest
from prognosig_training.assembly.inputs import read_inputs
from prognosig_training.assembly.labels import Classes
from prognosig_training.assembly.patients import number_patients, patient_column
from prognosig_training.assembly.roster import Roster, drop_unmeasured, keep_one_tumour_each, matching
from prognosig_training.assembly.scale import fit_transform
from prognosig_training.assembly.survival import FollowUp, endpoint_of
from prognosig_training.cohort import Cohort, Features, Labels, Survival
from prognosig_training.methods import LabelMethod, Method, SurvivalMethod

MIN_PATIENTS = 20
MIN_DONORS = 3


def assemble(recipe: Recipe, method: Method, genes: Sequence[str] | None = None) -> Cohort:
    """`genes` is the recipe's gene list, already read."""
    matrix, roster, samples_read = read_inputs(recipe, method, genes)
    checksums = input_checksums(recipe, matrix.samples) | ({} if genes is None else {"genes": _digest_of(genes)})
    for condition in recipe.where:
        roster.keep(matching(roster, condition, staged=not method.cells), f"excluded by --where {condition}")
    drop_unmeasured(roster, matrix)
    if method.library_size:
        roster.keep(_library_sizes(roster, method.library_size) > 0, f"no value for {method.library_size}")
    if method.batch:
        roster.keep(roster.cells(method.batch), f"no value for {method.batch}")
    group = patient_column(recipe.group, roster)
    if group:
        roster.keep(roster.cells(group), f"no value for {group}, so it cannot be kept with its patient")
    strata = _strata_column(recipe, method, roster)
    reader = _outcome_reader(recipe, method, roster)
    matrix = matrix.take(roster.rows)
    patients = number_patients(roster, group, matrix.values)
    outcome = reader.read(patients) if reader else Labels(np.zeros_like(patients), ["all"], False, patients)
    stratum = None
    if strata and isinstance(outcome, Survival):
        stratum, codes = read_strata(roster, strata)
        outcome = replace(outcome, stratum=codes)
    _check_patients(len(set(patients)), group, cells=method.cells)
    covariates, terms = read_covariates(roster, recipe.covariates, in_model=True)
    outcome_columns = recipe.time, recipe.event, recipe.label
    context = read_context(
        roster, outcome_columns, method.compare_with or recipe.covariates, method.subgroups, method.sites
    )
    batches = read_batches(roster, method.batch, method.reference_batch) if method.batch else None
    candidates = candidate_genes(matrix, genes, roster.remarks)
    columns = [outcome.years, outcome.kinds] if isinstance(outcome, Survival) else [outcome.kinds]
    check_no_copy_of_outcome(matrix, candidates, [column.astype(float) for column in columns])
    sizes = (
        (roster.name(method.library_size), _library_sizes(roster, method.library_size)) if method.library_size else None
    )
    transform, transformed = fit_transform(
        matrix, method.transform, cells=method.cells, rank_among=candidates, library_sizes=sizes
    )
    needed = [covariate.name for covariate in (*covariates, stratum) if covariate] + ([sizes[0]] if sizes else [])
    return Cohort(
        raw=replace(matrix, annotations={name: roster.cells(name) for name in needed}),
        transformed=transformed,
        transform=transform,
        features=Features(transformed, np.arange(len(matrix.features)), terms, batches).keeping(candidates),
        covariates=covariates,
        outcome=outcome,
        endpoint=recipe.endpoint or (roster.name(recipe.label) if recipe.label else endpoint_of(recipe.event or "")),
        patients_known=patients_are_known(group, matrix.samples),
        patient_ids=[cell or "" for cell in roster.cells(group)] if group else matrix.samples,
        cells=method.cells,
        context=context,
        stratum=stratum,
        data=TrainingData(
            checksums=checksums,
            samples_read=samples_read,
            dropped=roster.dropped,
            candidate_genes=len(candidates),
            remarks=roster.remarks,
            case_mix={} if method.cells else case_mix(roster),
        ),
    )


def _strata_column(recipe: Recipe, method: Method, roster: Roster) -> str | None:
    if not (isinstance(method, SurvivalMethod) and method.strata):
        return None
    if recipe.competing:
        raise InputError("--competing does not go with `--set strata`. Give that column as a covariate instead.")
    used = [recipe.time, recipe.event, *(split_covariate(text)[0] for text in recipe.covariates)]
    if roster.name(method.strata) in [roster.name(column) for column in used if column]:
        raise InputError(
            f"'{method.strata}' is the outcome or a covariate, so it cannot be the strata too. Choose one."
        )
    drop_without_stratum(roster, method.strata)
    return method.strata


def _outcome_reader(recipe: Recipe, method: Method, roster: Roster) -> Classes | FollowUp | None:
    if not recipe.needs_outcome:
        keep_one_tumour_each(roster, None)
        return None
    if recipe.label is None:
        follow_up = FollowUp(roster, recipe, method.censor_at if isinstance(method, SurvivalMethod) else None)
        keep_one_tumour_each(roster, None)
        return follow_up
    ordered = method.ordered if isinstance(method, LabelMethod) else None
    # Cell types called T1 or G2 are not stages.
    classes = Classes(roster, recipe.label, recipe.levels, staged=not method.cells, ordered=ordered)
    if not method.cells:
        keep_one_tumour_each(roster, classes.labels)
    classes.drop_rare()
    return classes


def _library_sizes(roster: Roster, column: str) -> Floats:
    check_thousands(column, roster.cells(column))
    return np.array([parse_number(cell or "") for cell in roster.cells(column)], dtype=float)


def _check_patients(patients: int, group: str | None, *, cells: bool) -> None:
    fewest = MIN_DONORS if cells and group else MIN_PATIENTS
    if patients < fewest:
        by = f" (by '{group}')" if group else ""
        at_random = "`--group none` splits at random, which says nothing about a new donor"
        raise InputError(
            f"Nested cross-validation needs {fewest} patients or more, and there are {patients}{by}. "
            f"{at_random if cells and group else 'Add more'}."
        )


def patients_are_known(group: str | None, samples: Sequence[str]) -> bool:
    return group is not None or all(patient_of(sample) for sample in samples)


def input_checksums(recipe: Recipe, samples: Sequence[str]) -> dict[str, str]:
    sources = {
        f"expression{f'_{number}' if number > 1 else ''}": one for number, one in enumerate(recipe.expression, 1)
    }
    sources |= {"clinical": recipe.clinical, "probes": recipe.probes}
    checksums = {role: digest(source) for role, source in sources.items() if source is not None}
    return checksums | {"sample_ids": cohort_digest(samples)}


def _digest_of(names: Sequence[str]) -> str:
    return hashlib.sha256("\n".join(names).encode()).hexdigest()
