"""Protein sequences, and the features that `secretome` models read from them. See docs/secretome.md."""

import re

from ..predictions import Note

# The annotations of a Matrix of proteins.
SEQUENCE, GENE = "protein_sequence", "protein_gene"
AMINO_ACIDS = "ACDEFGHIKLMNPQRSTVWY"
# Titin, the longest human protein, has about 36,000 residues.
SHORTEST, LONGEST = 20, 100_000
_MOST_UNKNOWN = 0.1
_STRAY = re.compile("[^A-Z]")


def plain_sequence(text: str) -> str:
    """Without spaces, position numbers, alignment gaps and the final stop."""
    return (text if text.isalpha() else re.sub(r"[\s\d.-]+", "", text).rstrip("*")).upper()


def fault_of(sequence: str | None) -> Note | None:
    """Why a plain sequence cannot be judged, if so."""
    if not sequence:
        message = "There is no protein sequence, and this model reads nothing else. Send proteins as FASTA."
        return Note(code="empty_sample", message=message)
    if stray := _STRAY.search(sequence):
        what = "a stop (*) before its end" if stray[0] == "*" else "a character that is no amino acid"
        message = f"The sequence has {what}, at position {stray.start() + 1:,}. Send one whole protein."
    elif not SHORTEST <= len(sequence) <= LONGEST:
        message = f"The sequence must have {SHORTEST} to {LONGEST:,} residues. Send one whole protein."
    elif sum(map(sequence.count, "ACGTUN")) >= 0.9 * len(sequence):
        message = "The sequence looks like DNA or RNA. Translate it, and send the protein."
    elif sum(map(sequence.count, "BJXZ")) > _MOST_UNKNOWN * len(sequence):
        message = f"Over {_MOST_UNKNOWN:.0%} of the residues are unknown (X, B, Z or J). Send an unmasked sequence."
    else:
        return None
    return Note(code="bad_value", message=message)
