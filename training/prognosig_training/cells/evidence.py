"""A cell model's further evidence: random folds beside those by patient, unknown cells, and the other learners."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
from joblib import delayed
from sklearn.base import clone
from sklearn.pipeline import Pipeline

from prognosig_contracts.evidence import Estimate
from prognosig_contracts.tables import Floats, Ints
from prognosig_training.cells.donors import allowing_for_donors
from prognosig_training.cells.folds import donors_by_class
from prognosig_training.cells.unknown import FEWEST_GENES, fit_novelty
from prognosig_training.cohort import Cohort, Features, Labels
from prognosig_training.draft import Draft, Finding
from prognosig_training.evaluation.intervals import estimates, ratio
from prognosig_training.evaluation.metrics import measure
from prognosig_training.evaluation.nested import Evaluation, gathered
from prognosig_training.learners.base import Learner
from prognosig_training.parallel import in_parallel
from prognosig_training.splits import Split, patient_folds

_RANDOM_FOLDS = 5
_ACCURACIES = ("accuracy", "balanced_accuracy")
# A larger gap between the two kinds of fold is worth a sentence in the verdict.
_LARGE_GAP = 0.1
_MANY_UNKNOWN = 0.1


def by_patient(draft: Draft, evaluation: Evaluation, cohort: Cohort, labels: Labels, seed: int) -> Draft:
    """Widens the intervals for the donors, and adds what random folds would have claimed."""
    evidence = allowing_for_donors(draft.bundle.card.evidence, evaluation.outputs, labels, len(evaluation.splits[0]))
    cells = replace(labels, patients=np.arange(len(labels.codes)))
    splits = patient_folds(cells, _RANDOM_FOLDS, [seed, 0])
    jobs = [delayed(_held_out)(clone(evaluation.fitted), cohort.features, cells, split) for split in splits]
    output = gathered(in_parallel(jobs, draft.progress, "Random folds"), splits)
    found = estimates([measure(cells, output, [test for _, test in splits])], cells.patients, len(splits))
    metrics = evidence.metrics | {f"{name}_random_folds": found[name] for name in _ACCURACIES}
    # A class from one donor is always missed by patient, which says nothing of what the model recognises.
    judged, caveats = donors_by_class(labels)[labels.codes] > 1, evidence.caveats
    random, honest = ((own.argmax(axis=-1) == labels.codes)[..., judged] for own in (output, evaluation.outputs))
    clear = found["accuracy"].value > metrics["accuracy"].upper
    if clear and judged.any() and random.mean() - honest.mean() > _LARGE_GAP:
        scope = "Accuracy" if judged.all() else "For the classes of several patients, accuracy"
        caveats = [
            *caveats,
            f"{scope} is {honest.mean():.2f} on a new patient's cells. Random folds give {random.mean():.2f}, "
            "but they also reward recognising the patient.",
        ]
    return draft.with_card(evidence=evidence).with_evidence(metrics=metrics, caveats=caveats)


def _held_out(pipeline: Pipeline, features: Features, labels: Labels, split: Split) -> Floats:
    train, test = split
    return pipeline.fit(features[train], labels[train]).predict(features[test])


def with_unknown(draft: Draft, evaluation: Evaluation, cohort: Cohort, labels: Labels, share: float) -> Draft:
    evidence, splits = draft.bundle.card.evidence, evaluation.splits[0]
    if len(cohort.raw.features) < FEWEST_GENES or cohort.transform.layers:
        caveat = f"Every cell gets a label: telling an unknown one takes {FEWEST_GENES} genes or more, in one layer."
        return draft.with_evidence(caveats=[*evidence.caveats, caveat])
    fit = fit_novelty(cohort, labels, splits, share)
    # Held out with its only donor, a class is rightly unknown.
    good = donors_by_class(labels)[labels.codes] > 1
    right = (evaluation.outputs[0].argmax(axis=1) == labels.codes) & ~fit.unknown
    measured = {
        "called_unknown": ratio((fit.unknown & good).astype(float), good.astype(float)),
        "accuracy_unknown_as_wrong": ratio(1.0 * right, np.ones(len(right))),
    }
    caveats = evidence.caveats
    if (rate := measured["called_unknown"].value) > _MANY_UNKNOWN:
        caveats = [*caveats, f"It calls {rate:.0%} of held-out cells of its own classes unknown."]
    if fit.share < share / 2:
        caveats = [*caveats, "Its classes vary so much that a cell of another type will seldom be called unknown."]
    draft = draft.with_card(tuned=draft.bundle.card.tuned | {"unknown_below": fit.share})
    metrics = evidence.metrics | estimates([measured], labels.patients, len(splits))
    profile = draft.bundle.scoring.profile.model_copy(update={"novelty": fit.novelty})
    return draft.with_scoring(profile=profile).with_evidence(metrics=metrics, caveats=caveats)


def with_learners(
    draft: Draft, evaluation: Evaluation, cohort: Cohort, steps: Pipeline, learners: Mapping[str, Learner]
) -> Draft:
    """Each learner on the first repeat's folds. They share each fold's `steps`, which choose and scale the genes."""
    labels, splits, blocks = cohort.outcome, evaluation.splits[0], evaluation.trial.repeats[0].blocks
    assert isinstance(labels, Labels)
    features = cohort.features

    def fold(train: Ints, test: Ints) -> list[Floats]:
        fitted = clone(steps)
        known = fitted.fit_transform(features[train], labels[train])
        held_out = fitted.transform(features[test])
        return [clone(one).fit(known, labels[train]).predict(held_out) for one in learners.values()]

    folds = in_parallel([delayed(fold)(*split) for split in splits], draft.progress, "Seven learners")
    results: dict[str, dict[str, Estimate]] = {}
    for name, outputs in zip(learners, zip(*folds, strict=True), strict=True):
        output = gathered(outputs, splits)
        results[name] = estimates([measure(labels, output, blocks)], labels.patients, len(splits))
        if cohort.patients_known:
            own = evaluation.evidence.model_copy(update={"metrics": results[name]})
            results[name] = allowing_for_donors(own, output[None], labels, len(splits)).metrics
    finding = Finding(
        "The seven learners",
        "Each was tuned on the lasso's genes, in the same folds as the model. The best of seven looks better than it "
        "is, so prefer one only where it leads clearly.",
        ["Learner", "Accuracy", "Balanced accuracy"],
        [[name, *(str(own[metric]) for metric in _ACCURACIES)] for name, own in results.items()],
    )
    return draft.with_evidence(learners=results).adding(finding)
