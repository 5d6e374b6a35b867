"""Cross-validation for the methods' peers. They leave out intervals, yardsticks, the report and the export."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from cores import on_all_cores
from tables import Answer


def stratified(kinds: Any, seed: Any = 0, folds: int = 5) -> list[tuple[Any, Any]]:
    """Dealt as Prognosig deals them, so that a deterministic fit is tuned to the same model."""
    fold_of = np.empty(len(kinds), int)
    fold_of[np.lexsort((np.random.default_rng(seed).permutation(len(kinds)), kinds))] = np.arange(len(kinds)) % folds
    return [(np.flatnonzero(fold_of != fold), np.flatnonzero(fold_of == fold)) for fold in range(folds)]


def nested(fit: Callable, measure: Callable, kinds: Any, repeats: int = 3) -> tuple[Any, dict[str, float]]:
    """The model of all rows, and the folds' mean accuracy. `fit` takes rows, and `measure` a model and rows."""

    def one(split: tuple[Any, Any]) -> Any:
        model = fit(split[0])
        return model if split[1] is None else measure(model, split[1])

    splits = [split for repeat in range(repeats) for split in stratified(kinds, [0, repeat])]
    final, *figures = on_all_cores(one, [(np.arange(len(kinds)), None), *splits])
    return final, {"accuracy": np.mean(figures)}


def linear_model(
    fit: Callable, measure: Callable, values: pd.DataFrame, y: Any, kinds: Any, repeats: int = 3
) -> Answer:
    """`fit` takes values and outcomes, and gives a weight for each column. `measure` takes outcomes and scores."""
    x = np.ascontiguousarray(values, float)
    weights, metrics = nested(
        lambda rows: fit(x[rows], y[rows]), lambda model, rows: measure(y[rows], x[rows] @ model), kinds, repeats
    )
    return Answer(pd.DataFrame({"weight": weights}, values.columns)[weights != 0], metrics=metrics)


def standardised(fit: Callable) -> Callable:
    """The fit on z-scores, with its weights taken back to the values' own scale."""

    def scaled(x: Any, y: Any) -> Any:
        spread = x.std(axis=0)
        return fit((x - x.mean(axis=0)) / spread, y) / spread

    return scaled
