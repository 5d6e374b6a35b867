"""`secretome`: where a protein ends up, such as in blood or urine, from its sequence."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Literal, Self

import numpy as np
from pydantic import Field, model_validator
from sklearn.base import BaseEstimator

from prognosig_contracts.proteins.features import FEATURES
from prognosig_contracts.recipe import Names, Recipe
from prognosig_contracts.spreadsheet import to_delimited
from prognosig_registry.bundle import Bundle
from prognosig_registry.scoring.scorer import Scorer
from prognosig_training.assembly.proteins import assemble_proteins, genes_of, proteins_of
from prognosig_training.cohort import Cohort, Labels
from prognosig_training.draft import Draft
from prognosig_training.learners.svm import RecursiveSvm
from prognosig_training.methods.base import Count, LabelMethod, Numbers
from prognosig_training.steps import Standardise, VariableGenes

if TYPE_CHECKING:
    from prognosig_training.evaluation.nested import Evaluation

_FOR_EXPRESSION = set(LabelMethod.model_fields) - {"folds", "repeats", "inner_folds", "priors"}
_LIMITS_OF_LABELS = {
    "curated": "Curated secretomes, such as the Human Protein Atlas's, start from predicted signal peptides. Such "
    "labels are not independent of the features, so agreement with them overstates accuracy in the body.",
    "detected": "Detected is not secreted: lists from mass spectrometry include proteins that leak from cells, and "
    "may rest on a single spectrum or on studies that share samples.",
}


class Secretome(LabelMethod):
    positive: Names = []
    labels_are: Literal["curated", "detected"] | None = None
    caveat: str | None = Field(default=None, max_length=1000)
    max_features: Count = len(FEATURES)
    cost: Numbers = [10]
    # How many proteins a list holds says more about the effort behind it than about the body.
    priors: Literal["cohort", "equal"] = "equal"
    random_panels: int | None = 0

    @model_validator(mode="after")
    def _has_no_setting_for_expression(self) -> Self:
        if given := self.model_fields_set & _FOR_EXPRESSION:
            raise ValueError(f"{min(given)} is for expression data, so leave it out")
        return self

    def own_cohort(self, recipe: Recipe) -> Cohort:
        return assemble_proteins(recipe, self.positive)

    def steps(self, cohort: Cohort, recipe: Recipe) -> list[BaseEstimator]:
        equal = self.priors == "equal"
        learner = RecursiveSvm(self.max_features, self.cost, equal, self._inner_folds(cohort), recipe.seed)
        return [VariableGenes(), Standardise(), learner]

    def complete(self, draft: Draft, evaluation: Evaluation, cohort: Cohort, recipe: Recipe) -> Draft:
        labels, evidence = cohort.outcome, draft.bundle.card.evidence
        assert isinstance(labels, Labels)
        caveats = [text for kind, text in _LIMITS_OF_LABELS.items() if self.labels_are in (kind, None)]
        caveats.append("A protein that was not listed or not detected is no proven negative.")
        if self.priors == "equal":
            caveats.append(_prevalence(labels, evaluation.outputs.argmax(axis=2).tolist()))
        return (
            draft.with_evidence(
                scheme=f"{evidence.scheme.replace('patient', 'family')}, homologues in one fold",
                yardsticks=[],
                caveats=[*evidence.caveats, *caveats, *filter(None, [self.caveat])],
            )
            .with_scoring(predicted_genes=_predicted_genes(draft.bundle, recipe))
            .adding(files={"proteins.csv": _held_out(cohort, labels, evaluation)})
        )


def _prevalence(labels: Labels, calls: Sequence[Sequence[int]]) -> str:
    counts = np.bincount(labels.codes)
    rarest = int(counts.argmin())
    called = np.array(calls) == rarest
    right = np.sum(called & (labels.codes == rarest)) / max(called.sum(), 1)
    return (
        f"Probabilities take the classes to be equally common, but '{labels.names[rarest]}' is "
        f"{counts[rarest] / counts.sum():.0%} of the labels. Of held-out proteins called so, {right:.0%} had it."
    )


def _predicted_genes(bundle: Bundle, recipe: Recipe) -> dict[str, list[str]]:
    """The model's answer for the whole file, labelled or not. A gene is in the class of each of its isoforms."""
    proteins = proteins_of(recipe)
    answers = list(zip(genes_of(proteins), Scorer(bundle).predict(proteins), strict=True))
    labels = bundle.card.labels or []
    return {label: sorted({gene for gene, one in answers if one.get("label") == label}) for label in labels}


def _held_out(cohort: Cohort, labels: Labels, evaluation: Evaluation) -> bytes:
    header = ["protein", "family", "label", *(f"held_out_probability_{name}" for name in labels.names)]
    columns = (cohort.raw.samples, labels.patients.tolist(), labels.codes, evaluation.outputs.mean(axis=0).tolist())
    rows = [[name, family, labels.names[code], *chances] for name, family, code, chances in zip(*columns, strict=True)]
    return to_delimited(header, rows).encode()
