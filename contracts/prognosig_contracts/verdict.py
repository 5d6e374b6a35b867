"""The evidence in plain words. The command line, the card and the report all say the same."""

from collections.abc import Iterator

from prognosig_contracts.card import ModelCard
from prognosig_contracts.errors import some
from prognosig_contracts.evidence import Evidence, Yardstick

_METRICS = {"c_index": "C-index", "auc": "AUC", "balanced_accuracy": "balanced accuracy"}
_RESULTS = {"better": "Better than", "no clear difference": "Not clearly better than", "worse": "Worse than"}


def metric_title(evidence: Evidence) -> str:
    return _METRICS.get(evidence.primary_metric or "", "accuracy")


def verdict(card: ModelCard) -> list[str]:
    """Sentences, the most important first."""
    sentences = [] if card.adaptation and card.validations else [_against_chance(card)]
    sentences += card.evidence.caveats
    if card.competing and not card.covariates and not card.adaptation:
        sentences.append("Old and young patients share one risk of the competing event; `--covariates age` parts them.")
    sentences += _against_yardsticks(card.evidence)
    for one in card.validations:
        sentences.append(" ".join([validation_verdict(one.evidence, one.cohort), *one.evidence.caveats]))
    if not (card.validations or card.adaptation or card.reads_proteins):
        sentences.append("No other cohort has tested it yet; `prognosig validate` does that.")
    return sentences


def validation_verdict(evidence: Evidence, cohort: str) -> str:
    result = "beats chance" if evidence.beats_chance else "does not beat chance"
    figure = f"{metric_title(evidence)} {evidence.metrics[evidence.primary_metric or '']}"
    return f"On {cohort} ({evidence.samples:,} samples), it {result}: {figure}."


def _against_chance(card: ModelCard) -> str:
    if card.adaptation:
        return "Its accuracy on this platform has not been measured; `prognosig validate` does that."
    if not card.evidence.beats_chance:
        return "Does not beat chance. It answers only by its version number, and every answer says so."
    if card.evidence.patients is not None:
        return "Beats chance."
    if card.method == "celltype":
        return "Beats chance. No donor column was given, so this says nothing about a new donor."
    return "Beats chance, if each sample is from a different patient. If not, train again with --group."


def _against_yardsticks(evidence: Evidence) -> Iterator[str]:
    for one in evidence.yardsticks:
        if one.kind != "signature" and one.estimate:
            yield f"{_RESULTS[one.result]} {one.name}, {_figures(one, evidence)}."
        elif one.kind == "random":
            yield "Random gene panels cannot be compared: the model uses every gene."
    signatures = [one for one in evidence.yardsticks if one.kind == "signature"]
    for result, words in _RESULTS.items():
        if names := [one.name for one in signatures if one.result == result]:
            yield f"{words} {some(names, 8)}, refitted here."
    if names := [one.name for one in signatures if one.result == "not evaluable"]:
        yield f"The cohort has too few genes of {some(names, 8)} to compare."


def _figures(yardstick: Yardstick, evidence: Evidence) -> str:
    assert yardstick.estimate
    figure = f"{metric_title(evidence)} of {yardstick.estimate.value:.3f}"
    if yardstick.share_as_good is None:
        return f"with its {figure}"
    as_good = round(yardstick.share_as_good * (len(yardstick.panels) + 1)) - 1
    return f"with their mean {figure}; {as_good} of {len(yardstick.panels)} did as well as the model"
