"""A model's leading genes against its held-out score. Each column is a mean, and shows no one patient's values."""

import numpy as np
from matplotlib.figure import Figure

from prognosig_contracts.tables import Floats, Ints
from prognosig_training.cohort import Labels, centred
from prognosig_training.figures.matrices import heat_map
from prognosig_training.figures.style import short
from prognosig_training.report.subject import Subject
from prognosig_training.splits import evenly_spaced

FEWEST_PATIENTS = 5
_MOST_GENES, _MOST_COLUMNS, _MOST_SAMPLES = 30, 40, 5000


def score_heat_map(subject: Subject) -> Figure | None:
    """None when there are too few patients for two columns."""
    rows = evenly_spaced(len(subject.trial.outcome.patients), _MOST_SAMPLES)
    outcome = subject.trial.outcome[rows]
    if isinstance(outcome, Labels) and len(outcome.names) > 2 and not outcome.ordered:
        return _by_class(subject, rows, outcome)
    output = np.mean([repeat.output[rows] for repeat in subject.trial.repeats], axis=0)
    columns = bins(np.argsort(output @ np.arange(1, output.shape[1] + 1), kind="stable"), outcome.patients)
    if len(columns) < 2:
        return None
    xlabel, title, top = "From low risk score to high", "Share with\nthe event", 1
    if isinstance(outcome, Labels):
        first, last, top = short(outcome.names[0], 16), short(outcome.names[-1], 16), len(outcome.names) - 1
        xlabel = f"Sorted by predicted {short(subject.endpoint, 24)}, from {first} to {last}"
        title = f"Share in\nclass {short(last, 8)}"
    genes, means = _means(subject, rows, columns, np.abs(subject.bundle.scoring.profile.sensitivity))
    order = np.argsort(-means @ np.linspace(-1, 1, len(columns)), kind="stable")
    shares = np.array([np.mean(outcome.kinds[own] == top) for own in columns])
    return heat_map(means[order], [genes[at] for at in order], xlabel, above=(title, shares))


def _by_class(subject: Subject, rows: Ints, labels: Labels) -> Figure | None:
    members = [np.flatnonzero(labels.codes == code) for code in range(len(labels.names))]
    codes = [code for code, own in enumerate(members) if len(set(labels.patients[own])) >= FEWEST_PATIENTS]
    if len(codes := codes[:_MOST_COLUMNS]) < 2:
        return None
    weights = np.array(subject.bundle.scoring.profile.sensitivity)[:, codes]
    genes, means = _means(subject, rows, [members[code] for code in codes], weights)
    order = np.argsort(means.argmax(axis=1), kind="stable")
    xlabel = "True class"
    if len(codes) < len(members):
        xlabel += f": {len(codes)} of the {len(members)}, each with {FEWEST_PATIENTS} {subject.nouns.patients} or more"
    return heat_map(means[order], [genes[at] for at in order], xlabel, [labels.names[code] for code in codes])


def bins(order: Ints, patients: Ints) -> list[Ints]:
    """Runs of `order`, of about equal length, each with at least `FEWEST_PATIENTS` different patients."""
    starts, seen = [0], set()
    for position, patient in enumerate(patients[order].tolist(), 1):
        seen.add(patient)
        if len(seen) >= FEWEST_PATIENTS and position - starts[-1] >= len(order) // _MOST_COLUMNS:
            starts.append(position)
            seen = set()
    return np.split(order, starts[1:-1]) if len(starts) > 1 else []


def _means(subject: Subject, rows: Ints, columns: list[Ints], weights: Floats) -> tuple[list[str], Floats]:
    """The genes with the greatest `weights`, and their mean z-score in each column."""
    genes = np.argsort(-weights.max(axis=1), kind="stable")[:_MOST_GENES]
    deviations = centred(subject.expression(rows, genes))
    z = deviations / np.maximum(deviations.std(axis=0), 1e-12)
    names = [subject.bundle.card.genes[gene] for gene in genes]
    return names, np.column_stack([z[own].mean(axis=0) for own in columns])
