"""Clinical values as the numbers that a learner reads. Training and scoring both call `encode`."""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from prognosig_contracts.clinical import SCALES, category_key, is_recorded, parse_number
from prognosig_contracts.errors import InputError, some
from prognosig_contracts.predictions import Note
from prognosig_contracts.tables import Cells, Floats, Ints
from prognosig_registry.frozen import Covariate
from prognosig_registry.scoring.notes import Ledger


def encode(covariate: Covariate, text: str | None, *, check_range: bool = True) -> list[float] | None:
    """One number for each of the covariate's terms; None when the value is not known."""
    if text is None or not is_recorded(text):
        return None
    if covariate.scale:
        scale = SCALES[covariate.scale]
        if not scale.reads(text):
            raise _unseen(covariate, f"is not a {scale.title}, and no other system is converted to one")
        level = scale.level(text)
        if level is not None and level not in covariate.levels:
            raise _unseen(covariate, "is a level that no training sample had")
        return None if level is None else [scale.ranks[level]]
    if covariate.levels:
        matches = [float(category_key(text) == category_key(level)) for level in covariate.levels]
        if not any(matches):
            raise _unseen(covariate, "is a category that no training sample had")
        return matches[1:]
    number = parse_number(text)
    if number is None:
        raise InputError(f"'{covariate.name}' must be a number. Correct it, or leave it empty.")
    if check_range and not covariate.lowest <= number <= covariate.highest:
        raise InputError(
            f"'{covariate.name}' is outside {covariate.lowest:.3g} to {covariate.highest:.3g}, the range that "
            "training supports. Check that it is in the same unit as the training data."
        )
    if covariate.logarithm:
        number = math.log(number) if covariate.logarithm == "log" else math.log1p(number)
    return [number]


def _unseen(covariate: Covariate, cause: str) -> InputError:
    return InputError(f"The value of '{covariate.name}' {cause}. Use one of: {some(covariate.levels, 20)}.")


def centred_terms(
    covariates: Sequence[Covariate], means: Floats, clinical: Mapping[str, Cells], samples: int, ledger: Ledger
) -> Floats:
    """Each term less its training mean, so that an unknown value counts as the average patient's."""
    terms = np.tile(means, (samples, 1))
    columns = [clinical.get(covariate.name.casefold()) for covariate in covariates]
    if all(column is None for column in columns):
        message = (
            f"The model also needs {some((covariate.name for covariate in covariates), 20)}. Send them as the "
            "sample's clinical values (`--clinical FILE`), under the same sample id; one that is unknown may be empty."
        )
        ledger.refuse_all(np.ones(samples, dtype=bool), Note(code="missing_covariates", message=message))
        return terms - means
    start = 0
    for covariate, column in zip(covariates, columns, strict=True):
        stop = start + len(covariate.terms)
        for row in range(samples):
            try:
                encoded = encode(covariate, column[row] if column is not None else None)
            except InputError as error:
                ledger.refuse(row, Note(code="bad_covariate", message=str(error)))
                continue
            if encoded is None:
                cause = "is not among the clinical values sent" if column is None else "is not known"
                message = f"'{covariate.name}' {cause}, so the training average was used."
                ledger.remark(row, Note(code="imputed_covariate", message=message))
            else:
                terms[row, start:stop] = encoded
        start = stop
    return terms - means


def strata_of(stratum: Covariate, clinical: Mapping[str, Cells], samples: int, ledger: Ledger) -> Ints:
    """Each sample's position among the levels. There is no average stratum, so an unknown one is refused."""
    codes = [encode(stratum, level) for level in stratum.levels]
    positions = np.zeros(samples, dtype=np.intp)
    for row, cell in enumerate(clinical.get(stratum.name.casefold()) or [None] * samples):
        try:
            code = encode(stratum, cell)
        except InputError as error:
            ledger.refuse(row, Note(code="bad_covariate", message=str(error)))
            continue
        if code is None:
            message = f"The baseline hazard depends on '{stratum.name}'. Send one of: {some(stratum.levels, 20)}."
            ledger.refuse(row, Note(code="missing_covariates", message=message))
        else:
            positions[row] = codes.index(code)
    return positions
