"""One random split: the model and its cross-validation see one part, and the other tests it once."""

from dataclasses import replace

import numpy as np

from prognosig_contracts.errors import InputError
from prognosig_registry.frozen import RiskHead
from prognosig_training.assembly.cohort import MIN_PATIENTS
from prognosig_training.assembly.survival import MIN_EVENTS
from prognosig_training.cohort import Cohort, Survival
from prognosig_training.draft import Draft, Finding
from prognosig_training.evaluation.assess import assess
from prognosig_training.evaluation.held_out import HeldOut
from prognosig_training.evaluation.nested import Evaluation
from prognosig_training.evaluation.rivals import clinical_scores
from prognosig_training.evaluation.roc import compare
from prognosig_training.export.hazards import supported
from prognosig_training.methods import Method, SurvivalMethod

_REPORTED = ("c_index", "hazard_ratio", "adjusted_hazard_ratio")


def set_aside(cohort: Cohort, method: Method, seed: int) -> tuple[Cohort, Cohort | None]:
    """The training part, and the test part if `split` asks for one."""
    if not (isinstance(method, SurvivalMethod) and method.split):
        return cohort, None
    patients = np.random.default_rng(seed).permutation(np.unique(cohort.outcome.patients))
    count = round(method.split * len(patients) if method.split < 1 else method.split)
    trains = np.isin(cohort.outcome.patients, patients[:count])
    train, test = cohort.take(np.flatnonzero(trains)), cohort.take(np.flatnonzero(~trains))
    events = min(part.outcome.kinds.sum() for part in (train, test))
    if min(count, len(patients) - count) < MIN_PATIENTS or events < MIN_EVENTS:
        raise InputError(
            f"`--set split` would train on {count:,} of {len(patients):,} patients, and each part needs {MIN_PATIENTS} "
            f"patients and {MIN_EVENTS} events. Give a share such as 0.5, or leave it out to cross-validate on all."
        )
    dropped = cohort.data.dropped | {"set aside for the test (`--set split`)": len(test.features)}
    return replace(train, data=cohort.data.model_copy(update={"dropped": dropped})), test


def with_test(draft: Draft, evaluation: Evaluation, test: Cohort | None) -> Draft:
    """The test part gets the final model's scores, and its risk groups by the training cut-off."""
    if test is None:
        return draft
    head, outcome, evidence = draft.bundle.scoring.head, test.outcome, draft.bundle.card.evidence
    assert isinstance(head, RiskHead)
    assert isinstance(outcome, Survival)
    output = evaluation.fitted.predict(test.features)
    held_out = HeldOut(output, [np.arange(len(output))], np.searchsorted(head.cutoffs, output[:, 0]))
    horizons = supported(evaluation.trial.horizons, outcome).tolist()
    trial = replace(
        evaluation.trial, repeats=[held_out], outcome=outcome, context=test.context, folds=None, horizons=horizons
    )
    tested = assess(trial, "c_index", "", patients_known=test.patients_known)
    metrics = {f"{name}_set_aside": tested.metrics[name] for name in _REPORTED if name in tested.metrics}
    curves = compare(trial, {name: [term] for name, term in clinical_scores(test.context, outcome).items()})
    curves = [one.model_copy(update={"outcome": f"{one.outcome}, set aside"}) for one in curves]
    rows = [[name, str(one)] for name, one in tested.metrics.items()]
    rows += [[f"AUC of {one.score}: {one.outcome}", str(one.auc)] for one in curves]
    text = f"{tested.samples:,} samples with {tested.events:,} events had no part in the model or in its other figures."
    return draft.with_evidence(
        scheme=f"{evidence.scheme}, with {tested.samples:,} more samples set aside",
        metrics=evidence.metrics | metrics,
        tests=evidence.tests
        | {f"{name}_set_aside": one for name, one in tested.tests.items() if "hazards" not in name},
        roc=[*evidence.roc, *curves],
    ).adding(Finding("The patients who were set aside", text, ("Metric", "Estimate"), rows))
