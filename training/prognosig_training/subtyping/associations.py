"""Subtypes against known labels, survival and risk groups. None of these had a part in finding them."""

from collections.abc import Mapping, Sequence

import numpy as np
from scipy.stats.contingency import chi2_contingency, crosstab
from sklearn.metrics import adjusted_rand_score

from prognosig_contracts.tables import Cells, Ints
from prognosig_registry.scoring.heads import group_names
from prognosig_training.assembly.labels import MIN_CLASS_SIZE
from prognosig_training.cohort import Survival
from prognosig_training.draft import Draft, Finding
from prognosig_training.figures.subtypes import survival_panels
from prognosig_training.stats.curves import cumulative_incidence, log_rank
from prognosig_training.subtyping.extras import Followed, RiskGroups
from prognosig_training.subtyping.record import with_figures, with_finding, with_test


def with_agreement(draft: Draft, known: Mapping[str, Cells], labels: Ints, names: Sequence[str], rows: Ints) -> Draft:
    """Among the samples of `rows` that have a value."""
    table, sentences = [], []
    for column, cells in known.items():
        theirs, ours = [cells[row] for row in rows if cells[row]], labels[[row for row in rows if cells[row]]]
        levels, counts = crosstab(theirs, ours, levels=(None, range(len(names))))
        test, rand = (
            chi2_contingency(counts[:, counts.any(axis=0)], correction=False),
            adjusted_rand_score(theirs, ours),
        )
        table += [[column, level, *own] for level, own in zip(levels[0].tolist(), counts.tolist(), strict=True)]
        sentences.append(f"{column}: adjusted Rand index {rand:.2f}, chi-square p = {test.pvalue:.2g}.")
        draft = with_test(draft, f"subtype_by_{column}", test.statistic, test.dof, test.pvalue)
        draft = with_figures(draft, **{f"adjusted_rand_{column}": rand})
    text = " ".join(["The adjusted Rand index is 1 for the same grouping, and 0 for an unrelated one.", *sentences])
    return with_finding(draft, "agreement", Finding("Known labels", text, ["column", "level", *names], table))


def with_survival(draft: Draft, followed: Followed, labels: Ints, names: Sequence[str]) -> Draft:
    survival, own = followed.survival, labels[followed.rows]
    test, groups = log_rank(survival.years, survival.event, own), {name: own == at for at, name in enumerate(names)}
    rows = [[name, *_summary(survival[np.flatnonzero(member)])] for name, member in groups.items() if member.any()]
    text = f"Log-rank p = {test.p_value:.2g}, among the {len(own):,} patients with usable follow-up."
    figure = survival_panels({f"Log-rank p = {test.p_value:.2g}": (survival, groups)}, followed.endpoint)
    finding = Finding("Survival by subtype", text, ["subtype", "patients", "events", "median_years"], rows, figure)
    draft = with_test(draft, "log_rank_subtypes", test.chi_square, test.degrees, test.p_value)
    return with_finding(draft, "survival", finding)


def with_risk_groups(draft: Draft, followed: Followed, risk: RiskGroups, labels: Ints, names: Sequence[str]) -> Draft:
    levels = group_names(2)
    codes = np.array([-1 if group is None else list(map(str, levels)).index(group) for group in risk.groups])
    scored = np.flatnonzero(codes[followed.rows] >= 0)
    survival, own, codes = followed.survival[scored], labels[followed.rows[scored]], codes[followed.rows[scored]]
    if not len(scored):
        return draft
    rows, panels = [], {}
    for subtype in np.unique(own):
        within, groups = survival[np.flatnonzero(own == subtype)], codes[own == subtype]
        p_value = log_rank(within.years, within.event, groups).p_value
        members = {f"{levels[code]} risk": groups == code for code in np.unique(codes)}
        panels[f"{names[subtype]}: log-rank p = {p_value:.2g}"] = within, members
        rows += [
            [names[subtype], group, *_summary(within[np.flatnonzero(member)]), p_value, bool(risk.seen)]
            for group, member in members.items()
            if member.any()
        ]
    test = log_rank(survival.years, survival.event, codes, own)
    basis = (
        f"{risk.model} was trained on {risk.seen:,} of these samples, so the differences are optimistic."
        if risk.seen
        else f"These are the {len(scored):,} patients that {risk.model} was not trained on."
    )
    text = f"{basis} Log-rank test of its groups, stratified by subtype: p = {test.p_value:.2g}."
    header = ["subtype", "risk_group", "patients", "events", "median_years", "p_value_in_subtype", "in_sample"]
    finding = Finding(
        "Risk groups within subtypes", text, header, rows, survival_panels(panels, followed.endpoint, basis)
    )
    if not risk.seen:
        draft = with_test(draft, "log_rank_risk_within_subtypes", test.chi_square, test.degrees, test.p_value)
    return with_finding(draft, "risk_groups", finding)


def _summary(survival: Survival) -> tuple[int, int, float | None]:
    """A median is one patient's own time, so it is rounded, and a small group gets none."""
    competing = np.zeros_like(survival.event) if survival.competing is None else survival.competing
    times, incidence = cumulative_incidence(survival.years, survival.event, competing)
    reached, patients = times[incidence.round(9) >= 0.5], len(survival.years)
    median = round(float(reached[0]), 1) if len(reached) and patients >= MIN_CLASS_SIZE else None
    return patients, int(survival.event.sum()), median
