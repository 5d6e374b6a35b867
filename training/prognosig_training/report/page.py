"""Filling the report's templates. They escape every value, so users' text stays text."""

import re
from base64 import b64encode
from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape
from matplotlib.figure import Figure

from prognosig_contracts.errors import some
from prognosig_contracts.evidence import Estimate
from prognosig_contracts.glossary import metric_rows
from prognosig_contracts.verdict import metric_title, validation_verdict, verdict
from prognosig_registry.frozen import RiskHead
from prognosig_registry.store.reports import REPORT
from prognosig_training.cohort import Survival
from prognosig_training.figures.evidence import MOST_CURVES
from prognosig_training.figures.forest import MOST_ROWS
from prognosig_training.figures.style import as_png, as_svg, short
from prognosig_training.report import on_paper
from prognosig_training.report.heat_map import FEWEST_PATIENTS
from prognosig_training.report.plates import plates
from prognosig_training.report.subject import Subject
from prognosig_training.stats.curves import censoring_curve


def report_files(subject: Subject) -> dict[str, bytes]:
    """The report, and its first figure as a PNG."""
    card, evidence, validation = subject.bundle.card, subject.evidence, subject.validation
    figures, outcome, head = dict(plates(subject)), subject.trial.outcome, subject.bundle.scoring.head
    page = _templates().get_template("report.html")
    html = page.render(
        subject=subject,
        card=card,
        scoring=subject.bundle.scoring,
        evidence=evidence,
        validation=validation,
        nouns=subject.nouns,
        survival=isinstance(head, RiskHead),
        follow_up=_follow_up(outcome) if isinstance(outcome, Survival) else None,
        verdict=[validation_verdict(evidence, validation.cohort), *evidence.caveats] if validation else verdict(card),
        metric=metric_title(evidence),
        metrics=metric_rows(evidence),
        left_out=evidence.left_out if validation else card.data.dropped,
        figures=figures,
    )
    name, first = next(iter(figures.items()))
    headline = f"{metric_title(evidence)} {evidence.metrics[evidence.primary_metric or '']}"
    first.suptitle(f"{short(card.name, 30)}, held out\n{headline}", fontsize=8, y=0.995, parse_math=False)
    return {REPORT: html.encode(errors="replace"), f"{name}.png": as_png(first)}


def _follow_up(outcome: Survival) -> dict[str, float | None]:
    """The median is by reverse Kaplan-Meier, and None if that curve stays above a half."""
    competing = outcome.event & False if outcome.competing is None else outcome.competing
    followed = censoring_curve(outcome.years, ~(outcome.event | competing))
    median = next(iter(followed.times[followed.survival <= 0.5].tolist()), None)
    return {"median": median, "competing": None if outcome.competing is None else int(competing.sum())}


@cache
def _templates() -> Environment:
    loader = PackageLoader("prognosig_training.report")
    templates = Environment(
        loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    templates.globals |= {"on_paper": on_paper, "most_rows": MOST_ROWS, "most_curves": MOST_CURVES}
    templates.globals["fewest_patients"] = FEWEST_PATIENTS
    templates.filters |= {"cell": _cell, "p": _p_value, "prose": _prose, "some": some, "address": _address}
    return templates


def _cell(value: Any, digits: int = 3) -> str:
    if isinstance(value, Estimate):
        return f"{value.value:.{digits}f} ({value.lower:.{digits}f} to {value.upper:.{digits}f})"
    if isinstance(value, list | tuple):
        return ", ".join(_cell(one, digits) for one in value)
    if isinstance(value, float):
        return f"{value:,.0f}" if abs(value) >= 10**digits else f"{value:.{digits}g}"
    if isinstance(value, int) and not isinstance(value, bool):
        return f"{value:,}"
    return "" if value is None else str(value)


def _p_value(value: float) -> str:
    return "p < 0.0001" if value < 1e-4 else f"p = {value:.2g}"


def _prose(text: str) -> Markup:
    return Markup(re.sub(r"`([^`]+)`", r"<code>\1</code>", str(escape(text))))


def _address(figure: Figure) -> str:
    """As an image, a figure can be saved from the page, and nothing in it can run."""
    return f"data:image/svg+xml;base64,{b64encode(as_svg(figure)).decode()}"
