import json
from pathlib import Path

import numpy as np
import pytest
from Bio.SeqUtils.IsoelectricPoint import IsoelectricPoint
from Bio.SeqUtils.ProtParam import ProteinAnalysis
from hypothesis import given
from hypothesis import strategies as st

from prognosig_contracts.proteins import AMINO_ACIDS
from prognosig_contracts.proteins.features import features_of

BODY = "DEKSNQGRTPEDKHSNQGYE" * 4
SIGNAL, HELIX = "MKRLLLLAVLLAVFGASA", "LIVALLFVGILAVILLFIV"


def test_no_definition_has_changed():
    """Stored models depend on these values. A new feature may be added to the file; an old one never changes."""
    for sequence, expected in json.loads(Path(__file__).with_name("features.json").read_text()).items():
        features = features_of(sequence)
        assert {name: features[name] for name in expected} == pytest.approx(expected, abs=1e-11)


@given(st.text(AMINO_ACIDS, min_size=20, max_size=200))
def test_whole_protein_features_agree_with_biopython(middle):
    # Biopython gives some residues another pK at the ends of the chain, but not these.
    sequence = f"G{middle}G"
    features, theirs = features_of(sequence), ProteinAnalysis(sequence)
    ours = [features[name] for name in ("hydropathy", "aromatic_share", "instability")]
    assert ours == pytest.approx([theirs.gravy(), theirs.aromaticity(), theirs.instability_index()], abs=1e-9)
    for letter, count in theirs.count_amino_acids().items():
        assert features[f"composition_{letter}"] ** 2 * len(sequence) == pytest.approx(count)
    if 2 < (point := features["isoelectric_point"]) < 13:
        charge = IsoelectricPoint(sequence).charge_at_pH
        assert charge(point - 0.01) > 0 > charge(point + 0.01)


@pytest.mark.parametrize(
    ("sequence", "signal", "helices"),
    [
        (f"M{BODY}", 0, 0),
        (SIGNAL + BODY, 1, 0),
        (SIGNAL + BODY + HELIX + BODY, 1, 1),
        (f"M{BODY}" + (HELIX + BODY[:20]) * 7, 0, 7),
    ],
)
def test_signal_peptides_and_membrane_segments_are_told_apart(sequence, signal, helices):
    features = features_of(sequence)
    assert features["signal_peptide"] == features["signal_cleavage_site"] == signal
    assert np.expm1(features["membrane_segments_log"]) == pytest.approx(helices)
    assert features["signal_without_membrane"] == (signal and not helices)
    assert features["signal_with_one_membrane"] == (signal and helices == 1)


def test_rare_letters_count_as_their_kin_or_not_at_all():
    assert features_of(f"{SIGNAL}UXO{BODY}BZJ") == features_of(f"{SIGNAL}CK{BODY}")
