"""A blend of ridge regressions on ramps, cut down to a panel and calibrated in inner folds."""

from typing import Self

import numpy as np
from scipy.special import softmax

from prognosig_contracts.tables import Floats
from prognosig_training.cohort import Features, Outcome, Survival
from prognosig_training.learners.members import Members, objective_of
from prognosig_training.learners.ramps import ClinicalTerms, RampLearner, gene_ramps, scaled
from prognosig_training.splits import patient_folds
from prognosig_training.stats.calibration import calibrate
from prognosig_training.stats.cox import fit_cox
from prognosig_training.stats.imitation import imitate

# A member whose inner concordance is this much lower gets 1/e of the weight. Smaller gaps are mostly noise.
_GAP = 0.01
_LEAST_SLOPE = 1e-2


class Blend(RampLearner):
    """The members are additive in the same ramps, so their blend is one such model too."""

    def __init__(self, max_genes: int = 500, equal_priors: bool = False, inner_folds: int = 5, seed: int = 0) -> None:
        self.max_genes, self.equal_priors, self.inner_folds, self.seed = max_genes, equal_priors, inner_folds, seed

    def fit(self, features: Features, outcome: Outcome) -> Self:
        samples, genes = features.expression.shape
        halves = gene_ramps(genes)(features.expression)
        whole, _, whole_spread = scaled(halves[:, :genes] + halves[:, genes:])
        halves, half_means, half_spread = scaled(halves)
        terms = ClinicalTerms(features.clinical)

        fitter = Members(terms(features.clinical), outcome, patient_folds(outcome, self.inner_folds, self.seed))
        coexpressed = fitter.coexpressed(whole, self.seed)
        screened, adaptive = fitter.screened(whole), fitter.following(halves, coexpressed.fitted)
        del whole  # makes room for the elimination's copies
        members = {"coexpressed": coexpressed, "screened": screened, "adaptive": adaptive}
        shares = softmax([member.concordance / _GAP for member in members.values()])
        on_whole = (shares[0] * coexpressed.fit.genes + shares[1] * screened.fit.genes) / whole_spread[:, None]
        weights = shares[2] * adaptive.fit.genes + np.tile(on_whole, (2, 1)) * half_spread[:, None]

        self.panel_ = np.arange(genes)
        if genes > self.max_genes:
            self.panel_, weights = imitate(halves.reshape(samples, 2, genes), halves @ weights, self.max_genes)
        kept = np.r_[self.panel_, self.panel_ + genes]
        on_terms = np.average([member.fit.clinical for member in members.values()], axis=0, weights=shares)
        slopes = np.vstack([weights / half_spread[kept, None], terms.to_slopes @ on_terms])
        slopes = slopes @ objective_of(outcome).to_outputs
        intercepts = shares @ [member.fit.intercepts for member in members.values()]
        held_out = np.average([member.held_out for member in members.values()], axis=0, weights=shares)
        slope, offsets = self._calibration(held_out, outcome)
        self.slopes_ = slope * slopes
        self.intercepts_ = slope * (intercepts - np.r_[half_means[kept], terms.means] @ slopes) + offsets
        self.ramps_ = gene_ramps(len(self.panel_)).then(terms.ramps, len(self.panel_))
        self.inputs_ = len(self.panel_) + features.clinical.shape[1]
        self.tuned_ = {}
        for (name, member), share in zip(members.items(), shares, strict=True):
            self.tuned_ |= {f"{name}_share": float(share), f"{name}_variance": member.variance}
        return self

    def _calibration(self, held_out: Floats, outcome: Outcome) -> tuple[float, Floats]:
        """Puts every fold's model on one scale, whatever variances it chose. A score is never turned round."""
        if isinstance(outcome, Survival):
            fit = fit_cox(held_out, outcome.years, outcome.event, outcome.stratum)
            return 1.0 if fit.unbounded[0] else max(fit.coefficients[0], _LEAST_SLOPE), np.zeros(1)
        calibration = calibrate(held_out, outcome.codes)
        if not self.equal_priors:
            return calibration.slope, calibration.offsets
        counts = np.bincount(outcome.codes, minlength=len(outcome.names))
        # A class that this fold lacks must stay improbable.
        return calibration.slope, calibration.offsets - np.log(np.where(counts > 0, counts, len(held_out)))
