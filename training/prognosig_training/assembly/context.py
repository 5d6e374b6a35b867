"""The clinical columns that the evidence is set against, and the strata."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from prognosig_contracts.clinical import Categories, read_categories
from prognosig_contracts.errors import InputError, some
from prognosig_contracts.tables import Ints
from prognosig_registry.frozen import Covariate
from prognosig_training.assembly.covariates import read_covariates, split_covariate
from prognosig_training.assembly.roster import Roster
from prognosig_training.cohort import Context

MAX_LEVELS = 50
_SMALLEST_STRATUM = 10


def read_context(
    roster: Roster,
    outcome: Sequence[str | None],
    clinical: Sequence[str],
    subgroups: Sequence[str],
    sites: str | None = None,
) -> Context:
    """`outcome` names the outcome's columns."""
    named = {roster.name(split_covariate(text)[0]) for text in clinical}
    if both := named & {roster.name(column) for column in outcome if column}:
        raise InputError(f"'{both.pop()}' is the outcome, so the model cannot be compared with it. Leave it out.")
    covariates, terms = read_covariates(roster, clinical)
    # The model's own covariates have been remarked on already.
    roster.remarks[:] = dict.fromkeys(roster.remarks)
    return Context(
        [term for covariate in covariates for term in covariate.terms],
        terms,
        {roster.name(column): _categories(roster, column).values for column in subgroups},
        {roster.name(sites): _categories(roster, sites).values} if sites else {},
    )


def _categories(roster: Roster, column: str) -> Categories:
    categories = read_categories(roster.name(column), roster.cells(column))
    if not 2 <= len(categories.levels) <= MAX_LEVELS:
        raise InputError(
            f"'{roster.name(column)}' has {len(categories.levels):,} distinct values, and dividing the samples by it "
            f"takes 2 to {MAX_LEVELS}. Name a column of categories."
        )
    return categories


def drop_without_stratum(roster: Roster, column: str) -> None:
    roster.keep(_categories(roster, column).values, f"no value for {roster.name(column)}")


def read_strata(roster: Roster, column: str) -> tuple[Covariate, Ints]:
    name, categories = roster.name(column), _categories(roster, column)
    if small := [level for level, count in Counter(categories.values).items() if count < _SMALLEST_STRATUM]:
        raise InputError(
            f"A stratum needs {_SMALLEST_STRATUM} patients, and {name}={some(small)} has fewer. "
            f"Merge it with another, or exclude it with `--where {name}!=VALUE`."
        )
    stratum = Covariate(name=name, levels=categories.levels, scale=categories.scale.name if categories.scale else None)
    return stratum, np.array([categories.levels.index(value or "") for value in categories.values], dtype=np.intp)
