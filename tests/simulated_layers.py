"""The simulated patients with lncRNAs among their genes, and a second layer of miRNAs."""

import numpy as np
import pandas as pd

from prognosig_contracts.genes.hgnc import biotypes
from simulation import patients

LNCRNAS = [gene for gene, kind in biotypes().items() if kind == "lncRNA" and gene.startswith("LINC")][:40]
MIRNAS = [f"hsa-mir-{number}" for number in range(400, 520)]


def layers(count=200, seed=0):
    """Genes, miRNAs and clinical data. The first lncRNA and the first two miRNAs follow the programme of risk."""
    genes, clinical = patients(count, seed)
    fixed, random = np.random.default_rng(97), np.random.default_rng([seed, 1])
    programme = (genes["AURKA"] + genes["MKI67"] - genes["ESR1"] - genes["PGR"]).to_numpy() / 4
    programme -= patients(1000, 99)[0].eval("AURKA + MKI67 - ESR1 - PGR").mean() / 4

    def layer(names, drivers):
        levels = np.r_[[9.0] * drivers, fixed.uniform(3, 12, len(names) - drivers)]
        values = levels + random.normal(size=(count, len(names))) * fixed.uniform(0.3, 0.7, len(names))
        values[:, :drivers] += programme[:, None]
        return pd.DataFrame(values.round(3), genes.index, names)

    return genes.join(layer(LNCRNAS, 1)), layer(MIRNAS, 2), clinical
