"""Each method, from files to a logged model, beside a script of the same cross-validation and final fit."""

import io
from collections.abc import Callable, Mapping
from functools import partial

import mlflow
import numpy as np
import pandas as pd
from sklearn.metrics import adjusted_rand_score, roc_auc_score
from sksurv.metrics import concordance_index_censored

import prognosig
import simulated_files as simulated
from common import DATA
from prognosig import Model
from prognosig_contracts.genes.hgnc import biotypes
from side_by_side import Case, Inputs, Options, Ours, flags, main
from simulated_files import SURVIVAL, written

PATIENTS, GENES, CELLS, PROTEINS, NEW_PATIENTS = 200, 2000, 1000, 500, 1000
# Where the fit is not deterministic, our accuracy may be this far below the peer's, or twice as far above.
MARGIN = 0.03
Metrics = Mapping[str, float]


def job(name: str, options: Options) -> Ours:
    method, options = "coxnet" if name == "evidence" else name, {"name": name, **options}
    return Ours(["train", method, *flags(options)], partial(prognosig.train, method, **options))


def size(scale: int, smaller: Options) -> str:
    return f"{PATIENTS * scale:,} x {GENES:,}" + "".join(f", `{key}={value}`" for key, value in smaller.items())


def tumours(
    outcome: Options = SURVIVAL, files: Callable[[], Options] = dict, **smaller: int
) -> Callable[[int], Inputs]:
    """`smaller` has settings that shorten both sides' work at the larger size."""

    def inputs(scale: int) -> Inputs:
        settings = smaller if scale > 1 else {}
        cohort = simulated.tumour_files(PATIENTS * scale, GENES)
        return Inputs(size(scale, settings), {**cohort, **outcome, "set": {**files(), **settings}})

    return inputs


def correlations_with_grade() -> pd.Series:
    """In other patients, as a published signature's would be."""
    expression, clinical = simulated.tumours(PATIENTS, GENES, draw=2)
    return expression.corrwith(clinical["grade"])


def weights() -> Options:
    found = correlations_with_grade()
    return {"weights": written(found[found.abs().nlargest(20).index].rename("weight"))}


def ranking() -> Options:
    found = correlations_with_grade().abs()
    scores = pd.DataFrame(simulated.generator(10).random((GENES, 3)), found.index, ["mad", "sde", "net"])
    return {"ranking": written(scores.assign(sde=found))}


def classes() -> Options:
    return {"biotypes": written(simulated.symbols(GENES).to_series(name="gene_type").map(biotypes()))}


def cells(scale: int) -> Inputs:
    options = {"expression": simulated.cell_file(CELLS * scale, GENES), "label": "cell_type"}
    return Inputs(f"{CELLS * scale:,} cells x {GENES:,}", options)


def subtypes(scale: int) -> Inputs:
    settings = {"ranks": 3, "runs": 4, "final_runs": 10, "fold_runs": 2, "repeats": 1} if scale > 1 else {}
    return Inputs(
        size(scale, settings), {"expression": simulated.subtype_file(PATIENTS * scale, GENES), "set": settings}
    )


def proteins(scale: int) -> Inputs:
    return Inputs(f"{PROTEINS * scale:,} proteins", {**simulated.protein_files(PROTEINS * scale), "label": "secreted"})


def metabric(_: int) -> Inputs:
    folder = DATA / "breast/metabric"
    options = {"expression": folder / "expression.parquet", "clinical": folder / "clinical.csv"}
    options |= {"time": "rfs_months", "event": "rfs_event"}
    card = prognosig.train("coxnet", name="evidence", **options).card
    title = f"`coxnet` on METABRIC, {card.evidence.samples:,} x {card.data.candidate_genes}, and 99 random panels"
    return Inputs(title, options, {"panel_size": len(card.genes)})


def as_accurate(what: str, theirs: float, ours: float) -> str:
    said = f"{what} {theirs:.3f} / {ours:.3f}"
    assert -MARGIN < ours - theirs < 2 * MARGIN, said
    return said


def coefficients(model: Model) -> pd.Series:
    mlflow.set_tracking_uri(prognosig.tracking_uri())
    run = mlflow.MlflowClient().get_model_version(model.card.name, str(model.card.version)).run_id
    table = pd.read_csv(io.StringIO(mlflow.artifacts.load_text(f"runs:/{run}/genes.csv")), index_col="gene")
    return table["coefficient"].drop("(intercept)", errors="ignore")


def same_coefficients(model: Model, table: pd.DataFrame, metrics: Metrics) -> str:
    ours = coefficients(model)
    pd.testing.assert_series_equal(ours, table["weight"], check_like=True, check_names=False, rtol=0, atol=1e-5)
    gap = (ours - table["weight"]).abs().max()
    return f"The same {len(ours)} genes; coefficients " + (f"within {gap:.0e}" if gap else "equal")


def on_new_patients(model: Model, table: pd.DataFrame, metrics: Metrics) -> str:
    """The final models are compared, because the peer may not have run every fold."""
    expression, clinical = simulated.tumours(NEW_PATIENTS, GENES, draw=1)
    answers, theirs = model.predict(expression), (expression[table.index] @ table["weight"]).to_numpy()
    if model.card.labels:
        scores = theirs, answers["probability_yes"]
        return as_accurate("New patients' AUC", *(roc_auc_score(clinical["high_grade"], one) for one in scores))
    agreement = partial(concordance_index_censored, clinical["os_event"] == 1, clinical["os_years"])
    return as_accurate("New patients' C", agreement(theirs)[0], agreement(answers["risk_score"])[0])


def in_folds(what: str, model: Model, table: pd.DataFrame, metrics: Metrics) -> str:
    evidence = model.card.evidence
    return as_accurate(what, metrics["accuracy"], evidence.metrics[evidence.primary_metric].value)


def same_subtypes(model: Model, table: pd.DataFrame, metrics: Metrics) -> str:
    ours = model.predict(simulated.subtype_file(len(table), GENES))["label"]
    planted = np.arange(len(table)) % 3
    return as_accurate(
        "Rand index with the truth", *(adjusted_rand_score(planted, one) for one in (table.subtype, ours))
    )


def same_evidence(model: Model, table: pd.DataFrame, metrics: Metrics) -> str:
    [panels] = [one.estimate.value for one in model.card.evidence.yardsticks if one.kind == "random"]
    return f"{in_folds('C', model, table, metrics)}; {as_accurate('panels', metrics['random_panels'], panels)}"


CASES = [
    Case("cox", "NumPy", "cox_panels.cox", tumours(), same_coefficients),
    Case("coxnet", "scikit-survival", "elastic_net.coxnet", tumours(), on_new_patients),
    Case("formula", "NumPy", "cox_panels.formula", tumours(files=weights), same_coefficients),
    Case(
        "multiomic-cox",
        "NumPy, scikit-survival",
        "multiomic_chain.multiomic",
        tumours(files=classes, trees=100, repeats=1),
        on_new_patients,
    ),
    Case("scprognosis", "NumPy", "cox_panels.scprognosis", tumours(files=ranking, max_genes=20), same_coefficients),
    Case("svm-rfe", "scikit-learn", "elimination.svm_rfe", tumours({"label": "high_grade"}), on_new_patients),
    Case("celltype", "scikit-learn", "cell_classifier.celltype", cells, partial(in_folds, "Balanced accuracy")),
    Case("subtypes", "scikit-learn", "nmf_subtypes.subtypes", subtypes, same_subtypes),
    Case("secretome", "scikit-learn", "elimination.secretome", proteins, partial(in_folds, "AUC")),
    Case("auto", "scikit-survival's Coxnet", "elastic_net.coxnet", tumours(repeats=1), on_new_patients),
    Case("evidence", "scikit-survival", "elastic_net.with_random_panels", metabric, same_evidence, scales=[1]),
    Case(
        "evidence",
        "scikit-survival, lifelines",
        "elastic_net.with_panels_in_lifelines",
        metabric,
        same_evidence,
        scales=[1],
    ),
]

if __name__ == "__main__":
    main("Method", CASES, job, ["As a command", "In a running Python"])
