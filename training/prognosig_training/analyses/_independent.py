"""For analyses whose tests take the samples to be independent."""

import numpy as np

from prognosig_contracts.errors import InputError
from prognosig_training.assembly.roster import keep_one_tumour_each
from prognosig_training.assembly.samples import Samples

MIN_PATIENTS = 10


def keep_one_sample_each(samples: Samples) -> None:
    keep_one_tumour_each(samples.roster, None)
    first = np.unique(samples.patients(), return_index=True)[1]
    samples.roster.keep(np.isin(np.arange(len(samples.roster.rows)), first), "a further sample of the same patient")
    if len(first) < MIN_PATIENTS:
        raise InputError(f"Correlations need {MIN_PATIENTS} patients or more, and there are {len(first)}. Add more.")
