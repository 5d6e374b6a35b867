"""Proteins as arrays of residue codes, and Biopython's scales in the order of those codes."""

from collections.abc import Mapping

import numpy as np
from Bio.SeqUtils import ProtParamData
from numpy.typing import NDArray

from ..tables import Floats
from . import AMINO_ACIDS

Codes = NDArray[np.uint8]
# Selenocysteine counts as cysteine and pyrrolysine as lysine. An ambiguous residue is left out.
_CODES = bytes.maketrans(f"{AMINO_ACIDS}UO".encode(), bytes(map(AMINO_ACIDS.index, f"{AMINO_ACIDS}CK")))


def encode(sequence: str) -> Codes:
    return np.frombuffer(sequence.encode().translate(_CODES, b"BJXZ"), dtype=np.uint8)


def scale(values: Mapping[str, float]) -> Floats:
    return np.array([values.get(letter, 0) for letter in AMINO_ACIDS], dtype=float)


def among(letters: str) -> Floats:
    return scale(dict.fromkeys(letters, 1))


# Kyte and Doolittle's scale, in tenths: sums of whole numbers are exact, so ties break alike on every machine.
HYDROPATHY_TENTHS = np.rint(10 * scale(ProtParamData.kd))
CHARGE = among("KR") - among("DE")


def window_sums(values: Floats, width: int) -> Floats:
    """The sum of each run of `width` values, or of them all if they are fewer."""
    totals = np.zeros(len(values) + 1)
    values.cumsum(out=totals[1:])
    width = min(width, len(values))
    return totals[width:] - totals[:-width]
