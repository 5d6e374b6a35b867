"""Whether samples of a new platform can stand in for the training cohort, and with what weights."""

from collections import Counter

import numpy as np

from prognosig_contracts.card import ModelCard
from prognosig_contracts.clinical import find_column, read_categories
from prognosig_contracts.errors import InputError, some
from prognosig_contracts.tables import Flags, Floats
from prognosig_registry.frozen import Profile
from prognosig_training.assembly.roster import Roster

MIN_REFERENCE = 20
MIN_EFFECTIVE = 12
# A category with this share of the training samples needs this many reference samples.
_MAJOR_SHARE, _FEWEST_OF_A_CATEGORY = 0.1, 2
_STRAY = 4
_LEAST_CORRELATION_KEPT = 0.2


def check_size(roster: Roster) -> None:
    if len(roster.rows) < MIN_REFERENCE:
        raise InputError(
            f"The reference has {len(roster.rows)} usable samples. Give at least {MIN_REFERENCE}; 30 is better."
        )


def strays(values: Floats) -> Flags:
    """Samples whose typical gene lies several times further from the median than other samples' do."""
    measured = np.ma.masked_invalid(values)
    departures = np.abs(measured - np.ma.median(measured, axis=0))
    typical = np.ma.median(departures / np.ma.masked_equal(np.ma.median(departures, axis=0), 0), axis=1)
    return np.ma.filled(typical > _STRAY, False)


def check_correlations(parent: Profile, values: Floats) -> None:
    """Any numbers can be centred and scaled. The right genes also rise and fall together as they did in training."""
    measured = ~np.isnan(values).all(axis=0)
    loadings, filled = np.array(parent.loadings)[measured], np.nan_to_num(values[:, measured])
    pairs = np.triu_indices(len(loadings), 1)
    expected, observed = (loadings @ loadings.T)[pairs], (filled.T @ filled / len(filled))[pairs]
    expected = expected - expected.sum() / max(len(expected), 1)
    strength = expected @ expected
    # Below this, a few dozen samples cannot tell the training correlations from none. Nor can more: what is so faint
    # may be the training cohort's own noise.
    if strength * min(len(filled), 50) > 200 and expected @ observed < _LEAST_CORRELATION_KEPT * strength:
        raise InputError(
            "In the reference, the model's genes do not rise and fall together as they did in training. "
            "Check that its gene names line up with their values, and that it is the same kind of tissue."
        )


def matching_weights(roster: Roster, card: ModelCard, column: str) -> Floats:
    """Weights that give each category its training share."""
    mix = card.data.case_mix[find_column(column, card.data.case_mix, f"the categories recorded with {card.name}")]
    categories = read_categories(roster.name(column), roster.cells(column))
    shares = {categories.find(level): share for level, share in mix.items()}
    kept = [value for value in categories.values if value is not None and value in shares]
    counts = Counter(kept)
    for level, share in mix.items():
        if share >= _MAJOR_SHARE and (count := counts[categories.find(level) or ""]) < _FEWEST_OF_A_CATEGORY:
            raise InputError(
                f"{share:.0%} of the training samples have {column}={level}, but {count} in the reference do, so it "
                f"cannot be reweighted to match. Add such samples (the reference has: {some(categories.levels)})."
            )
    roster.keep(
        [value is not None and value in shares for value in categories.values], f"no training category for {column}"
    )
    weights = np.array([shares[value] / counts[value] for value in kept])
    if len(weights) >= MIN_REFERENCE and effective_size(weights) < MIN_EFFECTIVE:
        scarcest = kept[int(weights.argmax())]
        raise InputError(
            f"Reweighted on {column}, the reference counts as only {effective_size(weights):.0f} samples, and "
            f"{MIN_EFFECTIVE} are needed. Add samples with {column}={scarcest}."
        )
    return weights


def effective_size(weights: Floats) -> float:
    return float(weights.sum() ** 2 / (weights**2).sum())
