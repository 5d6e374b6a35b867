import numpy as np
import pytest
from Bio import Align
from hypothesis import given
from hypothesis import strategies as st

from prognosig_contracts.files import read_expression
from prognosig_contracts.proteins import AMINO_ACIDS, SEQUENCE
from prognosig_training.stats.homology import families
from simulated_proteins import mutated, residues


@given(st.integers(0, 1000))
def test_relatives_share_a_family_and_strangers_do_not(seed):
    random = np.random.default_rng(seed)
    ancestors = [residues(random, length) for length in (150, 300, 600)]
    # Each has a substituted copy, and one with an insertion and a lost end.
    sequences = [
        one
        for old in ancestors
        for one in (old, mutated(random, old, 0.3), mutated(random, old[:60] + residues(random, 9) + old[60:-30], 0.2))
    ]
    order = random.permutation(len(sequences))
    found, truth = families([sequences[at] for at in order]), order // 3
    assert ((found == found[:, None]) == (truth == truth[:, None])).all()


@pytest.mark.parametrize("shared", ["domain", "composition"])
def test_a_small_domain_or_a_skewed_composition_links_nothing(shared):
    random = np.random.default_rng(0)
    domain = residues(random, 50)
    stretches = [domain if shared == "domain" else residues(random, 300, "QQQQP") for _ in range(6)]
    assert len(set(families([residues(random, 200) + one + residues(random, 200) for one in stretches]))) == 6


@pytest.mark.slow
def test_human_proteins_that_align_are_in_one_family(shared):
    """Neighbours in the alphabet are often paralogues, so a sample of them holds many related pairs."""
    proteins = read_expression(shared / "data/reference/proteins/human.fasta.gz", annotations=[SEQUENCE])
    sequences = proteins.annotations[SEQUENCE]
    family, aligner = families(sequences), Align.PairwiseAligner(scoring="blastp", mode="local")
    together = []
    for at in range(0, len(sequences) - 1, 8):
        pair = sequences[at : at + 2]
        if (longest := max(map(len, pair))) < 800 and set("".join(pair)) <= set(AMINO_ACIDS):
            best = aligner.align(*pair)[0]
            counts = best.counts()
            if counts.identities >= 0.3 * best.length and counts.aligned >= longest / 2 and best.score >= 100:
                together.append(family[at] == family[at + 1])
    assert len(together) > 400
    assert np.mean(together) > 0.97
    assert np.bincount(family).max() < len(family) / 20
