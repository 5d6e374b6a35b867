"""Simulated cohorts with known signal, and a quick way to fit a model to one without a store."""

import json
from dataclasses import replace
from functools import cache

import anndata
import numpy as np
import pandas as pd
from scipy import sparse

from prognosig import Model
from prognosig_contracts.genes.hgnc import approved
from prognosig_contracts.recipe import make_recipe
from prognosig_registry.store.publish import publish
from prognosig_training.assembly.cohort import assemble
from prognosig_training.assembly.gene_list import listed_genes
from prognosig_training.job import fit
from prognosig_training.methods import method_for
from prognosig_training.progress import Progress

GENES = ["AURKA", "MKI67", "BIRC5", "CCNB1", "MYBL2", "ESR1", "PGR", "BCL2", "SCUBE2", "NDC80"]
GENES += [symbol for symbol in approved().values() if symbol.startswith("ZNF") and symbol[3:].isdigit()][:290]
DRIVERS = GENES[:10]
SURVIVAL = {"time": "os_months", "event": "os_event"}


def patients(count=200, seed=0):
    """Log expression and clinical data. Ten genes follow a programme that drives survival and grade."""
    fixed, random = np.random.default_rng(99), np.random.default_rng(seed)
    loadings = fixed.normal(0, 0.25, (6, len(GENES)))
    loadings[0] = np.r_[np.ones(5), -np.ones(4), 1, np.zeros(len(GENES) - 10)]
    programmes = random.normal(size=(count, 6))
    noise = random.normal(size=(count, len(GENES))) * fixed.uniform(0.2, 0.6, len(GENES))
    values = fixed.uniform(5, 13, len(GENES)) + programmes @ loadings + noise
    ids = pd.Index([f"patient-{seed}-{number:03}" for number in range(count)], name="sample")
    age, size = random.normal(60, 10, count).round(), random.lognormal(3.1, 0.35, count).round()
    to_event, to_censoring = (
        random.exponential(80 * np.exp(-programmes[:, 0] - (age - 60) / 25)),
        random.uniform(20, 200, count),
    )
    clinical = {
        "os_months": np.minimum(to_event, to_censoring).round(2) + 0.1,
        "os_event": (to_event <= to_censoring).astype(int),
        "age": age,
        "size_mm": size,
        "stage": random.choice(["Stage I", "Stage IIA", "Stage IIB", "Stage III"], count),
        "site": random.choice(["left", "right", "both"], count),
        "er_status": np.where(programmes[:, 0] + random.normal(0, 0.4, count) < 0.6, "Positive", "Negative"),
        "grade": np.digitize(programmes[:, 0] + random.normal(0, 0.5, count), [-0.6, 0.5]) + 1,
    }
    return pd.DataFrame(values.round(3), ids, GENES), pd.DataFrame(clinical, ids)


def cells(count=300, seed=0):
    """Sparse counts of three cell types from six donors, at varied depth."""
    fixed, random = np.random.default_rng(98), np.random.default_rng(seed)
    rates = fixed.gamma(0.6, 1, len(GENES)) * np.where(fixed.random((3, len(GENES))) < 0.08, 8, 1)
    kind = np.arange(count) % 3
    counts = random.poisson(rates[kind] * random.lognormal(0, 0.4, (count, 1)))
    obs = {
        "cell_type": np.array(["B", "T1", "T1a"])[kind],
        "donor": [f"d{one}" for one in random.integers(0, 6, count)],
    }
    index = [f"cell-{number}" for number in range(count)]
    return anndata.AnnData(sparse.csr_matrix(counts), pd.DataFrame(obs, index), pd.DataFrame(index=GENES))


def recipe_for(method, expression, clinical=None, **options):
    settings = {"repeats": 1} | options.pop("set", {})
    return make_recipe(
        {"method": method, "name": "m", "expression": expression, "clinical": clinical, "set": settings} | options
    )


def cohort_of(*arguments, **options):
    recipe = recipe_for(*arguments, **options)
    return assemble(recipe, method_for(recipe), recipe.genes)


def fitted(*arguments, report=False, progress=None, **options):
    recipe = recipe_for(*arguments, **options)
    bundle, files = fit(recipe, progress or Progress(), listed_genes(recipe, None), report=report)
    model = Model(bundle.as_version("m", 1))
    model.files = files
    return model


@cache
def risk_model():
    return fitted("cox", *patients(), **SURVIVAL, genes=DRIVERS, covariates="age,log(size_mm),stage,site")


@cache
def grade_model():
    return fitted("svm-rfe", *patients(), label="grade", set={"max_genes": 15})


@cache
def cell_model():
    return fitted("celltype", cells(), label="cell_type", set={"max_genes": 50})


def codes(frame):
    """The code of each row's first note, as a set."""
    return set(frame["notes"].str.partition(":")[0])


def register(store, model, name, *, beats_chance=True):
    evidence = model.card.evidence.model_copy(update={"beats_chance": beats_chance})
    card = model.card.model_copy(update={"name": name, "version": None, "evidence": evidence})
    return publish(store, replace(model.bundle, card=card), model.files).card


def as_samples(expression, clinical=None):
    """The `samples` of a JSON request."""
    covariates = {} if clinical is None else json.loads(clinical.to_json(orient="index"))
    return [
        {"id": name, "expression": values, "clinical": covariates.get(name, {})}
        for name, values in expression.to_dict("index").items()
    ]
