"""A model of several layers, such as genes and miRNAs. Each is transformed, and its scale judged, on its own."""

from collections.abc import Sequence

import numpy as np

from prognosig_contracts.predictions import Note
from prognosig_contracts.tables import DenseOrSparse, Floats, Ints
from prognosig_registry.frozen import Layer, Profile, Transform
from prognosig_registry.scoring.inputs import InputPlan, Inputs
from prognosig_registry.scoring.notes import Ledger
from prognosig_registry.scoring.panel import Coverage, PanelChecker


class LayeredPlan(InputPlan):
    def __init__(self, genes: Sequence[str], transform: Transform, features: Sequence[str]) -> None:
        super().__init__(genes, transform.model_copy(update={"basis": [], "basis_shares": []}), features)
        self._layers = [
            (layer, layer.positions(genes), InputPlan(layer.genes, layer.transform, features))
            for layer in transform.layers
        ]

    def apply(self, values: DenseOrSparse, library_sizes: Floats, ledger: Ledger) -> Inputs:
        raw, transformed = np.full((2, values.shape[0], len(self._wanted)), np.nan)
        for layer, positions, plan in self._layers:
            inputs = plan.apply(values, library_sizes, own := Ledger())
            raw[:, positions], transformed[:, positions] = inputs.raw, inputs.transformed
            _pass_on(own, layer, ledger)
        return Inputs(raw, transformed)


class LayeredChecker(PanelChecker):
    """Missing genes are still estimated from all the layers."""

    def __init__(self, profile: Profile, transform: Transform) -> None:
        super().__init__(profile, transform)
        self._layers = [
            (layer, layer.positions(profile.genes), PanelChecker(profile.of_layer(layer), layer.transform))
            for layer in transform.layers
        ]

    def _check_scale(self, inputs: Inputs, rows: Ints, measured: Floats, coverage: Coverage, ledger: Ledger) -> None:
        known = np.zeros(len(self._centre), dtype=bool)
        known[coverage.conditional.measured] = True
        column_of = np.cumsum(known) - 1
        for layer, positions, checker in self._layers:
            if (sent := known[positions]).any():
                part = Inputs(inputs.raw[:, positions], inputs.transformed[:, positions])
                values = measured[:, column_of[positions][sent]]
                checker._check_scale(part, rows, values, checker.coverage(sent.tobytes()), own := Ledger())
                _pass_on(own, layer, ledger)


def _pass_on(own: Ledger, layer: Layer, ledger: Ledger) -> None:
    def named(note: Note) -> Note:
        return Note(code=note["code"], message=f"In the {layer.name}: {note['message']}")

    for row, note in own.refusals.items():
        ledger.refuse(row, named(note))
    for row, notes in own.remarks.items():
        for note in notes:
            ledger.remark(row, named(note))
