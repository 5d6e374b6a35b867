"""An external cohort's outcome, read as in training and put in the model's terms."""

from collections import Counter
from dataclasses import replace

import numpy as np

from prognosig_contracts.card import ModelCard
from prognosig_contracts.clinical import category_key, read_categories
from prognosig_contracts.errors import InputError, some
from prognosig_contracts.recipe import Recipe
from prognosig_contracts.tables import Ints
from prognosig_training.assembly.labels import MIN_CLASS_SIZE, Classes
from prognosig_training.assembly.roster import Roster, keep_one_tumour_each
from prognosig_training.assembly.survival import FollowUp
from prognosig_training.cohort import Labels, Outcome


class ExternalOutcome:
    """Drops the samples without a usable outcome when made; `read` gives it for those that remain."""

    def __init__(self, roster: Roster, options: Recipe, card: ModelCard, *, cells: bool) -> None:
        self._roster, self._card = roster, card
        self._reader: FollowUp | Classes
        if options.label is None:
            censor_at = card.settings.get("censor_at")
            self._reader = FollowUp(roster, options, censor_at if isinstance(censor_at, int | float) else None)
            keep_one_tumour_each(roster, None)
            return
        self._reader = Classes(roster, options.label, options.levels, staged=not cells, ordered=None)
        if not cells:
            keep_one_tumour_each(roster, self._reader.labels)
        self._codes = {category_key(name): code for code, name in enumerate(card.labels or ())}
        keys = [category_key(label or "") for label in self._reader.labels]
        if len(self._codes.keys() & keys) < 2:
            raise InputError(
                f"The model's classes are {some(card.labels or (), 12)}, and '{options.label}' has "
                f"{some(sorted(set(map(str, self._reader.labels))), 12)}. At least two must match: rename or merge "
                "them with --levels, such as `--levels high=3,low=1+2`."
            )
        roster.keep([key in self._codes for key in keys], "of a class that the model does not have")
        # A class of one or two has next to no spread, so its AUC would get a narrow interval, and beat chance by luck.
        self._reader.drop_rare()

    def read(self, patients: Ints) -> Outcome:
        if isinstance(self._reader, Classes):
            if sum(count >= MIN_CLASS_SIZE for count in Counter(self._reader.labels).values()) < 2:
                raise InputError(
                    f"Without the refused and the training samples, under two classes have {MIN_CLASS_SIZE} samples, "
                    "so nothing was recorded. Add more."
                )
            codes = np.array([self._codes[category_key(label or "")] for label in self._reader.labels], dtype=np.intp)
            return Labels(codes, self._card.labels or (), self._card.ordered, patients)
        outcome, column = self._reader.read(patients), self._card.stratum
        if not column:
            return outcome
        levels = read_categories(column, self._roster.cells(column)).values
        return replace(outcome, stratum=np.unique(np.array(levels, dtype=str), return_inverse=True)[1])
