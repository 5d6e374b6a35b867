"""From protein sequences to what a `secretome` model's learner reads."""

import numpy as np

from prognosig_contracts.errors import BundleError, some
from prognosig_contracts.proteins import fault_of, plain_sequence
from prognosig_contracts.proteins.features import FEATURES, feature_values
from prognosig_contracts.tables import Cells, Floats
from prognosig_registry.frozen import Profile
from prognosig_registry.scoring.notes import Ledger
from prognosig_registry.scoring.transforms import standardised


def protein_panel(profile: Profile, texts: Cells, ledger: Ledger) -> Floats:
    """The standardised features of each protein. The rows of refused ones mean nothing."""
    size = profile.panel_size
    names = profile.genes[:size]
    if unknown := set(names) - set(FEATURES):
        raise BundleError(f"The model reads features that this release lacks: {some(unknown)}. Upgrade Prognosig.")
    sound = {}
    for row, text in enumerate(texts):
        sequence = plain_sequence(text or "")
        if fault := fault_of(sequence):
            ledger.refuse(row, fault)
        else:
            sound[row] = sequence
    centre, spread = np.array(profile.centre[:size], dtype=float), np.array(profile.spread[:size])
    panel = np.zeros((len(texts), size))
    panel[list(sound)] = standardised(feature_values(list(sound.values()), names), centre, spread)
    return panel
