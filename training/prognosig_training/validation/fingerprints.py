"""Recognising a model's training samples, without keeping their ids or values.

Each leaves salted hashes of its id and its patient's, and six random sums of its standardised genes.
"""

import hashlib
import re
import secrets
from collections.abc import Sequence
from typing import Self

import numpy as np
from scipy.spatial import KDTree

from prognosig_contracts.alignment import Gather
from prognosig_contracts.barcodes import join_key, patient_of
from prognosig_contracts.genes import find_features
from prognosig_contracts.tables import Flags, Floats, Matrix
from prognosig_registry.fingerprints import FINGERPRINTS, SUMS, FingerprintRecord
from prognosig_registry.frozen import Profile
from prognosig_training.stats.moments import moments

FILE = FINGERPRINTS
# In standard deviations of a sum: wide enough for rounded values, too narrow for two patients.
_SAME = 0.1
_FEWEST_TO_CORRELATE, _UNRELATED = 20, 0.3
_FEWEST_GENES, _MOST_GENES = 20, 100
_SERIAL = re.compile(r"\D*\d{1,5}")


class Fingerprints(FingerprintRecord):
    @classmethod
    def of_training(cls, matrix: Matrix, patients: Sequence[str], profile: Profile) -> Self:
        """Sums of very few genes would give their values away, so anchor genes fill up a small panel."""
        genes = profile.genes[: min(max(profile.panel_size, _FEWEST_GENES), _MOST_GENES)]
        summary = moments(_values(matrix, genes))
        spread = np.where(summary.varying, summary.deviation, 1)
        blank = cls(salt=secrets.token_hex(16), genes=genes, centre=summary.mean.tolist(), spread=spread.tolist())
        ids, sums = blank._take(matrix, patients)
        # The order of the hashes says nothing about the order of the samples.
        order = sorted(range(len(ids)), key=ids.__getitem__)
        kept = sums[order].round(3).tolist() if len(genes) > 2 * SUMS else []
        return blank.model_copy(update={"ids": [ids[at] for at in order], "sums": kept})

    def _take(self, matrix: Matrix, patients: Sequence[str]) -> tuple[list[tuple[str, str]], Floats]:
        directions = np.array([_direction(self.salt, gene) for gene in self.genes]) / np.sqrt(len(self.genes))
        sums = np.nan_to_num((_values(matrix, self.genes) - self.centre) / self.spread) @ directions
        pairs = zip(matrix.samples, patients, strict=True)
        return [(_key(self.salt, sample), _key(self.salt, patient)) for sample, patient in pairs], sums

    def recognises(self, matrix: Matrix, patients: Sequence[str]) -> Flags:
        """Which samples have a training sample's values, its id, or its patient's."""
        seen = self._recognises_own(matrix, patients)
        return seen | self.genes_from.recognises(matrix, patients) if self.genes_from else seen

    def _recognises_own(self, matrix: Matrix, patients: Sequence[str]) -> Flags:
        (ids, theirs), mine = self._take(matrix, patients), np.array(self.sums)
        rows = {key: row for row, keys in enumerate(self.ids) for key in keys}
        namesake = np.array([rows.get(own, rows.get(patient, -1)) for own, patient in ids])
        if not self.sums:
            return namesake >= 0
        # The more training samples, the nearer one of them lies by chance.
        by_values = KDTree(mine).query(theirs)[0] < _SAME * min(1, (500 / len(mine)) ** (1 / SUMS))
        # Two cohorts may both number their samples 1, 2, 3. Then the namesakes' values are unrelated.
        numbered = np.array([bool(_SERIAL.fullmatch(one)) for one in patients])
        pairs = (namesake >= 0) & numbered & ~by_values
        if pairs.sum() >= _FEWEST_TO_CORRELATE and _correlation(mine[namesake[pairs]], theirs[pairs]) < _UNRELATED:
            return by_values | ((namesake >= 0) & ~numbered)
        return by_values | (namesake >= 0)


def _values(matrix: Matrix, genes: Sequence[str]) -> Floats:
    """Nearly logarithmic, so that a few high counts do not outweigh the rest."""
    return np.arcsinh(np.clip(Gather(find_features(genes, matrix.features)).all(matrix.values), -1e15, 1e15))


def _hash(salt: str, text: str) -> bytes:
    return hashlib.sha256(f"{salt}\n{text}".encode()).digest()


def _key(salt: str, name: str) -> str:
    return _hash(salt, join_key(patient_of(name) or name))[:8].hex()


def _direction(salt: str, gene: str) -> Floats:
    """From a hash, since NumPy does not promise the same random numbers in every release."""
    return (np.frombuffer(_hash(salt, gene), dtype="<u2", count=SUMS) / 65535 - 0.5) * np.sqrt(12)


def _correlation(left: Floats, right: Floats) -> float:
    left, right = left - left.mean(axis=0), right - right.mean(axis=0)
    return float(np.sum(left * right) / max(np.linalg.norm(left) * np.linalg.norm(right), 1e-12))
