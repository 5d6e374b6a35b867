"""The one exporter. It checks the bundle against the fitted pipeline before anything is registered."""

import os
import platform
from dataclasses import dataclass
from datetime import UTC, datetime
from importlib.metadata import version
from typing import Any

import numpy as np
from sklearn.pipeline import Pipeline
from threadpoolctl import threadpool_limits

from prognosig_contracts.alignment import dense
from prognosig_contracts.card import InputScale, LayerScale, ModelCard
from prognosig_contracts.errors import BundleError, InputError
from prognosig_contracts.files.sources import is_anndata, is_frame, path_of
from prognosig_contracts.recipe import Recipe
from prognosig_contracts.tables import Floats, Ints, Matrix
from prognosig_registry.bundle import Bundle
from prognosig_registry.frozen import LabelHead, Profile, RiskHead, Scoring, Transform
from prognosig_registry.scoring.scorer import Scorer
from prognosig_training.assembly.batches import as_served
from prognosig_training.cohort import Cohort, Labels, Survival, centred
from prognosig_training.evaluation.nested import Evaluation
from prognosig_training.export.hazards import fit_hazards
from prognosig_training.export.heads import label_head, risk_head
from prognosig_training.export.profile import fit_profile
from prognosig_training.learners.base import Learner
from prognosig_training.methods import Method, SurvivalMethod
from prognosig_training.splits import evenly_spaced

PARITY = 1e-9
_PARITY_SAMPLES = 2000
_LIBRARIES = ("prognosig", "numpy", "scipy", "scikit-learn", "numba", "pandas", "onnx", "onnxruntime", "mlflow")
_RECORDED_OPTIONS = {
    "time",
    "event",
    "time_unit",
    "event_values",
    "competing",
    "label",
    "levels",
    "covariates",
    "group",
    "where",
    "reaches",
}


@dataclass(frozen=True)
class Signature:
    """A fitted pipeline's learner, with its genes as positions in the cohort and how they were standardised."""

    learner: Learner
    genes: Ints
    centre: Floats
    spread: Floats
    clinical_means: Floats


def signature_of(fitted: Pipeline) -> Signature:
    scaler, learner = fitted[-2], fitted[-1]
    panel = learner.panel_
    return Signature(
        learner, scaler.genes_[panel], scaler.centre_[panel], scaler.spread_[panel], scaler.clinical_means_
    )


def export(evaluation: Evaluation, cohort: Cohort, recipe: Recipe, method: Method, started: datetime) -> Bundle:
    signature, outcome = signature_of(evaluation.fitted), cohort.outcome
    learner = signature.learner
    rows = evenly_spaced(len(cohort.features), _PARITY_SAMPLES)
    gene_weights = learner.sensitivity(evaluation.fitted[:-1].transform(cohort.features[rows]))
    # Adding one amount to every class's score changes no probability.
    sensitivity = gene_weights - gene_weights.mean(axis=1, keepdims=True) * isinstance(outcome, Labels)
    served = as_served(cohort)
    # NumPy and SciPy each bring a pool of BLAS threads, and small products that alternate make them fight for cores.
    with threadpool_limits(1):
        profile = fit_profile(served, signature.genes, signature.centre, signature.spread, sensitivity)
    transform = served.transform.reading(profile.genes)
    head: RiskHead | LabelHead
    if isinstance(outcome, Survival):
        assert isinstance(method, SurvivalMethod)
        scores = evaluation.fitted.predict(cohort.features)[:, 0]
        terms, horizons = centred(cohort.features.clinical), np.array(evaluation.trial.horizons)
        hazards = fit_hazards(evaluation.outputs[:, :, 0], terms, outcome, horizons, cohort.strata)
        head = risk_head(scores, hazards, method, evaluation.score_error * scores.std())
    else:
        head = label_head(evaluation.outputs, outcome)
    card = ModelCard(
        name=recipe.name,
        task=method.task,
        method=recipe.method,
        endpoint=cohort.endpoint,
        competing=recipe.competing,
        genes=cohort.names(signature.genes),
        stratum=cohort.stratum.name if cohort.stratum else None,
        covariates=[covariate.name for covariate in cohort.covariates],
        labels=list(outcome.names) if isinstance(outcome, Labels) else None,
        ordered=isinstance(outcome, Labels) and outcome.ordered,
        input=input_scale(transform, profile, cohort.raw),
        evidence=evaluation.evidence,
        data=cohort.data,
        settings=recipe.model_dump(include=_RECORDED_OPTIONS, exclude_defaults=True)
        | {name: kept for name, value in method if (kept := _recorded(value)) not in (None, [])},
        tuned=learner.tuned_,
        embeds_samples=learner.embeds_samples,
        seed=recipe.seed,
        libraries=library_versions(),
        created=started,
    )
    scoring = Scoring(
        transform=transform,
        profile=profile,
        covariates=list(cohort.covariates),
        covariate_means=signature.clinical_means.tolist(),
        stratum=cohort.stratum,
        head=head,
    )
    bundle = Bundle(card, scoring, learner.graph())
    check_parity(bundle, evaluation.fitted, served)
    return bundle


def _recorded(setting: Any) -> Any:
    """Cards are served and shared. A file's folder may name a person, and says nothing about the model."""
    if isinstance(setting, list):
        return [_recorded(one) for one in setting]
    if is_frame(setting) or is_anndata(setting):
        return type(setting).__name__
    path = path_of(setting)
    return path.name if path and len(path.parts) > 1 and os.path.exists(path) else setting  # noqa: PTH110 (may raise)


def input_scale(transform: Transform, profile: Profile, data: Matrix) -> InputScale:
    anchors = zip(profile.genes[profile.panel_size :], profile.centre[profile.panel_size :], strict=True)
    return InputScale(
        units=transform.units,
        transform=transform.name,
        cohort_relative=any(one.units == "z-score" for one in transform.each),
        anchor_genes=[gene for gene, centre in anchors if centre is not None],
        source_names={gene: data.source_names[gene] for gene in profile.genes if gene in data.source_names},
        basis_genes=len(transform.basis),
        layers=[
            LayerScale(name=one.name, units=one.transform.units, transform=one.transform.name, genes=one.genes)
            for one in transform.layers
        ],
    )


def library_versions() -> dict[str, str]:
    return {"python": platform.python_version()} | {library: version(library) for library in _LIBRARIES}


def now() -> datetime:
    return datetime.now(UTC).replace(microsecond=0)


def check_parity(bundle: Bundle, fitted: Pipeline, cohort: Cohort) -> None:
    """Scores training samples from their raw values through the scorer, and compares with the pipeline."""
    rows = evenly_spaced(len(cohort.features), _PARITY_SAMPLES)
    scorer, signature = Scorer(bundle), signature_of(fitted)
    inputs, ledger = scorer.features(cohort.raw.take(rows.tolist()))
    prepared = fitted[:-1].transform(cohort.features[rows])
    # The scorer estimates a missing gene from the others, where the pipeline takes its mean.
    panel = signature.learner.panel_
    missing = np.isnan(dense(cohort.transformed[rows][:, signature.genes]))
    prepared.expression[:, panel] = np.where(missing, inputs[:, : len(panel)], prepared.expression[:, panel])
    scored = np.array([row not in ledger.refusals for row in range(len(rows))])
    if scored.mean() < 0.5:
        cause = next(iter(ledger.refusals.values()))["message"]
        raise InputError(f"The model would refuse most of its own training samples, so it was not registered. {cause}")
    served, expected = scorer.learner(inputs)[scored], signature.learner.predict(prepared)[scored]
    gap = np.abs(served - expected).max()
    if not gap <= PARITY or (served.argmax(axis=1) != expected.argmax(axis=1)).any():
        raise BundleError(
            f"The exported model differs from the fitted one by {gap:.1e}, so it was not registered. "
            "This is a fault in Prognosig; please report it."
        )
