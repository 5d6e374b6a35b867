"""What a few donors can show. Their many cells are not independent trials of a class."""

from collections.abc import Iterator
from dataclasses import replace
from math import hypot

import numpy as np
from scipy.special import ndtri

from prognosig_contracts.errors import some
from prognosig_contracts.evidence import Estimate, Evidence
from prognosig_contracts.tables import Floats, Ints
from prognosig_training.cells.folds import donors_by_class
from prognosig_training.cohort import Labels
from prognosig_training.evaluation.intervals import estimate, ratio

_FEW_DONORS = 3


def allowing_for_donors(evidence: Evidence, outputs: Floats, labels: Labels, folds: int) -> Evidence:
    """Each class's interval comes from its own donors, and that of balanced accuracy from those intervals."""
    hits = outputs.argmax(axis=2) == labels.codes
    recalls = {
        name: _recall(hits[:, labels.codes == code] * 1.0, labels.patients[labels.codes == code], folds)
        for code, name in enumerate(labels.names)
    }
    # Margins add in squares if the classes are independent; the shared interval allows for their not being so.
    shared, known = evidence.metrics["balanced_accuracy"], [one for one in recalls.values() if one]
    lower = shared.value - hypot(*(one.value - one.lower for one in known)) / len(recalls)
    upper = shared.value + hypot(*(one.upper - one.value for one in known)) / len(recalls)
    if shared.value < 1:
        lower, upper = min(lower, shared.lower), max(upper, shared.upper)
    balanced = Estimate(value=shared.value, lower=max(lower, 0), upper=min(upper, 1))
    return evidence.model_copy(
        update={
            "metrics": evidence.metrics | {"balanced_accuracy": balanced},
            "beats_chance": balanced.lower > (evidence.chance or 0),
            "classes": {
                name: one.model_copy(update={"sensitivity": recalls[name]}) for name, one in evidence.classes.items()
            },
            "caveats": [*evidence.caveats, *_caveats(labels)],
        }
    )


def _recall(hits: Floats, donors: Ints, folds: int) -> Estimate | None:
    """None for one donor. It is never wider than if each donor were wholly right or wholly wrong."""
    repeats = [ratio(one, np.ones(len(donors))) for one in hits]
    shares = np.unique(donors, return_counts=True)[1] / len(donors)
    if len(shares) == 1:
        return None
    # A donor with most of the cells pulls the mean to itself, which hides its own departure.
    own_share = np.bincount(donors)[donors] / len(donors)
    spread = [replace(one, influence=one.influence / np.sqrt(1 - own_share)) for one in repeats]
    usual = estimate(spread, donors, folds)
    assert usual
    weight = ndtri(0.975) ** 2 * (shares @ shares) * folds / (folds - 1)
    centre = (usual.value + weight / 2) / (1 + weight)
    margin = np.sqrt(weight * usual.value * (1 - usual.value) + weight**2 / 4) / (1 + weight)
    lower, upper = max(usual.lower, centre - margin), min(usual.upper, centre + margin)
    return Estimate(value=usual.value, lower=min(lower, usual.value), upper=max(upper, usual.value))


def _caveats(labels: Labels) -> Iterator[str]:
    donors = dict(zip(labels.names, donors_by_class(labels), strict=True))
    if alone := [name for name, count in donors.items() if count == 1]:
        yield (
            f"A class from a single patient cannot be evaluated, and its cells count as missed: {some(alone, 8)}. "
            "What marks such a class may only mark that patient."
        )
    if few := [name for name, count in donors.items() if 1 < count <= _FEW_DONORS]:
        yield f"Only two or three patients have cells of {some(few, 8)}, so the intervals are wide and rough."
