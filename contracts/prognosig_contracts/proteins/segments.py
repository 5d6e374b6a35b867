"""Signs of a signal peptide and of membrane segments. They are rules of thumb, which the classifier weighs."""

import numpy as np

from .residues import CHARGE, HYDROPATHY_TENTHS, Codes, among, window_sums

_LEADER, _CORE, _HELIX = 35, 10, 19
_SMALL, _SMALL_OR_BRANCHED, _CHARGED = among("AGSC"), among("AGSCTVIL"), among("DEKR")
_ALANINE, _LEUCINE, _ARGININE = among("A"), among("L"), among("R")


def _ramp(value: float, low: float, high: float) -> float:
    return min(max((value - low) / (high - low), 0), 1)


def segment_features(codes: Codes) -> dict[str, float]:
    hydropathy = HYDROPATHY_TENTHS[codes]
    # A signal peptide is a short positive stretch, a hydrophobic core, and then a cleavage site.
    cores = window_sums(hydropathy[:_LEADER], _CORE)
    start = int(cores.argmax())
    core, end = cores[start] / (10 * _CORE), start + _CORE
    signal = _ramp(core, 1.5, 2.5)
    # The site has small residues one and three places before the cut.
    site = codes[end : end + 12]
    cleavage = (_SMALL_OR_BRANCHED[site[:-2]] * _SMALL[site[2:]] * (1 + _ALANINE[site[2:]])).max(initial=0) / 2
    # Helices are sought after the leader, where they cannot be the signal peptide.
    helices = window_sums(hydropathy, _HELIX) / (10 * _HELIX)
    later = helices[min(_LEADER - 5, len(helices) - 1) :]
    segments, free_from = 0, 0
    for position in np.flatnonzero(later >= 1.6).tolist():
        if position >= free_from:
            segments, free_from = segments + 1, position + _HELIX + 5
    membrane = _ramp(later.max(), 1.4, 2.4)
    soluble = signal * (1 - membrane)
    return {
        "signal_core_hydropathy": core,
        "signal_core_start": signal * start,
        "signal_core_leucine": _LEUCINE[codes[start:end]].mean(),
        "signal_core_charged": _CHARGED[codes[start:end]].mean(),
        "signal_charge_before_core": signal * min(max(CHARGE[codes[:start]].sum(), -3), 3),
        "signal_cleavage_site": signal * cleavage,
        "signal_peptide": signal,
        "signal_without_membrane": soluble,
        "signal_with_one_membrane": signal * membrane * (segments == 1),
        "leader_helix_hydropathy": helices[: _LEADER - 5].max(),
        "leader_arginine": _ARGININE[codes[:_LEADER]].mean(),
        "leader_charge": CHARGE[codes[:_LEADER]].mean(),
        "membrane_hydropathy": later.max(),
        "membrane_segment": membrane,
        "membrane_segments_log": np.log1p(segments),
        "membrane_share": segments * _HELIX / len(codes),
        "tail_hydropathy": hydropathy[-_HELIX:].mean() / 10,
    }
