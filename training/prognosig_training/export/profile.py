"""Summarising the training distribution, for the scale check and for estimating missing genes."""

from collections.abc import Sequence

import numpy as np
from scipy.linalg import eigh
from scipy.special import chdtri

from prognosig_contracts.alignment import dense
from prognosig_contracts.tables import Flags, Floats, Ints
from prognosig_registry.frozen import Limits, Profile, Transform
from prognosig_registry.scoring.gaussian import Conditional, by_measured_genes
from prognosig_registry.scoring.transforms import standardised
from prognosig_training.cohort import Cohort
from prognosig_training.splits import evenly_spaced, patient_folds
from prognosig_training.stats.moments import Moments, moments

_STEADY_ANCHORS, _MANY_ANCHORS = 40, 100
_LARGEST_POOL = 1500
_MOST_FACTORS = 30
_MOST_SAMPLES = 4000
# No gene is taken to be fully explained by the others.
_LEAST_NOISE = 0.1
# The least that the limits on shift and on one gene's departure may be, in standard deviations.
_LEAST_SHIFT, _LEAST_EXTREME = 4.0, 10.0
# Loadings, noise, spread, and standardised samples that these were not fitted to.
type HeldOutSamples = Sequence[tuple[Floats, Floats, Floats, Floats]]


def fit_profile(cohort: Cohort, panel: Ints, centre: Floats, spread: Floats, sensitivity: Floats) -> Profile:
    """`centre` and `spread` are the pipeline's own, for the `panel` genes."""
    rows = evenly_spaced(len(cohort.features), _MOST_SAMPLES)
    summary = moments(cohort.transformed)
    anchors = np.concatenate([_anchors(cohort, summary, own, panel, rows) for own in _layers_of(cohort, panel)])
    genes = np.r_[panel, anchors]
    centre, spread = np.r_[centre, summary.mean[anchors]], np.r_[spread, summary.deviation[anchors]]
    values = standardised(dense(cohort.transformed[rows][:, genes]), centre, spread)
    loadings, noise = _factor_model(values)
    profile = Profile(
        genes=cohort.names(genes),
        panel_size=len(panel),
        centre=centre.tolist(),
        spread=spread.tolist(),
        loadings=loadings.round(6).tolist(),
        noise=noise.tolist(),
        sensitivity=sensitivity.tolist(),
        limits=None,
        limits_without_anchors=None,
    )
    if not cohort.cells:
        models = [(_factor_model(values[train]), test) for train, test in patient_folds(cohort.outcome[rows], 5, 0)]
        held_out = [(*model, spread, values[test]) for model, test in models]
        # A small cohort shows little of the tail, and its anchors look steadier than they are.
        margin = 1.05 + 20 / len(rows) + (40 / len(rows)) ** 2
        return with_limits(profile, cohort.transform.reading(profile.genes), held_out, margin)
    return profile


def with_limits(profile: Profile, transform: Transform, held_out: HeldOutSamples, margin: float) -> Profile:
    """Those of all the genes together, and of each layer's."""
    by_layer = {}
    for layer in transform.layers:
        at = layer.positions(profile.genes)
        own = [(loadings[at], noise[at], spread[at], values[:, at]) for loadings, noise, spread, values in held_out]
        by_layer[layer.name] = _fit_limits(own, max(1, int(np.sum(at < profile.panel_size))), margin)
    limits, without_anchors = _fit_limits(held_out, profile.panel_size, margin)
    return profile.model_copy(
        update={"limits": limits, "limits_without_anchors": without_anchors, "layer_limits": by_layer}
    )


def _fit_limits(held_out: HeldOutSamples, panel_size: int, margin: float) -> tuple[Limits, Limits]:
    """Limits with the anchors and without. Each lies a factor of `margin` past the strangest sample."""
    whole, panel_only = [], []
    for loadings, noise, spread, values in held_out:
        whole += _strangeness(loadings, noise, spread, panel_size, values)
        masked = np.where(np.arange(values.shape[1]) < panel_size, values, np.nan)
        panel_only += _strangeness(loadings, noise, spread, panel_size, masked)
    anchored = _limits(np.vstack(whole), len(held_out[0][1]), margin)
    # A sample with only some of the anchors lies between the two cases, so it gets the looser of each limit.
    return _as_limits(anchored), _as_limits(np.maximum(anchored, _limits(np.vstack(panel_only), panel_size, margin)))


def _layers_of(cohort: Cohort, panel: Ints) -> list[Flags]:
    """The genes that may anchor each layer of the panel."""
    if not cohort.transform.layers:
        return [np.ones(len(cohort.raw.features), dtype=bool)]
    # Most miRNAs are next to silent, and steady only for that reason.
    detected = np.mean(cohort.raw.values != 0, axis=0) >= 0.95
    members = [np.isin(cohort.raw.features, layer.genes) for layer in cohort.transform.layers]
    return [own & detected if (own & detected).any() else own for own in members if own[panel].any()]


def _anchors(cohort: Cohort, summary: Moments, among: Flags, panel: Ints, rows: Ints) -> Ints:
    """Well-expressed genes that hardly vary between patients, so that a change of scale stands out in them.

    Where every gene is centred, a gene's level says nothing and only correlations can show that names were
    mixed up. There the anchors are the genes that the others predict best. For ranks they span every level.
    """
    eligible = among & summary.varying & (summary.measured >= 0.95 * len(cohort.features)) & (not cohort.cells)
    eligible[panel] = False
    ranks = cohort.transform.name == "rank"
    if ranks and (pool := np.flatnonzero(eligible & np.isin(cohort.raw.features, cohort.transform.basis))).size:
        levels = np.array_split(pool[np.argsort(summary.mean[pool], kind="stable")], min(len(pool), _MANY_ANCHORS))
        anchors = np.array([level[summary.deviation[level].argmin()] for level in levels])
    elif summary.mean[among].std() < np.median(summary.deviation[among]) / 2 and eligible.sum() > _MANY_ANCHORS:
        pool = np.flatnonzero(eligible)[evenly_spaced(eligible.sum(), _LARGEST_POOL)]
        values = standardised(dense(cohort.transformed[rows][:, pool]), summary.mean[pool], summary.deviation[pool])
        anchors = pool[np.argsort(_factor_model(values)[1], kind="stable")[:_MANY_ANCHORS]]
    else:
        pool = np.flatnonzero(eligible & (summary.mean >= np.median(summary.mean[among])))
        anchors = pool[np.argsort(summary.deviation[pool], kind="stable")[:_STEADY_ANCHORS]]
    return anchors


def _factor_model(values: Floats) -> tuple[Floats, Floats]:
    """Probabilistic principal components, with each gene's remaining variance as its own noise."""
    filled = np.nan_to_num(values)
    samples, genes = filled.shape
    factors = max(1, min(_MOST_FACTORS, genes // 4, samples // 10))
    # The leading eigenvectors of the smaller product cost a tenth of a whole decomposition.
    product = (filled.T @ filled if genes <= samples else filled @ filled.T) / samples
    sizes, directions = eigh(product, subset_by_index=[len(product) - factors, len(product) - 1], check_finite=False)
    if genes > samples:
        directions = filled.T @ directions / np.sqrt(samples * np.maximum(sizes, 1e-300))
    leftover = max(np.trace(product) - sizes.sum(), 0) / max(genes - factors, 1)
    loadings = (directions * np.sqrt(np.maximum(sizes - leftover, 0)))[:, ::-1]
    return loadings, np.maximum(1 - (loadings**2).sum(axis=1), _LEAST_NOISE)


def _strangeness(loadings: Floats, noise: Floats, spread: Floats, panel_size: int, values: Floats) -> list[Floats]:
    measures = []
    for mask, rows in by_measured_genes(values):
        conditional = Conditional(loadings, noise, spread, panel_size, np.frombuffer(mask, dtype=bool))
        if len(conditional.measured):
            measures.append(conditional.strangeness(values[rows][:, conditional.measured]))
    return measures


def _limits(measures: Floats, genes: int, margin: float) -> Floats:
    # One failed sample in training must not switch the check off.
    strangest = (np.quantile(measures, [1, 0.99, 0.9], axis=0) * [[1], [2], [3.5]]).min(axis=0)
    # What one normal sample in 5,000 would reach.
    least_distance = max(2, chdtri(genes, 2e-4) / genes)
    return np.maximum(
        strangest * [margin, margin, margin, margin + 0.5], [least_distance, _LEAST_SHIFT, 0, _LEAST_EXTREME]
    )


def _as_limits(values: Floats) -> Limits:
    return Limits(**dict(zip(Limits.model_fields, values.tolist(), strict=True)))
