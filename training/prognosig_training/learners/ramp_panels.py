"""Refitting other panels as `auto`'s yardsticks.

They get its likelihood, its bounded genes and its curved clinical terms. Against plain ridge regressions, `auto`
would seem to owe to its genes what it owes to those.
"""

from collections.abc import Sequence

from scipy.special import softmax

from prognosig_contracts.tables import Floats, Ints
from prognosig_training.cohort import Features, Outcome
from prognosig_training.learners.members import Members, objective_of
from prognosig_training.learners.ramps import GENE_REACH, ClinicalTerms, scaled
from prognosig_training.splits import patient_folds
from prognosig_training.stats.penalised import Ridge

_TUNING_FOLDS = 3


def ramp_panels(
    known: Features, outcome: Outcome, held_out: Features, panels: Sequence[Ints], *, alike: bool
) -> list[Floats]:
    """Each panel's output for `held_out`. Panels that are `alike` share the first one's variance."""
    genes, means, spread = scaled(known.expression.clip(-GENE_REACH, GENE_REACH))
    new_genes = (held_out.expression.clip(-GENE_REACH, GENE_REACH) - means) / spread
    terms, objective = ClinicalTerms(known.clinical), objective_of(outcome)
    clinical, new_clinical = terms(known.clinical), terms(held_out.clinical)
    tuner = Members(clinical, outcome, patient_folds(outcome, _TUNING_FOLDS, 0))
    variance, results = 1.0, []
    for position, panel in enumerate(panels):
        own = genes[:, panel]
        if len(panel) and not (alike and position):
            variance = tuner.plain(own).variance / len(panel)
        outputs = Ridge(own, clinical, objective).fit(variance).outputs(new_genes[:, panel], new_clinical, objective)
        results.append(outputs if outputs.shape[1] == 1 else softmax(outputs, axis=1))
    return results
