"""`multiomic-cox`: a small Cox model of protein-coding genes, lncRNAs and miRNAs."""

from typing import TYPE_CHECKING, Annotated, Literal

import numpy as np
from pydantic import Field, PositiveFloat
from sklearn.base import BaseEstimator

from prognosig_contracts.errors import InputError, some
from prognosig_contracts.recipe import File, Recipe
from prognosig_contracts.spreadsheet import to_delimited
from prognosig_contracts.tables import Ints
from prognosig_training.assembly.classes import CLASSES, OTHER, UNKNOWN, rna_classes
from prognosig_training.assembly.expression import MAX_MISSING_VALUES
from prognosig_training.cohort import Cohort, Survival
from prognosig_training.draft import Draft, Finding
from prognosig_training.export.hazards import supported
from prognosig_training.learners.multiomic import Chain, ChainCox, ChangedGenes
from prognosig_training.methods.base import SurvivalMethod
from prognosig_training.stats.forest import TREES
from prognosig_training.steps import Standardise

if TYPE_CHECKING:
    from prognosig_training.evaluation.nested import Evaluation

_STAGES = ("class", "candidates", "variable", "prognostic", "forward selection", "forest", "model")


class MultiomicCox(SurvivalMethod):
    biotypes: File = None
    max_missing: float = Field(default=MAX_MISSING_VALUES, ge=0, le=MAX_MISSING_VALUES)
    variability: float = Field(default=0.2, ge=0, le=0.9)
    p_value: float = Field(default=0.05, gt=0, le=1)
    top: Annotated[int, Field(ge=1, le=50)] = 20
    iterations: Annotated[int, Field(ge=1, le=1000)] = 10
    trees: Annotated[int, Field(ge=10, le=10_000)] = TREES
    per_class: Annotated[int, Field(ge=1, le=4)] = 3
    auc: PositiveFloat | Literal["vital-status"] | None = None

    def steps(self, cohort: Cohort, recipe: Recipe) -> list[BaseEstimator]:
        classes = rna_classes(cohort.raw.features, self.biotypes)
        if (classes[cohort.features.genes] < 0).all():
            raise InputError(
                f"None of the features ({some(cohort.names(cohort.features.genes))}) is known as protein-coding, "
                "lncRNA or miRNA. Give a table with the columns 'gene' and 'gene_type' as `--set biotypes=FILE`."
            )
        assert isinstance(cohort.outcome, Survival)
        if isinstance(self.auc, float) and not len(supported([self.auc], cohort.outcome)):
            raise InputError(
                f"Too few patients had the event by {self.auc:g} years, or were followed that long, to rank subsets "
                "there. Give `--set auc` another time, in years, or leave it out."
            )
        chain = Chain(self.p_value, self.top, self.iterations, self.trees, self.per_class, self.auc, recipe.seed)
        filters = ChangedGenes(classes, self.variability, self.max_missing, self.top)
        return [filters, Standardise(), ChainCox(classes, chain)]

    def complete(self, draft: Draft, evaluation: Evaluation, cohort: Cohort, recipe: Recipe) -> Draft:
        learner: ChainCox = evaluation.fitted[-1]
        genes, given = evaluation.fitted[-2].genes_, learner.classes[cohort.features.genes]
        final = learner.classes[genes[learner.panel_]]
        stages = [
            [name, int(np.sum(given == kind)), *learner.stages_.get(kind, [0] * 4), int(np.sum(final == kind))]
            for kind, name in enumerate(CLASSES)
        ]
        subsets = [
            [" + ".join(cohort.names(genes[one.columns])), one.auc, one.largest_p, one.largest_p < self.p_value]
            for one in learner.subsets_
        ]
        files = {
            "stages.csv": to_delimited(_STAGES, stages).encode(),
            "subsets.csv": to_delimited(["genes", "training_auc", "largest_p_value", "significant"], subsets).encode(),
        }
        remark, data = _counted(given, cohort), draft.bundle.card.data
        draft.progress.say(f"  {remark}")
        text = f"{remark} The table is of the final model; every fold ran the same steps on its own patients."
        return draft.with_card(data=data.model_copy(update={"remarks": [*data.remarks, remark]})).adding(
            Finding("Selection by class of RNA", text, _STAGES, stages), files=files
        )


def _counted(classes: Ints, cohort: Cohort) -> str:
    text = "Classes: " + ", ".join(f"{np.sum(classes == kind):,} {name}" for kind, name in enumerate(CLASSES)) + "."
    if other := np.sum(classes == OTHER):
        text += f" {other:,} features of other biotypes were left out."
    if len(unknown := cohort.features.genes[classes == UNKNOWN]):
        text += (
            f" {len(unknown):,} unclassified features were left out ({some(cohort.names(unknown), 3)}); "
            "`--set biotypes=FILE` classes them."
        )
    return text
