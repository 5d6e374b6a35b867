"""How well one set of predictions tells samples apart.

C and AUC compare samples only within a fold: scores from different fitted models are not on one scale.
"""

from collections.abc import Sequence

import numpy as np

from prognosig_contracts.tables import Flags, Floats, Ints
from prognosig_training.cohort import Labels, Outcome, Survival
from prognosig_training.evaluation.intervals import Measured, mean_of, ratio
from prognosig_training.stats.concordance import pair_counts


def measure(outcome: Outcome, output: Floats, folds: Sequence[Ints]) -> dict[str, Measured]:
    if isinstance(outcome, Survival):
        return {"c_index": concordance(output[:, 0], outcome.years, outcome.event, within_strata(folds, outcome))}
    return _label_metrics(outcome, output, folds)


def chance_level(metric: str, outcome: Outcome) -> float:
    return 1 / len(np.unique(outcome.kinds)) if metric == "balanced_accuracy" else 0.5


def within_strata(folds: Sequence[Ints], outcome: Survival) -> Sequence[Ints]:
    if outcome.stratum is None:
        return folds
    return [rows[outcome.stratum[rows] == level] for rows in folds for level in np.unique(outcome.stratum[rows])]


def concordance(
    score: Floats, time: Floats, event: Flags, folds: Sequence[Ints], weights: tuple[Floats, Floats] | None = None
) -> Measured:
    """`weights` are each sample's as the earlier of a pair, and as the later."""
    concordant, comparable = np.zeros(len(score)), np.zeros(len(score))
    for rows in (rows for rows in folds if len(rows) > 1):
        own = [weight[rows] for weight in weights or ()]
        concordant[rows], comparable[rows] = pair_counts(score[rows], time[rows], event[rows], *own)
    return ratio(concordant, comparable, samples_per_trial=2)


def auc(score: Floats, positive: Flags, folds: Sequence[Ints]) -> Measured:
    """AUC is the C-index of positives that all fail at once while the negatives outlive them."""
    return concordance(score, np.ones(len(score)), positive, folds)


def _label_metrics(labels: Labels, probabilities: Floats, folds: Sequence[Ints]) -> dict[str, Measured]:
    names = labels.names
    correct = (probabilities.argmax(axis=1) == labels.codes).astype(float)
    members = [labels.codes == code for code in range(len(names))]
    one_against_rest = [auc(probabilities[:, code], member, folds) for code, member in enumerate(members)]
    metrics = {
        "auc": one_against_rest[1] if len(names) == 2 else mean_of(one_against_rest),
        "accuracy": ratio(correct, np.ones(len(correct))),
        "balanced_accuracy": mean_of([ratio(correct * member, member.astype(float)) for member in members]),
    }
    for cut in range(1, len(names)) if labels.ordered and len(names) > 2 else ():
        name = f"auc_{_span(names[cut:])}_vs_{_span(names[:cut])}"
        metrics[name] = auc(probabilities[:, cut:].sum(axis=1), labels.codes >= cut, folds)
    return metrics


def _span(names: Sequence[str]) -> str:
    return names[0] if len(names) == 1 else f"{names[0]}-{names[-1]}"
