"""The one evaluator: repeated cross-validation of a whole pipeline, which tunes itself in inner folds."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from joblib import delayed
from sklearn.base import clone
from sklearn.pipeline import Pipeline

from prognosig_contracts.errors import counted
from prognosig_contracts.evidence import Evidence
from prognosig_contracts.tables import Floats, Ints
from prognosig_registry.scoring.heads import group_names
from prognosig_training.cohort import Cohort, Features, Labels, Outcome, Survival
from prognosig_training.evaluation.assess import assess
from prognosig_training.evaluation.cross_fitting import held_out_labels, held_out_risks
from prognosig_training.evaluation.held_out import Trial
from prognosig_training.evaluation.metrics import measure
from prognosig_training.export.hazards import supported
from prognosig_training.export.heads import cutoffs, jackknife_error
from prognosig_training.methods import Method, SurvivalMethod
from prognosig_training.parallel import in_parallel
from prognosig_training.progress import Progress
from prognosig_training.splits import Split, evenly_spaced, fold_count, patient_folds, rebalanced

_MOST_IN_SAMPLE = 5000


@dataclass(frozen=True)
class Evaluation:
    """`fitted` saw every sample. The trial's predictions came from models that had not."""

    fitted: Pipeline
    splits: list[list[Split]]
    trial: Trial
    evidence: Evidence
    # The share of the folds that chose each of the cohort's genes, for those that any did.
    selection: dict[int, float]
    # In standard deviations of the training scores.
    score_error: float = 0.0

    @property
    def outputs(self) -> Floats:
        """Repeats by samples by columns."""
        return np.array([repeat.output for repeat in self.trial.repeats])

    @property
    def folds(self) -> list[list[Ints]]:
        return [[test for _, test in repeat] for repeat in self.splits]


@dataclass(frozen=True)
class FoldFit:
    """Of a survival model, `distances` are every sample's from the top cut-off, in training deviations."""

    output: Floats
    genes: Ints
    cutoffs: Floats
    distances: Floats


def evaluate(
    pipeline: Pipeline, cohort: Cohort, method: Method, seed: int, progress: Progress, check: Callable[[Pipeline], None]
) -> Evaluation:
    """`check` sees the fit on all samples, which comes first, so that a hopeless run stops early."""
    outcome = cohort.outcome
    folds, patients = fold_count(method.folds, outcome), len(np.unique(outcome.patients))
    splits = [
        patient_folds(outcome, folds, [seed, repeat]) for repeat in range(1 if folds == patients else method.repeats)
    ]
    # A left-out patient's one or two samples leave nothing to compare within the fold.
    if tiny := len(outcome.patients) < 3 * folds:
        splits = [rebalanced(repeat, outcome, seed) for repeat in splits]
    pooled = tiny or not method.fits_score
    data = pipeline, cohort.features, outcome
    jobs = [delayed(_fit_and_check)(*data, check)]
    jobs += [delayed(fit_fold)(*data, method, split) for repeat in splits for split in repeat]
    fitted, *fits = in_parallel(jobs, progress, "Nested cross-validation")

    unit = "patient" if not cohort.cells else "donor" if cohort.patients_known else "cell"
    scheme = f"one {unit} left out" if folds == patients else f"{folds}-fold, {counted(len(splits), 'repeat')}"
    scheme = (
        f"nested{',' * (folds == patients)} {scheme}{', folds pooled' * pooled}"
        if method.fits_score
        else f"fixed score; {scheme}"
    )
    trial = _trial(cohort, method, splits, fits, pooled=pooled)
    evidence = assess(trial, method.primary_metric, scheme, patients_known=cohort.patients_known)
    selection = {
        gene: count / len(fits) for gene, count in Counter(gene for fit in fits for gene in fit.genes.tolist()).items()
    }
    panel = _panel_of(fitted)
    shares = {
        name: round(selection.get(gene, 0), 3) for name, gene in zip(cohort.names(panel), panel.tolist(), strict=True)
    }
    evidence = evidence.model_copy(update={"in_sample": _in_sample(fitted, cohort), "selection": shares})
    error = jackknife_error([fit.distances for fit in fits], folds) if isinstance(outcome, Survival) else 0.0
    return Evaluation(fitted, splits, trial, evidence, selection, error)


def _fit_and_check(
    pipeline: Pipeline, features: Features, outcome: Outcome, check: Callable[[Pipeline], None]
) -> Pipeline:
    fitted = clone(pipeline).fit(features, outcome)
    check(fitted)
    return fitted


def fit_fold(pipeline: Pipeline, features: Features, outcome: Outcome, method: Method, split: Split) -> FoldFit:
    train, test = split
    fitted = clone(pipeline).fit(features[train], outcome[train])
    if not isinstance(method, SurvivalMethod):
        return FoldFit(fitted.predict(features[test]), _panel_of(fitted), np.zeros(0), np.zeros(0))
    output = fitted.predict(features)
    known = output[train, 0]
    own = cutoffs(known, method)
    return FoldFit(output[test], _panel_of(fitted), own, (output[:, 0] - own[-1]) / max(known.std(), 1e-12))


def _panel_of(fitted: Pipeline) -> Ints:
    return fitted[-2].genes_[fitted[-1].panel_]


def gathered(outputs: Iterable[Floats], splits: Sequence[Split]) -> Floats:
    """The folds' outputs in the order of the samples."""
    return np.vstack(list(outputs))[np.argsort(np.concatenate([test for _, test in splits]))]


def _trial(cohort: Cohort, method: Method, splits: list[list[Split]], fits: list[FoldFit], *, pooled: bool) -> Trial:
    outcome, folds, repeats = cohort.outcome, len(splits[0]), []
    horizons = (
        supported(method.horizons, outcome)
        if isinstance(outcome, Survival) and isinstance(method, SurvivalMethod)
        else np.zeros(0)
    )
    for number, repeat in enumerate(splits):
        own = fits[number * folds : (number + 1) * folds]
        output = gathered((fit.output for fit in own), repeat)
        blocks = [np.arange(len(output))] if pooled else [test for _, test in repeat]
        if isinstance(outcome, Labels):
            repeats.append(held_out_labels(output, repeat, blocks, outcome))
        else:
            repeats.append(held_out_risks(output, repeat, blocks, [fit.cutoffs for fit in own], cohort, horizons))
    names = group_names(len(fits[0].cutoffs)) if isinstance(outcome, Survival) else []
    return Trial(repeats, outcome, cohort.context, folds, names, horizons.tolist())


def _in_sample(fitted: Pipeline, cohort: Cohort) -> dict[str, float]:
    rows = evenly_spaced(len(cohort.features), _MOST_IN_SAMPLE)
    measured = measure(cohort.outcome[rows], fitted.predict(cohort.features[rows]), [np.arange(len(rows))])
    return {name: one.value for name, one in measured.items() if not np.isnan(one.value)}
