"""A training job: files to cohort, pipeline, evidence, bundle, registered version."""

from collections.abc import Iterator, Sequence

from sklearn.pipeline import Pipeline

from prognosig_contracts.recipe import Recipe
from prognosig_registry.bundle import Bundle
from prognosig_registry.store.catalog import read_catalog
from prognosig_registry.store.location import Store
from prognosig_registry.store.publish import publish
from prognosig_training.assembly.cohort import assemble
from prognosig_training.assembly.gene_list import GeneList, listed_genes
from prognosig_training.cohort import Cohort
from prognosig_training.draft import Draft
from prognosig_training.evaluation.nested import evaluate
from prognosig_training.export.bundle import export, now, signature_of
from prognosig_training.export.gene_table import gene_table
from prognosig_training.figures.evidence import evidence_figure
from prognosig_training.methods import method_for
from prognosig_training.progress import Progress


def train_all(recipes: Sequence[Recipe], store: Store, progress: Progress) -> Iterator[Bundle]:
    """Nothing of a model is written to the store until it is complete and checked."""
    # A wrong setting or an unreachable store should fail now, not after a fit.
    for recipe in recipes:
        method_for(recipe)
    with store.errors(), store.lock():
        read_catalog(store)
    for recipe in recipes:
        bundle, artifacts = fit(recipe, progress, listed_genes(recipe, store))
        yield publish(store, bundle, artifacts)


def fit(recipe: Recipe, progress: Progress, listed: GeneList | None = None) -> tuple[Bundle, dict[str, bytes]]:
    """The model, and the files to log beside it."""
    started, method = now(), method_for(recipe)
    cohort = assemble(recipe, method, listed.genes if listed else None)
    if listed:
        listed.check_independent(cohort.data)
    _describe(cohort, recipe.name, progress)

    def check(fitted: Pipeline) -> None:
        signature = signature_of(fitted)
        signature.learner.check([*cohort.names(signature.genes), *cohort.terms])

    evaluation = evaluate(method.pipeline(cohort, recipe), cohort, method, recipe.seed, progress, check)
    bundle = export(evaluation, cohort, recipe, method, started)
    table = gene_table(signature_of(evaluation.fitted), cohort)
    draft = method.complete(Draft(bundle, {"genes.csv": table}), evaluation, cohort, recipe)
    return draft.bundle, {**draft.files, **evidence_figure(evaluation, cohort, recipe.name)}


def _describe(cohort: Cohort, name: str, progress: Progress) -> None:
    data, transform = cohort.data, cohort.transform
    progress.say(f"{name}: {len(cohort.features):,} of {data.samples_read:,} samples, {data.candidate_genes:,} genes")
    progress.say(f"  Units: {transform.units}. Transform: {transform.name} (`--set transform=` changes it).")
    for reason, count in data.dropped.items():
        progress.say(f"  Left out {count:,}: {reason}.")
    for remark in data.remarks:
        progress.say(f"  {remark}")
