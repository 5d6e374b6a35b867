"""`scprognosis`: genes ranked along a single-cell trajectory, and a Cox model of the top ones."""

from collections.abc import Iterator
from typing import Annotated, Self

import numpy as np
import pandas as pd
from pydantic import BeforeValidator, Field, PrivateAttr, model_validator
from sklearn.base import BaseEstimator, clone

from prognosig_contracts.errors import InputError, some
from prognosig_contracts.evidence import Evidence
from prognosig_contracts.files import digest, read_gene_list, read_gene_sets
from prognosig_contracts.genes import find_features
from prognosig_contracts.recipe import File, Recipe
from prognosig_contracts.tables import Ints
from prognosig_training.analyses.base import CohortAnalysis
from prognosig_training.assembly.inputs import check_rereadable
from prognosig_training.cohort import Cohort
from prognosig_training.draft import Draft
from prognosig_training.evaluation.nested import Evaluation, evaluate
from prognosig_training.gene_sets import HALLMARK, gene_sets, panels
from prognosig_training.learners.ranked import GivenGenes, RankedCox
from prognosig_training.methods.base import SurvivalMethod
from prognosig_training.progress import Progress
from prognosig_training.result import Result
from prognosig_training.steps import Standardise, VariableGenes
from prognosig_training.trajectory import findings
from prognosig_training.trajectory.cache import course_of
from prognosig_training.trajectory.course import Course
from prognosig_training.trajectory.options import TrajectoryOptions
from prognosig_training.trajectory.ranking import SCORES, WEIGHTS, read_ranking, shares

PAPERS_PANEL = "breast-emt-10"
# A path, or from Python a DataFrame or an AnnData. `--set cells=` leaves it out.
Data = Annotated[File, BeforeValidator(lambda given: None if isinstance(given, str) and not given else given)]


def _main_table(ranking: object) -> object:
    return ranking.table if isinstance(ranking, Result) else ranking


class ScPrognosis(SurvivalMethod, TrajectoryOptions):
    cell_file: Data = Field(default=None, alias="cells")
    ranking: Annotated[Data, BeforeValidator(_main_table)] = None
    max_genes: int = Field(default=60, ge=1, le=200)
    gene_sets: str = HALLMARK

    _course: Course | None = PrivateAttr(None)
    _ranked: pd.DataFrame = PrivateAttr()

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        if (self.cell_file is None) == (self.ranking is None):
            raise ValueError("give either cells=FILE, or ranking=FILE with the genes of `analyze trajectory`")
        if self.ranking is not None and (given := self.model_fields_set & set(TrajectoryOptions.model_fields)):
            raise ValueError(f"{min(given)} is for cells, and a ranking is already made, so leave it out")
        return self

    def with_outcome(self, cohort: Cohort, recipe: Recipe, progress: Progress) -> Cohort:
        """The ranking sees no patient, so it is made once, outside the folds."""
        check_rereadable(self.ranking)
        # A wrong path should fail now, not after the fit.
        gene_sets(self.gene_sets)
        if self.ranking is not None:
            self._ranked = read_ranking(self.ranking)
        else:
            self._course = course_of(CohortAnalysis(expression=[self.cell_file]), self, recipe.seed, progress)
            self._ranked = pd.DataFrame(self._course.genes)
        remarks = [f"Cells: {remark}" for remark in self._course.remarks] if self._course else []
        remarks.append(f"The cohort has {len(self._shared(cohort)[0]):,} of the {len(self._ranked):,} ranked genes.")
        for remark in remarks:
            progress.say(f"  {remark}")
        cohort.data.remarks.extend(remarks)
        role, source = ("cells", self.cell_file) if self._course else ("ranking", self.ranking)
        cohort.data.checksums[role] = digest(source)
        return cohort

    def _shared(self, cohort: Cohort) -> tuple[Ints, Ints]:
        """The cohort's candidate genes that are ranked, and their rows of the ranking."""
        ranked, names = list(self._ranked["gene"]), cohort.names(cohort.features.genes)
        pairs = [(at[0], row) for row, at in enumerate(find_features(ranked, names)) if at]
        if not pairs:
            raise InputError(
                f"None of the ranked genes ({some(ranked)}) is in the cohort ({some(names)}). "
                "Check that both use names of the same kind."
            )
        columns, rows = np.array(pairs).T
        return cohort.features.genes[columns], rows

    def steps(self, cohort: Cohort, recipe: Recipe) -> list[BaseEstimator]:
        genes, rows = self._shared(cohort)
        scores = np.zeros((len(cohort.raw.features), len(SCORES)))
        scores[genes] = shares(self._ranked)[rows]
        learner = RankedCox(scores, WEIGHTS, self.max_genes, self._inner_folds(cohort), recipe.seed)
        return [GivenGenes(genes), VariableGenes(), Standardise(), learner]

    def complete(self, draft: Draft, evaluation: Evaluation, cohort: Cohort, recipe: Recipe) -> Draft:
        card = draft.bundle.card
        alone = dict(self._each_score_alone(evaluation, cohort, recipe.seed, draft.progress))
        known = (read_gene_sets(self.signatures) if self.signatures else {}) | {
            PAPERS_PANEL: read_gene_list(panels()[PAPERS_PANEL])
        }
        enriched, files = findings.enrichment(
            card.genes, cohort.names(self._shared(cohort)[0]), gene_sets(self.gene_sets)
        )
        unread = () if self._course else TrajectoryOptions.model_fields
        settings = {key: one for key, one in card.settings.items() if key not in (*unread, "cell_file")}
        return (
            draft.with_card(
                settings=settings
                | ({"cells": card.settings["cell_file"], "pseudotime": self.kind} if self._course else {})
            )
            .with_evidence(learners={name: evidence.metrics for name, evidence in alone.items()})
            .adding(findings.search(evaluation.fitted[-1], card.evidence, alone))
            .adding(*([findings.along(card.genes, self._course)] if self._course else []))
            .adding(findings.overlap(card.genes, known), enriched, files=files)
        )

    def _each_score_alone(
        self, evaluation: Evaluation, cohort: Cohort, seed: int, progress: Progress
    ) -> Iterator[tuple[str, Evidence]]:
        """The same seed gives the same folds. A score that is equal for all genes ranks nothing."""
        for score, weights in zip(SCORES, np.eye(len(SCORES)), strict=True):
            if self._ranked[score].iloc[self._shared(cohort)[1]].nunique() > 1:
                pipeline = clone(evaluation.fitted).set_params(rankedcox__weights=weights[None])
                yield f"{score} alone", evaluate(pipeline, cohort, self, seed, progress, lambda _: None).evidence
