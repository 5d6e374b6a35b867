"""Naming the likely cause when a sample's values are not on the model's scale."""

import numpy as np

from prognosig_contracts.tables import Flags, Floats
from prognosig_registry.frozen import Transform

# No logged expression value exceeds this, and unlogged samples nearly always do.
LOG_CEILING = 25.0
_ENOUGH_TO_JUDGE = 10
_EXPECTED = {
    "counts": "raw counts",
    "linear": "unlogged values such as TPM",
    "log": "log-scale values",
    "z-score": "z-scores",
}
ALREADY_LOGGED = "values that were already logged"
_ADAPT = "For another platform or pipeline, map the model to it with `prognosig adapt`."


def wrong_units(raw: Floats, transform: Transform, *, cells: bool) -> dict[int, str]:
    """By row, what the sample seems to hold instead of the model's units.

    Tissue is also compared with the training distribution, so only the impossible is caught for it here.
    """
    if transform.name == "rank" or (not cells and transform.name == "none"):
        return {}
    suspects: list[tuple[Flags | np.bool_, str]] = []
    if transform.lowest >= 0:
        suspects.append(((raw < 0).any(axis=1), "z-scores or log ratios (it has negative values)"))
    if cells:
        if transform.name == "none":
            too_high = raw > max(LOG_CEILING, 2 * transform.highest)
            suspects.append((too_high.any(axis=1), "unlogged values"))
        elif transform.name == "log2":
            suspects.append((looks_logged(raw, transform), ALREADY_LOGGED))
        # Counts and TPM come to the same scale once each cell's total is evened out.
        if not transform.whole_numbers and transform.name in ("none", "log2"):
            # Normalised values can all be whole by chance, but then none is as small as a count of 1 to 3.
            countable = ((raw > 0).sum(axis=1) >= _ENOUGH_TO_JUDGE) & ((raw > 0) & (raw <= 3)).any(axis=1)
            suspects.append((countable & ~has_fractions(raw), "raw counts"))
        if transform.units == "z-score" and raw.shape[1] >= _ENOUGH_TO_JUDGE:
            suspects.append(((raw >= 0).all(axis=1), "values that were not centred"))
    found = {int(row): seen for rows, seen in reversed(suspects) for row in np.flatnonzero(rows)}
    return {row: instead(seen, transform, cells=cells) for row, seen in found.items()}


def has_fractions(raw: Floats) -> Flags:
    return np.asarray((np.abs(raw - np.rint(raw)) > 0).any(axis=1))


def looks_logged(raw: Floats, transform: Transform) -> Flags:
    if transform.highest <= LOG_CEILING and not transform.whole_numbers:
        return np.zeros(len(raw), dtype=bool)
    low = np.asarray(~(raw > LOG_CEILING).any(axis=1))
    low[low] = has_fractions(raw[low])
    return low


def has_levels(centre: Floats, spread: Floats) -> bool:
    """Whether these genes differ more from each other than between patients, as they do unless centred."""
    return len(centre) >= _ENOUGH_TO_JUDGE and bool(centre.std() > np.median(spread))


def level_agreement(transformed: Floats, centre: Floats) -> Floats:
    """Each sample's correlation, across genes, with the training means."""
    own, usual = transformed - transformed.mean(axis=1, keepdims=True), centre - centre.mean()
    return own @ usual / np.maximum(np.linalg.norm(own, axis=1) * np.linalg.norm(usual), 1e-300)


def likely_cause(raw: Floats, transformed: Floats, centre: Floats, spread: Floats, transform: Transform) -> str:
    """For one sample that is too far from the training samples; the arrays hold its measured genes."""
    if transform.name == "none":
        if np.mean(raw > max(LOG_CEILING, 1.5 * transform.highest)) > 0.1:
            return instead("unlogged values", transform)
        if centre.mean() > 2 and abs(raw.mean()) < 1.5 and np.mean(raw < 0) > 0.05:
            return instead("z-scores or log ratios", transform)
        if abs(centre.mean()) < 0.5 and raw.mean() > 2:
            return instead("log values that were not centred on a cohort", transform)
    elif transform.name == "rank":
        if transform.lowest >= 0 and np.mean(raw < 0) > 0.2:
            return f"It seems to hold z-scores or log ratios, whose ranks are not those of expression levels. {_ADAPT}"
    elif raw.max() <= LOG_CEILING < transform.highest:
        return instead(ALREADY_LOGGED, transform)
    if has_levels(centre, spread) and level_agreement(transformed[None], centre)[0] < 0.3:
        return "Its genes are not high and low where they should be. Check that gene names and values line up."
    shift = np.average(transformed - centre, weights=spread**-2)
    if transform.name != "rank" and abs(shift) > 0.3 * np.quantile(spread, 0.1):
        return (
            f"Its genes run about {abs(shift):.1f} {'higher' if shift > 0 else 'lower'} than in training, as "
            f"with another platform or normalisation, or a subtype that training lacked. {_ADAPT}"
        )
    return f"It may come from another platform, tissue or subtype, or its gene names may be mixed up. {_ADAPT}"


def instead(seen: str, transform: Transform, *, cells: bool = False) -> str:
    # Cell models are not adapted.
    otherwise = "" if cells or transform.name == "log-cp10k" else f" {_ADAPT}"
    return (
        f"It seems to hold {seen}, but the model takes {_EXPECTED[transform.units]}. "
        f"Send values made the way the training data were.{otherwise}"
    )
