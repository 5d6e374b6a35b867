"""What a `scprognosis` model adds to its report."""

from collections.abc import Mapping, Sequence

from prognosig_contracts.evidence import Evidence
from prognosig_contracts.genes import find_features
from prognosig_contracts.spreadsheet import to_delimited
from prognosig_training.draft import Finding
from prognosig_training.figures.trajectory import bins_figure, search_figure
from prognosig_training.learners.ranked import RankedCox
from prognosig_training.result import rows_of
from prognosig_training.stats.enrichment import enrich
from prognosig_training.trajectory.course import Course

_SETS_SHOWN = 10


def search(learner: RankedCox, weighted: Evidence, alone: Mapping[str, Evidence]) -> Finding:
    mad, sde, net = learner.weights[learner.chosen_]
    text = (
        f"The model weighs a gene's spread (mad) by {mad:g}, its switch (sde) by {sde:g} and its place in the network "
        f"(net) by {net:g}, and takes the top {len(learner.panel_)}. The figure is that search on all patients; its "
        "best point is optimistic, and no evidence. The table is out of sample: each fold searched anew. A score "
        "that is the same for every gene has no row."
    )
    rows = [
        [name, *(str(one.metrics.get(metric, "")) for metric in ("c_index", "hazard_ratio"))]
        for name, one in {"weighted (the model)": weighted, **alone}.items()
    ]
    figure = search_figure(learner.accuracy_, learner.chosen_)
    return Finding("The three gene scores", text, ("Ranking", "C-index", "Hazard ratio"), rows, figure)


def along(genes: Sequence[str], course: Course) -> Finding:
    figure = bins_figure({"Markers": course.along(course.markers)[0], "Signature": course.along(genes)[0]})
    return Finding("The genes along pseudotime", "Their mean imputed expression in the single cells.", figure=figure)


def overlap(genes: Sequence[str], known: Mapping[str, Sequence[str]]) -> Finding:
    rows = []
    for name, members in known.items():
        shared = [gene for gene, found in zip(genes, find_features(genes, members), strict=True) if found]
        rows.append([name, len(members), len(shared), ", ".join(shared)])
    text = f"Which of the model's {len(genes)} genes each signature holds. `--set signatures=FILE` names signatures."
    return Finding("Overlap with known signatures", text, ("Signature", "Genes", "Shared", "Which"), rows)


def enrichment(
    genes: Sequence[str], background: Sequence[str], sets: Mapping[str, Sequence[str]]
) -> tuple[Finding, dict[str, bytes]]:
    table = enrich(genes, background, sets)
    rows = [
        [one.gene_set, f"{one.overlap} of {one.size}", f"{one.p_value:.2g}", f"{one.q_value:.2g}", one.genes]
        for one in table.query("overlap > 0").head(_SETS_SHOWN).itertuples()
    ]
    text = (
        f"Hypergeometric tests against the {len(background):,} genes that the model could have chosen. "
        f"Of {len(table):,} gene sets, {(table['q_value'] < 0.05).sum():,} have q below 0.05."
    )
    finding = Finding("Enrichment", text, ("Gene set", "In the model", "p", "q", "Genes"), rows)
    return finding, {"enrichment.csv": to_delimited(list(table.columns), rows_of(table)).encode()}
