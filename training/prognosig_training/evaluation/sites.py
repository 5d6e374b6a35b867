"""Leaving one site out, which shows what random folds cannot: whether the model travels."""

import numpy as np
from joblib import delayed
from sklearn.pipeline import Pipeline

from prognosig_contracts.errors import InputError
from prognosig_contracts.evidence import Evidence
from prognosig_training.cohort import Cohort
from prognosig_training.evaluation.assess import by_level
from prognosig_training.evaluation.held_out import HeldOut, Trial
from prognosig_training.evaluation.nested import fit_fold
from prognosig_training.methods import Method
from prognosig_training.parallel import in_parallel
from prognosig_training.progress import Progress

_FEWEST_OF_A_KIND = 5


def with_sites(evidence: Evidence, pipeline: Pipeline, cohort: Cohort, method: Method, progress: Progress) -> Evidence:
    if not cohort.context.sites:
        return evidence
    [(column, cells)], outcome = cohort.context.sites.items(), cohort.outcome
    splits = []
    for site in sorted({cell for cell in cells if cell}):
        test = np.flatnonzero([cell == site for cell in cells])
        train = np.flatnonzero(~np.isin(outcome.patients, outcome.patients[test]))
        if np.count_nonzero(np.bincount(outcome.kinds[train]) >= _FEWEST_OF_A_KIND) < min(2, len(set(outcome.kinds))):
            raise InputError(f"Without {column}={site}, too few samples are left to train on. Leave out `--set sites`.")
        splits.append((train, test))
    jobs = [delayed(fit_fold)(pipeline, cohort.features, outcome, method, one) for one in splits]
    fits = in_parallel(jobs, progress, "One site out")
    output, blocks = np.zeros((len(cells), fits[0].output.shape[1])), [test for _, test in splits]
    output[np.concatenate(blocks)] = np.vstack([fit.output for fit in fits])
    trial, primary = Trial([HeldOut(output, blocks)], outcome, cohort.context, len(splits)), method.primary_metric
    [overall] = by_level(trial, primary, {column: [cell and "all" for cell in cells]})
    metrics = evidence.metrics | ({f"{primary}_site_left_out": overall.estimate} if overall.estimate else {})
    return evidence.model_copy(update={"metrics": metrics, "sites": by_level(trial, primary, cohort.context.sites)})
