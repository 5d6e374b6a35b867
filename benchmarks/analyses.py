"""Each analysis, from files to a logged table and figure, beside a script that does the same.

GSVA_PYTHON names a Python of this version that has gseapy.
"""

import shutil
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cache, partial
from itertools import product

import anndata
import numpy as np
import pandas as pd
from sklearn.linear_model import RidgeClassifier
from sklearn.preprocessing import normalize

import prognosig
import simulated_files as simulated
from common import SCRATCH
from methods import coefficients
from prognosig_contracts.files import read_gene_list
from prognosig_contracts.recipe import parse_options
from prognosig_registry.store.location import Store
from prognosig_registry.store.publish import publish
from prognosig_training.analyses import analysis_named
from prognosig_training.gene_sets import panels
from prognosig_training.progress import Progress
from prognosig_training.result import Result
from side_by_side import Case, Inputs, Options, Ours, flags, main
from simulated_files import SURVIVAL, generator, lines_file, symbols, written

PATIENTS, GENES, CELLS, CELL_GENES = 300, 5000, 3000, 2000
Check = Callable[[Result, pd.DataFrame, Mapping[str, float]], str]


def job(name: str, options: Options) -> Ours:
    output = SCRATCH / "results"
    return Ours(
        ["analyze", name, *flags(options), "-o", output],
        partial(getattr(prognosig.analyze, name.replace("-", "_")), output=output, **options),
        lambda: parse_options(analysis_named(name), options, name).run(Progress()),
        # Or every trajectory after the first would come from the cache.
        partial(shutil.rmtree, SCRATCH / "trajectories", ignore_errors=True),
    )


def listed(size: int) -> object:
    return lines_file(sorted(generator(11).choice(symbols(GENES), size, replace=False)))


def cohort(more: Callable[[], Options] = dict, files: Callable[..., Options] = simulated.tumour_files, **options: str):
    def inputs(scale: int) -> Inputs:
        return Inputs(f"{PATIENTS * scale:,} x {GENES:,}", {**files(PATIENTS * scale, GENES), **options, **more()})

    return inputs


def earlier_trends() -> Options:
    found = prognosig.analyze.monotone(**simulated.tumour_files(PATIENTS, GENES, 1), label="grade")
    return {"trends": written(found.table.set_index("gene"))}


def coverage(scale: int) -> Inputs:
    known = simulated.sets_file({name: read_gene_list(path) for name, path in panels().items()})
    return replace(cohort()(scale), for_peer={"panels": known})


def with_hallmarks(inputs: Callable[[int], Inputs]) -> Callable[[int], Inputs]:
    return lambda scale: replace(inputs(scale), for_peer={"gene_sets": simulated.hallmarks()})


def wide_cohort(scale: int) -> Inputs:
    """GSVA's work grows with the square of the patients, so it is the genes that grow here."""
    genes = 2000 * scale
    return Inputs(f"{PATIENTS} x {genes:,}", {"expression": simulated.tumour_files(PATIENTS, genes)["expression"]})


def enrichment(scale: int) -> Inputs:
    background, random, sets = symbols(20_000), generator(12), 500 * scale
    drawn = {f"set{at}": random.choice(background, random.integers(15, 200), replace=False) for at in range(sets)}
    options = {"genes": listed(300), "background": lines_file(background), "gene_sets": simulated.sets_file(drawn)}
    return Inputs(f"300 of {len(background):,} genes, {sets:,} sets", options)


def location(scale: int) -> Inputs:
    genes, random = symbols(2000 * scale), generator(13)
    places = ["Cytosol", "Golgi apparatus", "Mitochondria", "Nucleoli", "Nucleoplasm", "Plasma membrane", "Vesicles"]
    cells = [";".join(random.choice(places, random.integers(1, 4), replace=False)) for _ in genes]
    options = {"genes": lines_file(genes[::20]), "table": written(pd.Series(cells, genes, name="location"))}
    return Inputs(f"{len(genes[::20]):,} of {len(genes):,} proteins", options)


def alterations(scale: int) -> Inputs:
    patients, each = simulated.tumours(PATIENTS * scale, GENES)[1].index, 60
    files = {"genes": listed(200), "clinical": simulated.tumour_files(len(patients), GENES)["clinical"]}
    files["maf"] = simulated.maf_file(patients, symbols(GENES), each)
    return Inputs(f"{len(patients):,} patients, {len(patients) * each:,} mutations", files | SURVIVAL)


@cache
def risk_model() -> prognosig.Model:
    quickly = {"repeats": 1, "random_panels": 0}
    return prognosig.train("cox", name="risk", **simulated.tumour_files(PATIENTS, GENES, 1), **SURVIVAL, set=quickly)


def roc(scale: int) -> Inputs:
    weights = written(coefficients(risk_model()))
    return replace(cohort(model="risk@1", compare_with="age", **SURVIVAL)(scale), for_peer={"weights": weights})


def rank(scale: int) -> Inputs:
    """Training so many models would take minutes, so they are copies of one, with simulated C-indices."""
    bundle, random, names = risk_model().bundle, generator(14), []
    card, evidence = bundle.card, bundle.card.evidence
    for number, method in product(range(2 * scale), ("auto", "cox", "coxnet")):
        figure = evidence.metrics["c_index"].model_copy(update={"value": random.normal(0.7, 0.02)})
        own = {
            "name": f"{method}-{scale}-{number}",
            "version": None,
            "method": method,
            "data": card.data.model_copy(update={"checksums": {"sample_ids": str(number)}}),
            "evidence": evidence.model_copy(update={"metrics": {"c_index": figure}, "yardsticks": []}),
        }
        publish(Store.from_environment(), replace(bundle, card=card.model_copy(update=own)), {})
        names.append(f"{own['name']}@1")
    return Inputs(f"{len(names)} models", {"models": ",".join(names)}, {"store": prognosig.tracking_uri()})


@cache
def cell_models() -> tuple[str, Options]:
    """Ours, and the weights of the peer's, from the same cells."""
    source = simulated.cell_file(1000, CELL_GENES)
    prognosig.train("celltype", name="types", expression=source, label="cell_type", set={"repeats": 1})
    cells = anndata.read_h5ad(source)
    ridge = RidgeClassifier(1000).fit((normalize(cells.X, "l1") * 1e4).log1p().toarray(), cells.obs["cell_type"])
    weights = pd.DataFrame(np.c_[ridge.coef_, ridge.intercept_].T, [*cells.var_names, "intercept"], ridge.classes_)
    return "types@1", {"weights": written(weights)}


def composition(scale: int) -> Inputs:
    model, for_peer = cell_models()
    options = {"model": model, "expression": simulated.cell_file(CELLS * scale, CELL_GENES), "by": "tumour"}
    return Inputs(f"{CELLS * scale:,} cells x {CELL_GENES:,}", options, for_peer)


def trajectory(scale: int) -> Inputs:
    return Inputs(f"{300 * scale:,} cells x 1,000", {"expression": simulated.process_file(300 * scale, 1000)})


def equal(*keys: str, within: float = 1e-6, table: str | None = None) -> Check:
    """Both have the same rows, and every column of the peer's table is ours too."""

    def check(result: Result, theirs: pd.DataFrame, _: Mapping[str, float]) -> str:
        ours = (result[table] if table else result.table).set_index(list(keys)).sort_index()
        theirs = theirs.reset_index().set_index(list(keys)).sort_index()
        ours = ours[theirs.columns].replace("", np.nan)
        pd.testing.assert_frame_equal(ours, theirs, check_dtype=False, check_names=False, rtol=0, atol=within)
        gap = np.nanmax((ours.select_dtypes("number") - theirs.select_dtypes("number")).abs().to_numpy(), initial=0)
        return f"{len(ours):,} rows " + (f"within {gap:.0e}" if gap else "equal")

    return check


def same_scores(result: Result, theirs: pd.DataFrame, _: Mapping[str, float]) -> str:
    """On average, because rounding may swap the ranks of two genes."""
    gaps = (result["scores"].set_index("sample") - theirs).abs().to_numpy()
    assert gaps.mean() < 1e-6, gaps.mean()
    return f"{gaps.size:,} scores within {gaps.mean():.0e} on average"


def same_course(result: Result, theirs: pd.DataFrame, _: Mapping[str, float]) -> str:
    """Of the genes that the peer reached. Its fit of a switch may stop at a lower peak, and an edge may be marginal."""
    ours = result.table.set_index("gene").loc[theirs.index]
    np.testing.assert_allclose(ours["mad"], theirs["mad"], atol=1e-4)
    lead, edges = ((ours[name] - theirs[name]).dropna() for name in ("log_likelihood", "targets"))
    assert (lead > -0.01).mean() >= 0.98, lead.min()
    assert edges.abs().sum() <= 0.001 * theirs["targets"].sum()
    return f"MAD equal; {(lead > -0.01).mean():.0%} of fits as likely; {edges.abs().sum():.0f} edges differ"


BY_GENE = equal("gene")
NORMALS = {"files": simulated.tissue_files, "control": "tissue=normal"}
CASES = [
    Case("alterations", "SciPy", "outcome_tests.alterations", alterations, equal("top")),
    Case(
        "cancer-specific", "SciPy", "gene_tests.cancer_specific", cohort(**NORMALS, cancer="cancer_type=BRCA"), BY_GENE
    ),
    Case("coexpression", "SciPy", "gene_tests.coexpression", cohort(lambda: {"signature": listed(20)}), BY_GENE),
    Case("composition", "NumPy", "cell_shares.composition", composition, equal("tumour", within=0.05)),
    Case(
        "correlation", "SciPy", "gene_tests.correlation", cohort(lambda: {"genes": listed(50)}), equal("gene", "other")
    ),
    Case("coverage", "pandas", "look_ups.coverage", coverage, equal("panel")),
    Case("differential", "SciPy", "gene_tests.differential", cohort(**NORMALS), BY_GENE),
    Case("enrichment", "SciPy", "gene_tests.enrichment", enrichment, equal("gene_set")),
    Case("gsva", "gseapy", "set_scores.gsva", with_hallmarks(wide_cohort), same_scores, python="GSVA_PYTHON"),
    Case("location", "pandas", "look_ups.location", location, BY_GENE),
    Case("monotone", "SciPy", "gene_tests.monotone", cohort(label="grade"), BY_GENE),
    Case("rank", "MLflow, pandas", "look_ups.rank", rank, equal("name")),
    Case("replication", "SciPy", "gene_tests.replication", cohort(earlier_trends, label="grade"), BY_GENE),
    Case("roc", "SciPy", "outcome_tests.roc", roc, equal("outcome", "score")),
    Case(
        "stage-anova",
        "SciPy",
        "gene_tests.stage_anova",
        cohort(lambda: {"genes": listed(100)}),
        equal("gene", table="genes"),
    ),
    Case("trajectory", "scikit-learn, SciPy", "pseudotime_scores.trajectory", trajectory, same_course),
]

if __name__ == "__main__":
    main("Analysis", CASES, job, ["As a command", "In a running Python", "The table alone"])
