"""What subtypes are set against once they are found: known labels, survival and a risk model's groups."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from prognosig_contracts.errors import InputError
from prognosig_contracts.recipe import Recipe
from prognosig_contracts.tables import Cells, Flags, Ints, Matrix
from prognosig_registry.scoring.scorer import Scorer
from prognosig_registry.store.cache import load_bundle
from prognosig_registry.store.location import Store
from prognosig_training.assembly.context import read_context
from prognosig_training.assembly.labels import MIN_CLASS_SIZE, Classes
from prognosig_training.assembly.roster import Roster
from prognosig_training.assembly.samples import read_samples
from prognosig_training.assembly.survival import FollowUp, endpoint_of
from prognosig_training.cohort import Cohort, Survival
from prognosig_training.validation.overlap import stored_fingerprints

_FEWEST_UNSEEN = 40


@dataclass(frozen=True)
class Followed:
    """`rows` are the cohort's samples that have follow-up, one a patient."""

    rows: Ints
    survival: Survival
    endpoint: str


@dataclass(frozen=True)
class RiskGroups:
    """For each sample of the cohort; None where it is refused or left out. `seen` of them trained the model."""

    model: str
    groups: Cells
    seen: int


@dataclass(frozen=True)
class Extras:
    known: Mapping[str, Cells] = field(default_factory=dict)
    followed: Followed | None = None
    risk: RiskGroups | None = None


def first_samples(cohort: Cohort) -> Ints:
    """Of each patient, for tests that take samples to be independent."""
    return np.sort(np.unique(cohort.outcome.patients, return_index=True)[1])


def read_extras(cohort: Cohort, recipe: Recipe, annotations: Sequence[str], risk_model: str | None) -> Extras:
    """A sample that lacks one of them still takes part in the discovery."""
    if risk_model and not recipe.time:
        raise InputError("`--set risk_model` compares survival within subtypes. Give --time and --event too.")
    columns = [recipe.label, recipe.time, recipe.event, recipe.competing, *annotations]
    if not any(columns):
        return Extras()
    samples = read_samples(recipe, cohort.raw.features, columns)
    roster, position = samples.roster, {sample: row for row, sample in enumerate(cohort.raw.samples)}
    roster.keep([sample in position for sample in roster.ids], "not in the cohort")
    annotated = read_context(roster, (), (), annotations).subgroups
    known = {column: _common_levels(column, cells, cohort) for column, cells in annotated.items()}
    known = _known_labels(roster.copy(), recipe) | known
    if not recipe.time:
        return Extras(known)
    risk = _risk_groups(risk_model, samples.raw.take(roster.rows), roster, cohort) if risk_model else None
    roster.keep(np.isin(np.arange(len(position)), first_samples(cohort)), "a further sample of a patient")
    follow_up = FollowUp(roster, recipe)
    rows = np.array([position[sample] for sample in roster.ids])
    survival = follow_up.read(cohort.outcome.patients[rows])
    return Extras(known, Followed(rows, survival, endpoint_of(recipe.event or "")), risk)


def _common_levels(column: str, cells: Cells, cohort: Cohort) -> Cells:
    """A rarer level would put a patient's own value, or id, in the report, and spoil the chi-square test."""
    patients = Counter(cells[row] for row in first_samples(cohort) if cells[row])
    common = {level for level, count in patients.items() if count >= MIN_CLASS_SIZE}
    if len(common) < 2:
        raise InputError(
            f"'{column}' has no two levels with {MIN_CLASS_SIZE} patients each. Leave it out of `--set annotations`."
        )
    return [cell if cell in common else None for cell in cells]


def _known_labels(roster: Roster, recipe: Recipe) -> dict[str, Cells]:
    if not recipe.label:
        return {}
    everyone, classes = roster.ids, Classes(roster, recipe.label, recipe.levels, staged=True, ordered=False)
    classes.drop_rare()
    label_of = dict(zip(roster.ids, classes.labels, strict=True))
    return {roster.name(recipe.label): [label_of.get(sample) for sample in everyone]}


def _risk_groups(model: str, matrix: Matrix, roster: Roster, cohort: Cohort) -> RiskGroups:
    """Of the patients that the model has not seen, if there are enough of them."""
    store = Store.from_environment()
    scorer = Scorer(load_bundle(store, model))
    name = f"{scorer.card.name}@{scorer.card.version}"
    if scorer.card.task != "survival":
        raise InputError(f"`--set risk_model` takes a survival model, but {name} predicts {scorer.card.endpoint}.")
    wanted = {column.casefold() for column in scorer.annotations}
    clinical = {column: roster.cells(column) for column in roster.columns if column.casefold() in wanted}
    answers = scorer.predict(replace(matrix, annotations=clinical))
    scored: Flags = np.array([one["status"] == "ok" for one in answers])
    if scored.mean() < 0.5:
        cause = answers[scored.argmin()]["notes"][0]["message"]
        raise InputError(f"The risk model {name} refused {np.sum(~scored):,} of {len(scored):,} samples. {cause}")
    stored = stored_fingerprints(scorer.card, store)
    seen = stored.recognises(matrix, cohort.patient_ids) if stored else np.ones(len(scored), dtype=bool)
    used = scored & ~seen if np.sum(scored & ~seen) >= _FEWEST_UNSEEN else scored
    groups = [one["risk_group"] if stays else None for one, stays in zip(answers, used, strict=True)]
    return RiskGroups(name, groups, int(np.sum(used & seen)))
