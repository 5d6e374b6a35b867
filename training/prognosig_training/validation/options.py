"""The options of a validation, completed from the model's card."""

from collections.abc import Mapping
from typing import Any

from pydantic import Field

from prognosig_contracts.card import ModelCard
from prognosig_contracts.errors import InputError
from prognosig_contracts.files.sources import path_of
from prognosig_contracts.recipe import Names, Recipe, parse_options


class ValidationOptions(Recipe):
    compare_with: Names = []
    subgroups: Names = []
    cohort: str | None = Field(default=None, max_length=100)

    @property
    def needs_outcome(self) -> bool:
        return True

    @property
    def title(self) -> str:
        """Files are often just called `expression`, and then their folder says more."""
        if self.cohort or not (path := path_of(self.expression[0])):
            return self.cohort or "an external cohort"
        stem = path.name.partition(".")[0]
        return (path.resolve().parent.name if stem.casefold() in ("expression", "cells", "matrix") else stem)[:100]


def options_for(card: ModelCard, given: Mapping[str, Any]) -> ValidationOptions:
    """With no outcome named, the cohort is taken to have the columns that the model was trained with."""
    options = {key: value for key, value in given.items() if value is not None and key != "model"}
    survival = card.task == "survival"
    own, foreign = (["time", "event"], ["label"]) if survival else (["label"], ["time", "event"])
    if options.keys() & foreign:
        needs = " and ".join(f"--{key}" for key in own)
        raise InputError(f"{card.name}@{card.version} predicts {card.endpoint}, so its outcome is given with {needs}.")
    if "competing" in options and not card.competing:
        raise InputError(f"{card.name}@{card.version} was trained without --competing. Leave it out here too.")
    inherited = ["competing", "levels"] + ([] if options.keys() & own else [*own, "time_unit", "event_values"])
    defaults = {key: card.settings.get(key) for key in inherited} | {"method": card.method, "name": card.name}
    if not options.keys() & own and survival:
        defaults["endpoint"] = card.endpoint
    return parse_options(ValidationOptions, defaults | options, "validate")
