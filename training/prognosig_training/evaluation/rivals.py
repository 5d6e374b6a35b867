"""The ROC comparison of a survival model's held-out scores with each clinical term and with known signatures."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from prognosig_contracts.evidence import Evidence
from prognosig_contracts.genes import find_features
from prognosig_contracts.spreadsheet import to_delimited
from prognosig_contracts.tables import Floats
from prognosig_training.cohort import Cohort, Context, Survival, centred
from prognosig_training.draft import Draft, Finding
from prognosig_training.evaluation.nested import Evaluation, gathered
from prognosig_training.evaluation.refitting import refit
from prognosig_training.evaluation.roc import HEADER, STATUS, as_rows, compare
from prognosig_training.methods import Method
from prognosig_training.stats.cox import screen_genes

_BEST_SIGNATURES = 5
_TEXT = (
    "Each p-value is DeLong's, of the model against that score on the same held-out patients, widened for refitting. "
    "Event status counts everyone censored as free of the event, however short their follow-up."
)


def with_roc(
    draft: Draft, evaluation: Evaluation, cohort: Cohort, method: Method, signatures: Mapping[str, Sequence[str]]
) -> Draft:
    if not isinstance(cohort.outcome, Survival):
        return draft
    trial = evaluation.trial
    rivals = {
        name: [term] * len(trial.repeats) for name, term in clinical_scores(cohort.context, cohort.outcome).items()
    }
    rivals |= {name: _refitted(signatures[name], evaluation, cohort, method) for name in _best(evaluation.evidence)}
    # The metrics have the model's own area at each horizon already.
    found = [one for one in compare(trial, rivals) if rivals or one.outcome == STATUS]
    draft = draft.with_evidence(roc=found).adding(files={"roc.csv": to_delimited(HEADER, as_rows(found)).encode()})
    if not rivals:
        return draft
    from prognosig_training.figures.roc import roc_figure

    rows = [
        [one.outcome, one.score, str(one.auc), "" if one.p_value is None else f"{one.p_value:.2g}"] for one in found
    ]
    header = ("Outcome", "Score", "AUC", "p")
    return draft.adding(Finding("ROC comparison", _TEXT, header, rows, roc_figure(trial, rivals, found)))


def clinical_scores(context: Context, outcome: Survival) -> dict[str, Floats]:
    """Each term, turned so that higher is worse in this cohort. That can only favour it over the model."""
    if not context.term_names:
        return {}
    effects = screen_genes(centred(context.terms), outcome.years, outcome.event, outcome.stratum).coefficients
    return dict(zip(context.term_names, (context.terms * np.where(effects < 0, -1, 1)).T, strict=True))


def _best(evidence: Evidence) -> list[str]:
    rated = [(-one.estimate.value, one.name) for one in evidence.yardsticks if one.kind == "signature" and one.estimate]
    return [name for _, name in sorted(rated)[:_BEST_SIGNATURES]]


def _refitted(names: Sequence[str], evaluation: Evaluation, cohort: Cohort, method: Method) -> list[Floats]:
    genes = np.unique([found[0] for found in find_features(names, cohort.raw.features) if found])
    features = replace(cohort.features, expression=cohort.transformed[:, genes], genes=genes)
    panels = [np.arange(len(genes))]
    return [
        gathered((refit(method, features, cohort.outcome, split, panels, alike=False)[0] for split in splits), splits)[
            :, 0
        ]
        for splits in evaluation.splits
    ]
