"""The one scorer: check, preprocess, run the learner, interpret."""

from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache

import numpy as np

from prognosig_contracts.clinical import parse_number
from prognosig_contracts.predictions import Prediction, PredictResponse
from prognosig_contracts.proteins import SEQUENCE
from prognosig_contracts.tables import Cells, DenseOrSparse, Floats, Matrix
from prognosig_registry.bundle import Bundle
from prognosig_registry.scoring.covariates import centred_terms, strata_of
from prognosig_registry.scoring.drivers import drivers
from prognosig_registry.scoring.heads import interpreter
from prognosig_registry.scoring.inputs import InputPlan
from prognosig_registry.scoring.layers import LayeredChecker, LayeredPlan
from prognosig_registry.scoring.learner import OnnxLearner
from prognosig_registry.scoring.notes import Ledger
from prognosig_registry.scoring.panel import PanelChecker
from prognosig_registry.scoring.scored import Scored

# Samples are scored in chunks of about this many values, so that sparse input is never dense all at once.
_CHUNK_VALUES = 1 << 20


class Scorer:
    """Safe to share between threads."""

    def __init__(self, bundle: Bundle) -> None:
        self.bundle, self.card = bundle, bundle.card
        scoring = self._scoring = bundle.scoring
        self._wide = scoring.profile.novelty.genes if scoring.profile.novelty else []
        self.genes = list(dict.fromkeys([*scoring.profile.genes, *self._wide, *scoring.transform.basis]))
        self.annotations = [covariate.name for covariate in (*scoring.covariates, scoring.stratum) if covariate]
        if scoring.transform.library_size != "unused":
            self.annotations += dict.fromkeys([scoring.transform.library_size_column, "library_size"])
        if self.card.reads_proteins:
            self.genes, self.annotations = [], [SEQUENCE]
        self.learner = OnnxLearner(bundle.learner)
        self._interpret = interpreter(scoring.head)
        self._checker = (LayeredChecker if scoring.transform.layers else PanelChecker)(
            scoring.profile, scoring.transform
        )
        self._covariate_means = np.array(scoring.covariate_means)
        self._plan = lru_cache(maxsize=8)(self._make_plan)
        width = len(self.genes if scoring.transform.name == "rank" else scoring.profile.genes)
        self._step = max(1, _CHUNK_VALUES // (width + len(self._wide)))
        self.stamp = self.card.stamp()

    def respond(self, batch: Iterable[Matrix], *, explain: bool = False) -> PredictResponse:
        return self.response(self.score(batch, explain=explain))

    def response(self, parts: Iterable[Scored]) -> PredictResponse:
        return {"model": self.stamp, "predictions": [one for part in parts for one in part.predictions()]}

    def predict(self, matrix: Matrix, *, explain: bool = False) -> list[Prediction]:
        return self.respond([matrix], explain=explain)["predictions"]

    def score(self, batch: Iterable[Matrix], *, explain: bool = False) -> Iterator[Scored]:
        scoring = self._scoring
        for matrix in batch:
            plan, clinical = self._plan(tuple(matrix.features)), self._clinical(matrix)
            for start in range(0, len(matrix.samples), self._step):
                rows, ledger = slice(start, start + self._step), Ledger()
                chunk = {name: cells[rows] for name, cells in clinical.items()}
                inputs = self._features(plan, matrix.values[rows], chunk, ledger)
                output, terms = self.learner(inputs), inputs[:, scoring.profile.panel_size :]
                stratum = strata_of(scoring.stratum, chunk, len(inputs), ledger) if scoring.stratum else None
                answers = self._interpret(output, terms, stratum, ledger.unknown)
                genes = drivers(scoring.profile, inputs, output) if explain else None
                yield Scored(matrix.samples[rows], answers, genes, ledger)

    def features(self, matrix: Matrix) -> tuple[Floats, Ledger]:
        """What the learner would be given, for the exporter to check."""
        ledger = Ledger()
        clinical = self._clinical(matrix)
        return self._features(self._plan(tuple(matrix.features)), matrix.values, clinical, ledger), ledger

    def _clinical(self, matrix: Matrix) -> dict[str, Cells]:
        """By lower-case name. Of two that differ only in case, the model's own spelling wins."""
        names = sorted(matrix.annotations, key=self.annotations.__contains__)
        return {name.strip().casefold(): matrix.annotations[name] for name in names}

    def _make_plan(self, features: tuple[str, ...]) -> InputPlan:
        if self._scoring.transform.layers:
            return LayeredPlan(self._scoring.profile.genes, self._scoring.transform, features)
        return InputPlan(self._scoring.profile.genes, self._scoring.transform, features, self._wide)

    def _features(
        self, plan: InputPlan, values: DenseOrSparse, clinical: Mapping[str, Cells], ledger: Ledger
    ) -> Floats:
        samples = values.shape[0]
        if SEQUENCE in self.annotations:
            from prognosig_registry.scoring.proteins import protein_panel

            return protein_panel(self._scoring.profile, clinical.get(SEQUENCE) or [None] * samples, ledger)
        inputs = plan.apply(values, self._library_sizes(clinical, samples), ledger)
        panel = self._checker.complete(inputs, plan, ledger)
        if not self._scoring.covariates:
            return panel
        terms = centred_terms(self._scoring.covariates, self._covariate_means, clinical, samples, ledger)
        return np.concatenate([panel, terms], axis=1)

    def _library_sizes(self, clinical: Mapping[str, Cells], samples: int) -> Floats:
        if self._scoring.transform.library_size == "unused":
            return np.full(samples, np.nan)
        column = self._scoring.transform.library_size_column.casefold()
        cells = clinical.get(column) or clinical.get("library_size") or [None] * samples
        return np.array([cell and parse_number(cell) for cell in cells], dtype=float)
