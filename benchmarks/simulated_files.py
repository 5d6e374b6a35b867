"""Seeded input files with real gene symbols, for methods.py and analyses.py. Nothing was tuned on them."""

from collections.abc import Iterable, Mapping
from functools import cache
from itertools import count
from pathlib import Path

import anndata
import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import expit

from common import SCRATCH
from prognosig_contracts.genes import name_features
from prognosig_contracts.genes.hgnc import biotypes
from prognosig_contracts.proteins import AMINO_ACIDS
from prognosig_training.gene_sets import gene_sets

SEED = 7411
SURVIVAL = {"time": "os_years", "event": "os_event"}
_numbers = count()


def generator(*keys: int) -> np.random.Generator:
    return np.random.default_rng([SEED, *keys])


def new_file(suffix: str) -> Path:
    return SCRATCH / f"input-{next(_numbers)}{suffix}"


def written(table: pd.DataFrame | pd.Series, suffix: str = ".csv") -> Path:
    path = new_file(suffix)
    if suffix == ".parquet":
        table.astype("f4").reset_index().to_parquet(path, index=False)
    else:
        table.to_csv(path, sep="," if suffix == ".csv" else "\t")
    return path


def lines_file(lines: Iterable[str], suffix: str = ".txt") -> Path:
    (path := new_file(suffix)).write_text("".join(f"{line}\n" for line in lines))
    return path


@cache
def symbols(genes: int) -> pd.Index:
    """Four in five are protein-coding, and the rest are lncRNAs and miRNAs."""
    kinds, shares = pd.Series(biotypes()), {"protein_coding": 0.8, "lncRNA": 0.15, "miRNA": 0.05}
    drawn = [generator(0).permutation(kinds.index[kinds == kind])[: round(genes * of)] for kind, of in shares.items()]
    return pd.Index(np.concatenate(drawn), name="gene")


def sets_file(sets: Mapping[str, Iterable[str]]) -> Path:
    """A GMT file with current symbols, because the peers know no others."""
    return lines_file(("\t".join([name, "", *name_features(list(own)).names]) for name, own in sets.items()), ".gmt")


@cache
def hallmarks() -> Path:
    return sets_file(gene_sets())


def _ids(prefix: str, size: int) -> pd.Index:
    return pd.Index([f"{prefix}-{number:06}" for number in range(size)], name="sample")


@cache
def tumours(patients: int, genes: int, draw: int = 0) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Log expression and clinical data. Each `draw` has other patients of the same population.

    A tenth of the genes follow each of ten programmes, and the first of these drives survival and grade. No two
    follow-up times are tied, which spares the peers Efron's correction.
    """
    fixed, random = generator(1, genes), generator(2, patients, draw)
    loadings = fixed.normal(0, 0.6, (10, genes)) * (fixed.random((10, genes)) < 0.1)
    programmes, age = random.normal(size=(patients, 10)), random.normal(60, 10, patients).round()
    values = fixed.uniform(6, 12, genes) + programmes @ loadings
    values += random.normal(size=values.shape) * fixed.uniform(0.5, 1.2, genes)
    to_event = random.exponential(6 * np.exp(-0.9 * programmes[:, 0] - (age - 60) / 30))
    to_censoring, grade = random.uniform(1, 15, patients), programmes[:, 0] + random.normal(0, 0.7, patients)
    clinical = {
        "os_years": np.minimum(to_event, to_censoring) + 0.01,
        "os_event": (to_event <= to_censoring).astype(int),
        "age": age,
        "grade": pd.qcut(grade, 3, labels=False) + 1,
        "high_grade": np.where(grade > 0.5, "yes", "no"),
        "stage": random.choice(["I", "II", "III"], patients),
    }
    ids = _ids(f"draw{draw}", patients)
    return pd.DataFrame(values.astype("f4"), ids, symbols(genes)), pd.DataFrame(clinical, ids)


def _cohort_files(expression: pd.DataFrame, clinical: pd.DataFrame) -> dict[str, Path]:
    return {"expression": written(expression, ".parquet"), "clinical": written(clinical)}


@cache
def tumour_files(patients: int, genes: int, draw: int = 0) -> dict[str, Path]:
    return _cohort_files(*tumours(patients, genes, draw))


@cache
def tissue_files(samples: int, genes: int) -> dict[str, Path]:
    """Four cancer types, each changed in genes of its own and in shared ones. A third are unpaired normals."""
    (expression, _), fixed, rows = tumours(samples, genes), generator(3), np.arange(samples)
    changes = fixed.normal(0, 2, (5, genes)) * (fixed.random((5, genes)) < 0.05)
    kind, tumour = rows % 4, rows % 3 > 0
    clinical = {
        "cancer_type": np.array(["BLCA", "BRCA", "COAD", "LUAD"])[kind],
        "tissue": np.where(tumour, "tumour", "normal"),
    }
    changed = expression + tumour[:, None] * (changes[kind] + changes[4])
    return _cohort_files(changed, pd.DataFrame(clinical, expression.index))


@cache
def subtype_file(patients: int, genes: int) -> Path:
    """Protein-coding genes. Patients take turns at three subtypes, each of which raises a twentieth of the genes."""
    random, kind = generator(4, patients), np.arange(patients) % 3
    raised = random.uniform(1, 4, (3, genes)) * (random.integers(20, size=genes) == np.arange(3)[:, None])
    values = random.uniform(4, 8, genes) + raised[kind] + random.normal(0, 0.7, (patients, genes))
    return written(pd.DataFrame(values.clip(0), _ids("patient", patients), symbols(2 * genes)[:genes]), ".parquet")


@cache
def cell_file(cells: int, genes: int) -> Path:
    """Sparse counts of eight types at varied depth, from twenty tumours that mix them differently."""
    fixed, random = generator(5), generator(6, cells)
    rates = fixed.gamma(0.5, 0.6, genes) * np.where(fixed.random((8, genes)) < 0.03, 4, 1)
    tumour = random.integers(20, size=cells)
    kind = random.multinomial(1, fixed.dirichlet(np.ones(8), 20)[tumour]).argmax(axis=1)
    counts = [
        sparse.csr_matrix(random.poisson(rates[own] * random.lognormal(0, 0.4, (len(own), 1))).astype("f4"))
        for own in np.array_split(kind, 20)
    ]
    obs = {"cell_type": [f"type{one}" for one in kind], "tumour": [f"tumour{one}" for one in tumour]}
    data = anndata.AnnData(sparse.vstack(counts), pd.DataFrame(obs, _ids("cell", cells)))
    data.var_names = symbols(genes)
    data.write_h5ad(path := new_file(".h5ad"))
    return path


@cache
def process_file(cells: int, genes: int) -> Path:
    """Log expression along a process, in which VIM rises and a third of the genes switch."""
    random = generator(7, cells)
    time = random.random((cells, 1))
    switches = expit(random.normal(0, 12, genes) * (time - random.uniform(0.2, 0.8, genes)))
    values = random.uniform(1, 3, genes) + switches * random.uniform(1, 3, genes) * (random.random(genes) < 1 / 3)
    values[:, :1] = 1 + 5 * time
    names = ["VIM", *symbols(2 * genes).drop("VIM", errors="ignore")[: genes - 1]]
    noisy = (values + random.normal(0, 0.5, values.shape)).clip(0)
    # Prognosig sorts the genes, and a randomised PCA depends on their order.
    return written(pd.DataFrame(noisy, _ids("cell", cells), names).sort_index(axis=1), ".parquet")


@cache
def protein_files(proteins: int) -> dict[str, Path]:
    """Unrelated sequences. Most of the secreted ones, and a few others, start with a signal peptide."""
    random, genes = generator(8, proteins), symbols(2 * proteins)[:proteins]
    secreted = random.random(proteins) < 0.3

    def residues(letters: str, size: int) -> str:
        return "".join(random.choice(list(letters), size))

    def sequence(signal: bool) -> str:
        return "M" + f"KR{residues('LLLAVIF', 12)}GSASA" * signal + residues(AMINO_ACIDS, random.integers(150, 750))

    signals = (random.random(proteins) < np.where(secreted, 0.85, 0.1)).tolist()
    fasta = lines_file((f">{gene}\n{sequence(one)}" for gene, one in zip(genes, signals, strict=True)), ".fasta")
    return {
        "expression": fasta,
        "clinical": written(pd.DataFrame({"secreted": np.where(secreted, "yes", "no")}, genes)),
    }


def maf_file(patients: pd.Index, genes: pd.Index, each: int) -> Path:
    random, size = generator(9), len(patients) * each
    columns = {
        "Tumor_Sample_Barcode": patients.repeat(each),
        "Variant_Classification": random.choice(["Missense_Mutation", "Nonsense_Mutation", "Silent"], size),
    }
    return written(pd.DataFrame(columns, pd.Index(random.choice(genes, size), name="Hugo_Symbol")), ".maf")
