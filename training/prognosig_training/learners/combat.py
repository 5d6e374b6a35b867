"""ComBat (Johnson et al. 2007), fitted to a training fold and then frozen as a line for each batch and gene."""

from dataclasses import replace
from typing import Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin

from prognosig_contracts.alignment import dense
from prognosig_contracts.errors import InputError
from prognosig_contracts.tables import Floats, Ints
from prognosig_training.cohort import Features, Outcome
from prognosig_training.stats.moments import moments

# ComBat's priors are estimated across the genes.
_FEWEST_GENES = 10
_FEWEST_SAMPLES = 3


class ComBat(TransformerMixin, BaseEstimator):
    """Brings every batch to the scale of batch 0, whose own values stay as they are. It never sees the outcome.

    A gene that is constant in some batch is only shifted, and one that a batch never measured stays missing there.
    """

    def fit(self, features: Features, outcome: Outcome | None = None) -> Self:
        assert features.batches is not None
        values, batches = dense(features.expression), features.batches
        if np.bincount(batches).min() < _FEWEST_SAMPLES:
            raise _too_few()
        before = [moments(values[batches == batch]) for batch in range(batches.max() + 1)]
        means, spreads = np.array([one.mean for one in before]), np.array([one.deviation for one in before])
        varying = np.all([one.varying for one in before], axis=0)
        slopes, corrected_means = np.ones(means.shape), np.zeros(means.shape)
        slopes[:, varying] = 1 / spreads[:, varying]
        if varying.sum() >= _FEWEST_GENES:
            filled = np.where(np.isnan(values), means[batches], values)[:, varying]
            if np.isfinite(lines := _combat_lines(filled, batches)).all():
                slopes[:, varying], corrected_means[:, varying] = lines
        # ComBat takes each batch to a common scale, and the reference's line is undone from there.
        self.slopes_ = slopes / slopes[0]
        self.intercepts_ = means[0] + (corrected_means - corrected_means[0]) / slopes[0] - self.slopes_ * means
        unmeasured = np.array([one.measured == 0 for one in before])
        self.intercepts_[unmeasured | unmeasured[0]], self.intercepts_[0] = np.nan, 0
        return self

    def transform(self, features: Features) -> Features:
        assert features.batches is not None
        if features.batches.max() >= len(self.slopes_):
            raise _too_few()
        corrected = dense(features.expression) * self.slopes_[features.batches] + self.intercepts_[features.batches]
        return replace(features, expression=corrected, batches=None)


def _too_few() -> InputError:
    return InputError(
        "A batch has next to no samples in a training fold, so ComBat cannot correct it. Use more folds, and do not "
        "give the batches as `--set sites`: to test on a whole cohort, train without it, then `adapt` and `validate`."
    )


def _combat_lines(values: Floats, batches: Ints) -> Floats:
    """Each batch's slopes, and its means after correction. scanpy returns only the values, so they are read off."""
    import anndata
    import pandas as pd
    from scanpy.preprocessing import combat

    obs = pd.DataFrame({"batch": pd.Categorical(batches)}, index=np.arange(len(batches)).astype(str))
    with np.errstate(all="ignore"):
        combat(data := anndata.AnnData(values.copy(), obs))
        corrected = data.X
        members = [batches == batch for batch in range(batches.max() + 1)]
        slopes = [corrected[rows].std(axis=0) / values[rows].std(axis=0) for rows in members]
        return np.array([slopes, [corrected[rows].mean(axis=0) for rows in members]])
