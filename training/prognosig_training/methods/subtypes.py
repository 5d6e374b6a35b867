"""`subtypes`: molecular subtypes, found with no outcome, and a classifier that assigns one patient to them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import AfterValidator, BeforeValidator, Field, model_validator
from sklearn.base import BaseEstimator

from prognosig_contracts.errors import InputError
from prognosig_contracts.recipe import File, Names, Recipe, as_list
from prognosig_training.assembly.labels import MIN_CLASS_SIZE
from prognosig_training.cohort import Cohort, Labels
from prognosig_training.draft import Draft
from prognosig_training.evaluation.nested import Evaluation
from prognosig_training.methods.base import Count, LabelMethod
from prognosig_training.progress import Progress
from prognosig_training.steps import Standardise, VariableGenes
from prognosig_training.subtyping.associations import with_agreement, with_risk_groups, with_survival
from prognosig_training.subtyping.classifier import Rediscovery, SubtypeClassifier
from prognosig_training.subtyping.discovery import Rank, discover, factorise, scan_ranks
from prognosig_training.subtyping.extras import Extras, first_samples, read_extras
from prognosig_training.subtyping.layers import FEWEST_FEATURES, classes_of, variable_layers
from prognosig_training.subtyping.structure import with_features, with_ranks, with_separation

MIN_PATIENTS, MAX_SAMPLES = 40, 3000
Runs = Annotated[int, Field(ge=2, le=1000)]
Ranks = Annotated[
    list[Annotated[int, Field(ge=2, le=12)]],
    BeforeValidator(as_list),
    Field(min_length=1),
    AfterValidator(lambda ranks: sorted(set(ranks))),
]
# Refitted panels would be taught the whole cohort's subtypes, which the model's own folds never are.
_NOT_USED = {"random_panels", "signatures", "ordered", "priors", "inner_folds", "batch"}
_OF_EXTRAS = {"time", "event", "time_unit", "event_values", "competing", "label", "levels"}


@dataclass(frozen=True, kw_only=True)
class Subtyped(Cohort):
    """Its outcome is the subtypes."""

    rediscovery: Rediscovery
    scanned: Sequence[Rank]
    final: Rank
    extras: Extras


class Subtypes(LabelMethod):
    primary_metric = "balanced_accuracy"

    biotypes: File = None
    candidates: Annotated[int, Field(ge=FEWEST_FEATURES, le=10_000)] = 500
    ranks: Ranks = list(range(2, 11))
    runs: Runs = 30
    runs_after_fall: Runs = 10
    final_runs: Runs = 200
    fold_runs: Annotated[int, Field(ge=1, le=1000)] = 5
    per_metagene: Count = 10
    neighbours: Annotated[int, Field(ge=3)] = 20
    distance: Literal["standardised", "squared"] = "standardised"
    simulations: Annotated[int, Field(ge=19, le=100_000)] = 999
    annotations: Annotated[Names, Field(max_length=20)] = []
    risk_model: str | None = None
    repeats: int = Field(default=2, ge=1, le=100)
    random_panels: int | None = 0

    @model_validator(mode="after")
    def _has_no_unused_setting(self) -> Self:
        if given := self.model_fields_set & _NOT_USED:
            raise ValueError(f"{min(given)} does not apply to subtypes, so leave it out")
        return self

    def with_outcome(self, cohort: Cohort, recipe: Recipe, progress: Progress) -> Cohort:
        samples, patients = len(cohort.features), len(first_samples(cohort))
        if patients < MIN_PATIENTS or samples > MAX_SAMPLES:
            remedy = "Add more" if patients < MIN_PATIENTS else "Narrow them with --where"
            raise InputError(
                f"`subtypes` takes from {MIN_PATIENTS} patients to {MAX_SAMPLES:,} samples, and there are {samples:,} "
                f"samples of {patients:,} patients. {remedy}."
            )
        extras = read_extras(cohort, recipe, self.annotations, self.risk_model)
        classes = classes_of(cohort, self.biotypes)
        layers = variable_layers(cohort.features, classes, np.arange(samples), self.candidates)
        sizes = ", ".join(f"{len(layer.genes):,} of {len(classes[layer.name]):,} {layer.name}" for layer in layers)
        unused = len(cohort.features.genes) - sum(len(classes[layer.name]) for layer in layers)
        remark = f"Layers, by MAD: {sizes}." + f" {unused:,} features of other or unknown classes are left out." * bool(
            unused
        )
        progress.say(f"  {remark}")
        scanned, chosen = scan_ranks(layers, self, recipe.seed, progress)
        final = factorise(layers, chosen.rank, self.final_runs, recipe.seed, progress, chosen)
        found = discover(layers, final.runs, self)
        if (smallest := np.bincount(found.labels, minlength=final.rank).min()) < MIN_CLASS_SIZE:
            raise InputError(
                f"One of the {final.rank} subtypes has only {smallest} samples, too few to learn from. Ask for fewer "
                "with `--set ranks=N`, or leave out outlying samples with --where."
            )
        names = [f"subtype{number}" for number in range(1, final.rank + 1)]
        labelled = replace(
            cohort,
            outcome=Labels(found.labels, names, False, cohort.outcome.patients),
            endpoint=recipe.endpoint or "molecular subtype",
            data=cohort.data.model_copy(update={"remarks": [*cohort.data.remarks, remark]}),
        )
        rediscovery = Rediscovery(cohort.features, cohort.outcome.patients, classes, found, self, recipe.seed)
        return Subtyped(**vars(labelled), rediscovery=rediscovery, scanned=scanned, final=final, extras=extras)

    def steps(self, cohort: Cohort, recipe: Recipe) -> list[BaseEstimator]:
        assert isinstance(cohort, Subtyped)
        return [VariableGenes(), Standardise(), SubtypeClassifier(cohort.rediscovery)]

    def complete(self, draft: Draft, evaluation: Evaluation, cohort: Cohort, recipe: Recipe) -> Draft:
        assert isinstance(cohort, Subtyped)
        card, found, extras = draft.bundle.card, cohort.rediscovery.whole, cohort.extras
        names = card.labels or []
        meaning = (
            f"The figures measure stability, not truth: {len(names)} subtypes were sought anew without the held-out "
            "patients, who were then assigned and compared with their subtypes in the whole cohort."
        )
        # `validate` would take these columns for the model's outcome.
        settings = {f"compared_{key}" if key in _OF_EXTRAS else key: value for key, value in card.settings.items()}
        draft = draft.with_card(settings=settings).with_evidence(
            scheme=f"{card.evidence.scheme.removeprefix('nested').strip(', ')}, subtypes found anew in each fold",
            caveats=[*card.evidence.caveats, meaning],
        )
        draft = with_ranks(draft, cohort.scanned, cohort.final, found)
        draft = with_separation(draft, found, cohort, names, self.simulations, recipe.seed)
        if extras.known:
            draft = with_agreement(draft, extras.known, found.labels, names, first_samples(cohort))
        if extras.followed:
            draft = with_survival(draft, extras.followed, found.labels, names)
        if extras.followed and extras.risk:
            draft = with_risk_groups(draft, extras.followed, extras.risk, found.labels, names)
        return with_features(draft, found, extras, cohort, names)
