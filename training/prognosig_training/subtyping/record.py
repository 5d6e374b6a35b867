"""How a finding about subtypes reaches the report, the run and the card."""

from prognosig_contracts.evidence import ChiSquare
from prognosig_contracts.spreadsheet import to_delimited
from prognosig_training.draft import Draft, Finding
from prognosig_training.figures.style import as_png


def with_finding(draft: Draft, name: str, finding: Finding) -> Draft:
    """Its table and its figure are logged as files too."""
    files = {f"{name}.csv": to_delimited(finding.header, finding.rows).encode()}
    return draft.adding(finding, files=files | ({f"{name}.png": as_png(finding.figure)} if finding.figure else {}))


def with_figures(draft: Draft, **figures: float) -> Draft:
    """They describe the clustering of all the samples, so they are in-sample."""
    return draft.with_evidence(in_sample=draft.bundle.card.evidence.in_sample | figures)


def with_test(draft: Draft, name: str, statistic: float, degrees: int, p_value: float) -> Draft:
    test = ChiSquare(statistic=statistic, degrees=degrees, p_value=p_value)
    return draft.with_evidence(tests=draft.bundle.card.evidence.tests | {name: test})
