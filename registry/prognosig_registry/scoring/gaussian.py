"""The factor model of a profile, given that only some genes were measured."""

from functools import cached_property

import numpy as np

from prognosig_contracts.tables import Flags, Floats, Ints

# One wild gene is what `extreme` is for; it must not pass for a whole sample on the wrong scale.
_CLIP = 5.0


class Conditional:
    """All values are standardised. The cost is linear in the genes: no full covariance is ever formed."""

    def __init__(self, loadings: Floats, noise: Floats, spread: Floats, panel_size: int, measured: Flags) -> None:
        self._loadings, self._noise, self._panel_size = loadings, noise, panel_size
        self.measured = np.flatnonzero(measured)
        self.missing = np.flatnonzero(~measured[:panel_size])
        self._panel_measured = panel_size - len(self.missing)
        self._precision = 1 / noise[self.measured]
        weighted = loadings[self.measured] * self._precision[:, None]
        information = np.eye(loadings.shape[1]) + loadings[self.measured].T @ weighted
        self._factor_covariance = np.linalg.inv(information).astype(np.float64)
        self._weighted = weighted
        whitened = weighted @ np.linalg.cholesky(self._factor_covariance)
        one_unit = 1 / spread[self.measured]
        direction = one_unit * self._precision - whitened @ (one_unit @ whitened)
        # That of a shift of all the genes, and then those of the factors.
        self._directions = np.vstack([direction / np.sqrt(max(float(direction @ one_unit), 1e-300)), whitened.T])
        self._weights_of_squares = np.vstack([self._precision, np.ones(len(self.measured))])

    @cached_property
    def _to_missing(self) -> Floats:
        return self._factor_covariance @ self._loadings[self.missing].T

    def estimate_missing(self, measured: Floats) -> Floats:
        """The expected value of each missing panel gene."""
        factors = np.einsum("sg,gf->sf", np.clip(measured, -_CLIP, _CLIP), self._weighted)
        return np.einsum("sf,fm->sm", factors, self._to_missing)

    def lost_share(self, sensitivity: Floats) -> float:
        """The share of the gene score's variance that estimating the missing genes does not recover."""

        def variance(genes: Ints, factor_covariance: Floats) -> float:
            through_factors = self._loadings[genes].T @ sensitivity[genes]
            own = self._noise[genes] @ (sensitivity[genes] ** 2).sum(axis=1)
            return float(own + np.sum(through_factors * (factor_covariance @ through_factors)))

        whole = variance(np.arange(self._panel_size), np.eye(self._loadings.shape[1]))
        return variance(self.missing, self._factor_covariance) / whole if whole else 0.0

    def strangeness(self, measured: Floats) -> Floats:
        """Four measures for each sample, in the order of `Limits`.

        distance: squared Mahalanobis distance per gene. shift: how far all genes moved together, in standard
        errors. pattern: the distance relative to what it would be if genes were independent, which rises when
        names are shuffled. extreme: the panel gene furthest from its centre, in standard deviations.
        """
        # By gene, since NumPy is slow along short rows.
        values, measures = np.array(measured.T, order="C"), np.empty((4, len(measured)))
        panel = values[: self._panel_measured]
        np.maximum(panel.max(axis=0, initial=0), -panel.min(axis=0, initial=0), out=measures[3])
        along = self._directions @ values.clip(-_CLIP, _CLIP, out=values)
        weighted, plain = self._weights_of_squares @ np.square(values, out=values)
        np.abs(along[0], out=measures[1])
        squared_distance = weighted - np.square(along[1:]).sum(axis=0)
        measures[0] = squared_distance / len(self.measured)
        measures[2] = squared_distance / (plain + 0.1 * len(self.measured))
        return measures.T


def by_measured_genes(values: Floats) -> list[tuple[bytes, Ints]]:
    """The rows grouped by which of their values are not NaN; the key is that mask's bytes."""
    measured = values == values
    if len(values) == 1 or measured.all() or (measured == measured[0]).all():
        return [(measured[0].tobytes(), np.arange(len(values)))]
    groups: dict[bytes, list[int]] = {}
    for row, mask in enumerate(measured):
        groups.setdefault(mask.tobytes(), []).append(row)
    return [(key, np.array(rows)) for key, rows in groups.items()]
