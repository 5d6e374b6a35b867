"""Each metric's title, and what it means to a clinician."""

import re
from dataclasses import dataclass
from itertools import groupby

from prognosig_contracts.evidence import Estimate, Evidence

# The first pattern that matches a metric's name decides.
_GLOSSARY = {
    "c_index": (
        "C-index (Harrell)",
        "Of two patients, how often the one with the higher score has the event first. 0.5 is a coin toss, 1 perfect.",
    ),
    "uno_c": ("C-index (Uno)", "The same up to the last horizon, corrected for patients whose follow-up ended early."),
    "(.+)_site_left_out": ("With one site left out", "The main figure, with each site scored by the others' model."),
    r"auc_([\d.e+-]+)y": (
        r"\1-year AUC",
        "How often a patient who had the event by then scores higher than one who had not. 0.5 is a coin toss.",
    ),
    r"brier_([\d.e+-]+)y": (
        r"\1-year Brier score",
        "The mean squared error of the probability. 0 is perfect, and a rarer event lowers it by itself.",
    ),
    "auc_(.+)_vs_(.+)": (r"AUC, \1 against \2", "The AUC for this one split of the ordered classes."),
    "auc": (
        "AUC",
        "How often a member of a class is given a higher probability of it than others. 0.5 is a coin toss.",
    ),
    "accuracy": ("Accuracy", "The share given the right label. One common class can make it look good."),
    "balanced_accuracy": ("Balanced accuracy", "The share given the right label, with each class counting equally."),
    "sensitivity": ("Sensitivity", "Of those that are {positive}, the share called so."),
    "specificity": ("Specificity", "Of those that are not {positive}, the share rightly cleared."),
    "brier": ("Brier score", "The mean squared error of the probabilities, from 0 (perfect) to 1."),
    "calibration_slope": (
        "Calibration slope",
        "1 is ideal. Below 1 the model overstates the differences that it finds; above 1 it understates them.",
    ),
    "hazard_ratio": (
        "Hazard ratio, high against low risk",
        "How many times as fast events occur in the high-risk group. 1 means no difference.",
    ),
    "adjusted_hazard_ratio": (
        "Adjusted hazard ratio",
        "The same, among patients with equal clinical values. Above 1, the risk groups add to those values.",
    ),
    "plausible_coverage": ("Coverage of plausible labels", "How often they include the true label. The aim is 0.9."),
    "plausible_size": ("Number of plausible labels", "How many an answer has on average. Nearer 1 is more decisive."),
    "called_unknown": ("Wrongly called unknown", "The share of the cells of trained classes that got no label."),
    "accuracy_unknown_as_wrong": ("Accuracy, with unknown as wrong", "The share that got a label, and the right one."),
}


@dataclass(frozen=True)
class MetricRow:
    title: str
    estimate: Estimate
    in_sample: float | None
    meaning: str


def metric_rows(evidence: Evidence) -> list[list[MetricRow]]:
    """In runs that share a meaning. The primary metric comes first."""
    rows, positive = [], list(evidence.classes)[-1] if evidence.classes else ""
    for name in sorted(evidence.metrics, key=lambda name: name != evidence.primary_metric):
        title, meaning = name.replace("_", " "), ""
        for pattern, (template, text) in _GLOSSARY.items():
            if match := re.fullmatch(pattern, name, re.DOTALL):
                title, meaning = match.expand(template), text.format(positive=f"'{positive}'")
                break
        rows.append(MetricRow(title, evidence.metrics[name], evidence.in_sample.get(name), meaning))
    return [list(run) for _, run in groupby(rows, lambda row: row.meaning)]
