"""Simulated proteins. The secreted ones start with a signal peptide."""

import numpy as np
import pandas as pd

from prognosig_contracts.proteins import AMINO_ACIDS
from simulation import GENES


def residues(random, count, letters=AMINO_ACIDS):
    return "".join(random.choice(list(letters), count))


def mutated(random, sequence, share):
    return "".join(random.choice(list(AMINO_ACIDS)) if random.random() < share else one for one in sequence)


def proteins(count=120, seed=0):
    """A table of `sequence` and `secreted`, by gene. Every second protein is secreted."""
    random = np.random.default_rng(seed)
    secreted = np.arange(count) % 2 == 0
    leaders = [f"MKR{residues(random, 12, 'LLLAVIF')}GSASA" if one else "M" for one in secreted]
    sequences = [leader + residues(random, random.integers(80, 300)) for leader in leaders]
    columns = {"sequence": sequences, "secreted": np.where(secreted, "yes", "no")}
    return pd.DataFrame(columns, pd.Index(GENES[:count], name="gene"))


def as_fasta(sequences):
    return "".join(f">{name}\n{sequence}\n" for name, sequence in sequences.items())
