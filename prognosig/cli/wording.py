"""Cards and predictions in words."""

from itertools import groupby
from operator import attrgetter

from prognosig.cli.terminal import aligned, show
from prognosig_contracts.card import ModelCard
from prognosig_contracts.errors import some
from prognosig_contracts.evidence import Evidence
from prognosig_contracts.predictions import Prediction
from prognosig_contracts.promotions import Promotion
from prognosig_contracts.verdict import validation_verdict, verdict

_KINDS = {
    "net risk": "net risk, as if nobody died of anything else first; `--competing COL` allows for that",
    "cumulative incidence": "cumulative incidence, allowing for the competing event",
}


def describe_card(card: ModelCard) -> str:
    evidence, scale = card.evidence, card.input
    rows = [("predicts", card.endpoint + (f": {some(card.labels, 12)}" if card.labels else ""))]
    inputs = f"{len(card.genes):,} {'features' if card.reads_proteins else 'genes'} ({some(card.genes)})"
    rows.append(("from", inputs + "".join(f", {name}" for name in card.covariates)))
    relative = "; cohort-relative, so other cohorts need `prognosig adapt`" if scale.cohort_relative else ""
    if card.task == "survival" and card.probability_kind != "overall survival" and not card.adaptation:
        rows.append(("as", _KINDS[card.probability_kind]))
    layers = "; ".join(f"{one.name}: {one.units}, transform {one.transform}" for one in scale.layers)
    expected = (layers or f"{scale.units}, transform {scale.transform}") + relative
    rows.append(("input", "protein sequences, as FASTA" if card.reads_proteins else expected))
    if card.embeds_samples:
        rows.append(("holds", "expression profiles of training samples: share it only as you would those"))
    if card.adaptation:
        adaptation = card.adaptation
        rows.append(("adapted", f"from {adaptation.parent}, on {adaptation.reference_samples} reference samples"))
        rows += [("left out", f"{count:,}: {reason}") for reason, count in adaptation.dropped.items()]
    else:
        rows += _evidence_rows(evidence, proteins=card.reads_proteins)
    rows += [("verdict" * (not line), sentence) for line, sentence in enumerate(verdict(card))]
    aliases = f" ({', '.join(card.aliases)})" if card.aliases else ""
    return f"{card.name}@{card.version}{aliases}: {card.method}\n" + aligned([("", *row) for row in rows])


def describe_validation(evidence: Evidence) -> str:
    rows = [*_evidence_rows(evidence), *(("left out", f"{count:,}: {why}") for why, count in evidence.left_out.items())]
    for one in evidence.yardsticks:
        ratio = f"; hazard ratio {one.hazard_ratio.value:.2f}" if one.hazard_ratio else ""
        rows.append((f"signature={one.name}", f"{one.estimate}{ratio}" if one.estimate else one.note))
    sentences = [validation_verdict(evidence, "this cohort"), *evidence.caveats]
    rows += [("verdict" * (not line), sentence) for line, sentence in enumerate(sentences)]
    return aligned(rows)


def _evidence_rows(evidence: Evidence, *, proteins: bool = False) -> list[tuple[str, str]]:
    counts = {"samples": evidence.samples, "patients": evidence.patients, "events": evidence.events}
    if proteins:
        counts = {"proteins": evidence.samples, "families": evidence.patients}
    rows = [("evidence", f"{evidence.scheme}; " + ", ".join(f"{n:,} {kind}" for kind, n in counts.items() if n))]
    for name, estimate in evidence.metrics.items():
        seen = f"; in sample {evidence.in_sample[name]:.3f}" if name in evidence.in_sample else ""
        rows.append((name, f"{estimate}{seen}"))
    rows += [(f"learner={name}", str(own[evidence.primary_metric or ""])) for name, own in evidence.learners.items()]
    for outcome, areas in groupby(evidence.roc, attrgetter("outcome")):
        for line, roc in enumerate(areas):
            tested = "" if roc.p_value is None else f"; DeLong p = {roc.p_value:.2g}"
            rows.append((f"auc for {outcome}" * (not line), f"{roc.score}: {roc.auc}{tested}"))
    rows += [(name, f"p = {test.p_value:.2g}") for name, test in evidence.tests.items()]
    for kind, parts in (("", evidence.subgroups), (", left out", evidence.sites)):
        rows += [(f"{one.column}={one.level}{kind}", str(one.estimate or "too few samples")) for one in parts]
    return rows


def describe_promotion(record: Promotion) -> str:
    if record.replaced == record.version:
        return f"{record.name}@{record.version} is the champion already."
    verb = "rolled back to" if record.action == "rollback" else "forced" if record.forced else "promoted"
    line = f"{record.at:%Y-%m-%d %H:%M} UTC: {record.by} {verb} {record.name}@{record.version}"
    line += f" in place of version {record.replaced}" * bool(record.replaced) + f": {record.reason}" * bool(
        record.reason
    )
    compared = [f"  {result}" for result in record.compared]
    if record.action == "promote" and record.replaced and not compared:
        compared = ["  The two share no evidence. To compare them, `prognosig validate` both on one cohort."]
    return "\n".join([line, *compared])


def describe_prediction(one: Prediction) -> str:
    if one["status"] == "refused":
        return f"refused: {one['notes'][0]['message']}"
    if "label" in one:
        chances = ", ".join(f"{label} {one['probabilities'][label]:.0%}" for label in one["plausible_labels"])
        return f"{one['label']} (plausible: {chances or 'none'})"
    survival = "".join(
        f"; event-free at {point['years']:g} years {point['probability']:.0%} "
        f"({point['lower']:.0%} to {point['upper']:.0%})"
        for point in one["survival"][-2:]
    )
    group = f"{one['risk_group']} risk" + " (borderline)" * one.get("borderline", False)
    return f"{group}, score {one['risk_score']:.2f}, percentile {one['risk_percentile']}{survival}"


def show_card(card: ModelCard, *, json: bool) -> None:
    if json:
        print(card.model_dump_json(indent=2))
    else:
        show(describe_card(card))
