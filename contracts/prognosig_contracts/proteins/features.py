"""The features of a protein. Stored models read them by name, so a definition never changes: add a new name."""

from collections.abc import Sequence

import numpy as np
from Bio.Data.IUPACData import protein_weights
from Bio.SeqUtils import IsoelectricPoint, ProtParamData

from ..tables import Floats
from . import AMINO_ACIDS
from .residues import CHARGE, HYDROPATHY_TENTHS, Codes, among, encode, scale, window_sums
from .segments import segment_features

_COMPOSITION = [f"composition_{letter}" for letter in AMINO_ACIDS]
_MEANS = {
    "hydropathy": HYDROPATHY_TENTHS / 10,
    "residue_weight": scale(protein_weights),
    "flexibility": scale(ProtParamData.Flex),
    "charge": CHARGE,
    "charged_share": among("DEKR"),
    "aromatic_share": among("FWY"),
}
_MEAN_SCALES = np.array(list(_MEANS.values()))
_INSTABILITY = np.array([scale(ProtParamData.DIWV[letter]) for letter in AMINO_ACIDS]).ravel()
_DISORDERING = among("EKPQRS") - among("CFILVWY")
_ASPARAGINE, _PROLINE, _HYDROXYL = among("N"), among("P"), among("ST")

_PH = np.linspace(2, 13, 111)
_BASES, _ACIDS = IsoelectricPoint.positive_pKs, IsoelectricPoint.negative_pKs
_CHARGE_BY_PH = {group: 1 / (1 + 10 ** (_PH - pk)) for group, pk in _BASES.items()}
_CHARGE_BY_PH |= {group: -1 / (1 + 10 ** (pk - _PH)) for group, pk in _ACIDS.items()}
_SIDE_CHAINS = np.array([_CHARGE_BY_PH.get(letter, 0 * _PH) for letter in AMINO_ACIDS])
_ENDS = _CHARGE_BY_PH["Nterm"] + _CHARGE_BY_PH["Cterm"]


def _whole_protein(codes: Codes) -> dict[str, float]:
    length = len(codes)
    counts = np.bincount(codes, minlength=len(AMINO_ACIDS))
    shares = counts / length
    pairs = len(AMINO_ACIDS) * codes[:-1].astype(np.intp) + codes[1:]
    sequons = _ASPARAGINE[codes[:-2]] * (1 - _PROLINE[codes[1:-1]]) @ _HYDROXYL[codes[2:]]
    disorder = window_sums(_DISORDERING[codes], 40)
    # Square roots keep a protein that is rich in one residue from lying far beyond all the others.
    return {
        **dict(zip(_COMPOSITION, np.sqrt(shares).tolist(), strict=True)),
        **dict(zip(_MEANS, (_MEAN_SCALES @ shares).tolist(), strict=True)),
        "length_log": np.log(length),
        "isoelectric_point": float(np.interp(0, -(counts @ _SIDE_CHAINS + _ENDS), _PH)),
        "instability": 10 * _INSTABILITY[pairs].sum() / length,
        "glycosylation_sites": np.sqrt(sequons / length),
        "disordered_share": np.count_nonzero(disorder >= 12) / len(disorder),
    }


def features_of(sequence: str) -> dict[str, float]:
    """For a plain sequence that has no fault."""
    codes = encode(sequence)
    return _whole_protein(codes) | segment_features(codes)


FEATURES = list(features_of(AMINO_ACIDS))


def feature_values(sequences: Sequence[str], names: Sequence[str] = FEATURES) -> Floats:
    values = np.empty((len(sequences), len(names)))
    for row, sequence in zip(values, sequences, strict=True):
        row[:] = list(map(features_of(sequence).__getitem__, names))
    return values
