"""Which figures a report has."""

from collections.abc import Iterator

from matplotlib.figure import Figure

from prognosig_contracts.evidence import Evidence
from prognosig_contracts.verdict import metric_title
from prognosig_training.cohort import Survival
from prognosig_training.figures.evidence import calibration, decision_curve, risk_groups, roc
from prognosig_training.figures.forest import Row, forest
from prognosig_training.figures.matrices import confusion_matrix
from prognosig_training.figures.style import COLOURS, short
from prognosig_training.report.heat_map import score_heat_map
from prognosig_training.report.subject import Subject

_BLUE, _RED, _BLACK = COLOURS[0], COLOURS[1], COLOURS[6]
_MOST_DOTS = 500


def plates(subject: Subject) -> Iterator[tuple[str, Figure]]:
    """The first is also logged as a file of its own, under its name."""
    trial, evidence = subject.trial, subject.evidence
    if isinstance(trial.outcome, Survival):
        yield "kaplan_meier", risk_groups(trial, trial.outcome, subject.endpoint)
    if evidence.classes or trial.horizons:
        yield "roc", roc(trial, evidence)
    if curves := [curve for curve in evidence.calibration if curve.points]:
        yield "calibration", calibration(curves)
    if evidence.decision_curve and len(evidence.decision_curve.points) > 1:
        yield "decision", decision_curve(evidence.decision_curve)
    if evidence.classes:
        yield "confusion", confusion_matrix(evidence.classes)
    if any(one.alone or one.adjusted for one in evidence.hazard_ratios):
        yield "hazard_ratios", forest(_hazard_ratios(evidence), "Hazard ratio", 1, ratios=True)
    metric = metric_title(evidence)
    for name, rows in (("yardsticks", _yardsticks(evidence)), ("subgroups", _subgroups(evidence))):
        if rows:
            model = Row(
                "This model" if name == "yardsticks" else "All", evidence.metrics[evidence.primary_metric or ""]
            )
            yield name, forest([model, *rows], metric[0].upper() + metric[1:], evidence.chance or 0.5)
    if subject.bundle.card.genes and (figure := score_heat_map(subject)):
        yield "heat_map", figure


def _hazard_ratios(evidence: Evidence) -> list[Row]:
    rows, adjusted = [], any(one.adjusted for one in evidence.hazard_ratios)
    for one in evidence.hazard_ratios:
        rows.append(Row(f"{short(one.term, 34)}{', alone' * adjusted}", one.alone, _BLUE))
        rows += [Row("adjusted", one.adjusted, _RED)] * adjusted
    return rows


def _yardsticks(evidence: Evidence) -> list[Row]:
    return [
        Row(
            one.name if one.kind == "signature" else one.name.capitalize(),
            one.estimate,
            _BLACK,
            one.panels[:: len(one.panels) // _MOST_DOTS + 1],
        )
        for one in evidence.yardsticks
        if one.estimate
    ]


def _subgroups(evidence: Evidence) -> list[Row]:
    return [
        Row(f"{short(f'{one.column} = {one.level}', 22)}{suffix} (n = {one.samples:,})", one.estimate, colour)
        for parts, suffix, colour in ((evidence.subgroups, "", _BLACK), (evidence.sites, ", left out", _RED))
        for one in parts
    ]
