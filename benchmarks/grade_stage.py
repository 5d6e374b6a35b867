"""The grade and stage study: what selection before the split is worth, and speed beside SciPy and scikit-learn."""

import time
from collections.abc import Iterator
from functools import partial

import numpy as np
from scipy import stats
from sklearn.feature_selection import RFE, RFECV
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import RepeatedStratifiedKFold, cross_validate
from sklearn.svm import SVC, LinearSVC
from threadpoolctl import threadpool_limits

from common import DATA, ROOT, median_seconds, print_table
from prognosig_contracts.recipe import Recipe, make_recipe, read_recipes
from prognosig_contracts.tables import Floats
from prognosig_training.assembly.cohort import assemble
from prognosig_training.evaluation.nested import evaluate
from prognosig_training.methods import method_for
from prognosig_training.progress import Progress
from prognosig_training.splits import patient_folds
from prognosig_training.stats.selection import Tissues, changes

# The size of each of the paper's panels.
PANELS = {"breast-or-normal": 20, "breast-or-other": 20, "grade-3": 9, "grade-2": 19, "stage-3": 30, "stage-2": 21}


def before_and_inside(recipe: Recipe) -> list[object]:
    method = method_for(recipe)
    cohort = assemble(recipe, method)
    pipeline, labels = method.pipeline(cohort, recipe), cohort.outcome
    honest = evaluate(pipeline, cohort, method, recipe.seed, Progress(), lambda fitted: None).evidence.metrics
    # The paper's way: every patient helps to choose the genes, and only the last fit is cross-validated.
    features = pipeline[:-1].fit_transform(cohort.features)
    x = features.expression[:, pipeline[-1].screen(features.genes, labels.patients)]
    panel = RFE(SVC(kernel="linear"), n_features_to_select=PANELS[recipe.name]).fit_transform(x, labels.kinds)
    folds = RepeatedStratifiedKFold(n_splits=5, n_repeats=3, random_state=0)
    leaky = cross_validate(SVC(kernel="linear"), panel, labels.kinds, cv=folds, scoring=["accuracy", "roc_auc"])
    return [
        recipe.name + ", raised or not" * (recipe.set["select"] == "monotone"),
        f"{np.bincount(labels.kinds).max() / len(x):.1%}",
        f"{leaky['test_accuracy'].mean():.1%}, AUC {leaky['test_roc_auc'].mean():.3f}",
        f"{honest['accuracy'].value:.1%}, AUC {honest['auc']}",
    ]


def among_all_genes(recipe: Recipe) -> Recipe:
    """The paper had five times our genes, and so more that follow stage by chance. This pool is nearer to its size."""
    settings = {key: value for key, value in recipe.set.items() if key not in ("direction", "fold_change")}
    return recipe.model_copy(update={"set": settings | {"select": "monotone"}})


def differential() -> Iterator[list[str]]:
    """113 pairs of 20,000 genes, rounded to one decimal so that every gene has ties."""
    values = (np.random.default_rng(0).normal(8, 1, (226, 20_000)) + 0.2 * (np.arange(226) < 113)[:, None]).round(1)
    tissues = Tissues(values, np.arange(226) % 113, np.arange(226) >= 113, np.zeros(226, dtype=np.intp))
    peers = {True: partial(stats.wilcoxon, correction=True, method="asymptotic"), False: stats.mannwhitneyu}

    def with_scipy(paired: bool, tumours: Floats, normals: Floats) -> tuple[Floats, Floats]:
        q_values = stats.false_discovery_control(peers[paired](tumours, normals).pvalue)
        return tumours.mean(axis=0) - normals.mean(axis=0), q_values

    for paired, name in ((True, "Signed-rank"), (False, "Mann-Whitney")):
        own = tissues if paired else Tissues(values, np.arange(226), tissues.control, tissues.kinds)
        ours, found = median_seconds(partial(changes, own, paired))
        theirs, expected = median_seconds(partial(with_scipy, paired, values[:113], values[113:]))
        np.testing.assert_allclose([found.log2_fold_change, found.q_value], expected, rtol=1e-9, atol=1e-12)
        yield [name, f"{theirs * 1000:.0f} ms", f"{ours * 1000:.0f} ms", f"{theirs / ours:.1f}x"]


def elimination() -> Iterator[list[str]]:
    """Grade 3 in SCAN-B from 5,000 genes, on one thread: the mean over five training folds, and the AUC on the rest."""
    files = {"expression": DATA / "breast/scanb-gse96058/expression.parquet"}
    files["clinical"] = DATA / "breast/scanb-gse96058/clinical.csv"
    recipe = make_recipe({"method": "svm-rfe", "name": "m", "label": "grade", "levels": "1-2,3", **files})
    method = method_for(recipe)
    cohort = assemble(recipe, method)
    pipeline, labels = method.pipeline(cohort, recipe), cohort.outcome
    pipeline.fit(cohort.features, labels)
    runs: dict[str, list[tuple[float, float, int]]] = {}
    for train, test in patient_folds(labels, 5, 0):
        known = pipeline[:-1].fit_transform(cohort.features[train])
        held_out = pipeline[:-1].transform(cohort.features[test])
        start = time.perf_counter()
        learner = pipeline[-1].fit(known, labels[train])
        seconds, score = time.perf_counter() - start, learner.predict(held_out)[:, 1]
        runs.setdefault("Prognosig", []).append(
            (seconds, roc_auc_score(labels.kinds[test], score), len(learner.panel_))
        )
        # The peer is handed the cost that ours had to find, and its fastest solver.
        svm = LinearSVC(C=learner.tuned_["cost"] / len(train), class_weight="balanced", dual=True, tol=1e-2)
        for step in (500, 100):
            start = time.perf_counter()
            peer = RFECV(svm, step=step, min_features_to_select=30, scoring="roc_auc")
            peer.fit(known.expression, labels.kinds[train])
            seconds, score = time.perf_counter() - start, peer.decision_function(held_out.expression)
            run = (seconds, roc_auc_score(labels.kinds[test], score), peer.n_features_)
            runs.setdefault(f"RFECV, {step} genes a step", []).append(run)
    means = {name: np.mean(folds, axis=0) for name, folds in runs.items()}
    for name, (seconds, auc, genes) in means.items():
        assert means["Prognosig"][1] > auc - 0.02, name
        yield [name, f"{auc:.3f}", f"{genes:,.0f}", f"{seconds:.2f} s", f"{seconds / means['Prognosig'][0]:.1f}x"]


if __name__ == "__main__":
    recipes = [one for one in read_recipes(ROOT / "recipes/grade-stage.yaml", DATA) if one.name in PANELS]
    recipes += [among_all_genes(one) for one in recipes if one.label == "stage"]
    print_table(
        ["Panel", "Commonest class", "Selected before the split", "Inside the folds"], map(before_and_inside, recipes)
    )
    print_table(["Differential expression", "SciPy", "Prognosig", "Speed-up"], differential())
    with threadpool_limits(1):
        print_table(["SVM-RFE", "AUC", "Genes", "Time", "Over ours"], elimination())
