"""Families of homologous proteins, from an all-against-all search that takes seconds for a proteome.

Two shared words on one diagonal start an alignment without gaps. Two proteins are linked when such pieces cover
enough of both: were any shared stretch enough, much of a proteome would chain into a single family.
"""

from collections.abc import Sequence

import numpy as np
from Bio.Align import substitution_matrices

from prognosig_contracts.proteins import AMINO_ACIDS
from prognosig_contracts.proteins.residues import Codes, among, encode
from prognosig_contracts.tables import Ints
from prognosig_training.stats.compiled import kernel

# Words are spelled in classes of residues that often replace each other, so distant relatives still share some.
_CLASSES = ("A", "ST", "C", "DN", "EQ", "KR", "FY", "W", "G", "H", "ILMV", "P")
_LETTERS = len(_CLASSES)
_SPACING = np.array([0, 1, 2, 4, 5, 7])
# A word in a repeat is compared with only so many of its earlier occurrences.
_MOST_OCCURRENCES = 200
# In BLOSUM62's units: the fall that ends a piece, the least that a piece must score, and all pieces together.
_DROP, _LEAST_PIECE, _LEAST_TOTAL = 25, 35, 80
_LEAST_COVER = 0.2


def families(sequences: Sequence[str]) -> Ints:
    """A family number for each plain sequence."""
    encoded = [encode(sequence) for sequence in sequences]
    starts = np.cumsum([0, *map(len, encoded)])
    blosum = substitution_matrices.load("BLOSUM62")
    scores = np.array([[blosum[first, second] for second in AMINO_ACIDS] for first in AMINO_ACIDS], dtype=np.intp)
    class_of = sum(number * among(letters) for number, letters in enumerate(_CLASSES))
    codes = np.concatenate(encoded)
    words = _words(np.asarray(class_of, dtype=np.uint8)[codes], starts)
    return np.unique(_link(codes, starts, words, scores), return_inverse=True)[1]


@kernel
def _words(classes: Codes, starts: Ints) -> Ints:
    """The word that starts at each residue, or -1 where it would run off the protein's end."""
    words = np.full(len(classes), -1)
    for protein in range(len(starts) - 1):
        for at in range(starts[protein], starts[protein + 1] - _SPACING[-1]):
            word = 0
            for offset in _SPACING:
                word = word * _LETTERS + classes[at + offset]
            words[at] = word
    return words


@kernel
def _link(codes: Codes, starts: Ints, words: Ints, scores: Ints) -> Ints:
    """Compares each protein with those before it, which are then already in the index of words."""
    proteins = len(starts) - 1
    first = np.zeros(_LETTERS ** len(_SPACING) + 1, dtype=np.int32)
    for word in words:
        first[word + 1] += word >= 0
    first = first.cumsum()
    filled, index = first.copy(), np.empty((len(words), 2), dtype=np.int32)
    family = np.arange(proteins)
    hits = np.empty((np.diff(starts).max() * _MOST_OCCURRENCES, 3), dtype=np.int32)
    for query in range(proteins):
        own = codes[starts[query] : starts[query + 1]]
        own_words = words[starts[query] : starts[query + 1]]
        diagonal = np.full(query, len(codes), dtype=np.int32)
        latest, count = np.full(query, -1, dtype=np.int32), 0
        for at, word in enumerate(own_words):
            for entry in range(max(first[word], filled[word] - _MOST_OCCURRENCES), filled[word] if word >= 0 else 0):
                target, place = index[entry, 0], index[entry, 1]
                if diagonal[target] == place - at:
                    hits[count, 0], hits[count, 1], hits[count, 2] = at, place, latest[target]
                    latest[target], count = count, count + 1
                diagonal[target] = place - at
        for target in range(query):
            if latest[target] >= 0 and family[target] != family[query]:
                other = codes[starts[target] : starts[target + 1]]
                if _related(own, other, hits, latest[target], scores):
                    family[family == family[query]] = family[target]
        for at, word in enumerate(own_words):
            if word >= 0:
                index[filled[word], 0], index[filled[word], 1] = query, at
                filled[word] += 1
    return family


@kernel
def _related(own: Codes, other: Codes, hits: Ints, hit: int, scores: Ints) -> bool:
    """Follows the chain of shared words from the proteins' ends, and extends each that no piece has covered."""
    needed = _LEAST_COVER * max(len(own), len(other))
    total, covered, own_end, other_end = 0, 0, len(own), len(other)
    while hit >= 0 and covered + own_end >= needed and min(len(own), len(other)) >= needed:
        at, place, hit = hits[hit, 0], hits[hit, 1], hits[hit, 2]
        if at < own_end and place < other_end:
            ahead, gain_ahead = _extend(own, other, at, place, 1, min(own_end - at, other_end - place), scores)
            back, gain_back = _extend(own, other, at - 1, place - 1, -1, min(at, place), scores)
            if gain_ahead + gain_back < _LEAST_PIECE:
                continue
            # Back to front, a piece should score -1 a residue. More comes from a skewed composition, not descent.
            reversed_score = 0
            for moved in range(ahead + back):
                reversed_score += scores[own[at - back + moved], other[place + ahead - 1 - moved]]
            gain = gain_ahead + gain_back - max(reversed_score + ahead + back, 0)
            if gain >= _LEAST_PIECE:
                total, covered, own_end, other_end = total + gain, covered + ahead + back, at - back, place - back
    return total >= _LEAST_TOTAL and covered >= needed


@kernel
def _extend(own: Codes, other: Codes, at: int, place: int, step: int, room: int, scores: Ints) -> tuple[int, int]:
    length, best, score = 0, 0, 0
    for moved in range(room):
        score += scores[own[at + step * moved], other[place + step * moved]]
        if score > best:
            length, best = moved + 1, score
        elif score < best - _DROP:
            break
    return length, best
