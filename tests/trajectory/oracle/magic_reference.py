"""Writes magic.csv. Run it where `magic-impute` 3.0 is installed; its GPL keeps it out of Prognosig's environment."""

from pathlib import Path

import magic
import numpy as np

random = np.random.default_rng(0)
time = random.random((80, 1))
counts = random.poisson(6 * np.exp(random.normal(0, 1.5, 8) * (time - 0.5)))
imputed = magic.MAGIC(verbose=0).fit_transform(np.log2(counts + 1), genes="all_genes")
np.savetxt(Path(__file__).with_name("magic.csv"), np.hstack([counts, imputed]), fmt="%.10g", delimiter=",")
