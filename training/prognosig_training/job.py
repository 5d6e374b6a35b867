"""A training job: files to cohort, pipeline, evidence, bundle, registered version."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

from sklearn.pipeline import Pipeline

from prognosig_contracts.alignment import dense
from prognosig_contracts.card import ModelCard
from prognosig_contracts.errors import InputError
from prognosig_contracts.files import read_gene_sets
from prognosig_contracts.recipe import Recipe
from prognosig_contracts.spreadsheet import to_delimited
from prognosig_contracts.tables import Floats, Ints
from prognosig_registry.bundle import Bundle
from prognosig_registry.store.catalog import read_catalog
from prognosig_registry.store.location import Store
from prognosig_registry.store.publish import publish
from prognosig_registry.store.runs import evidence_metrics, log_run
from prognosig_training.assembly.cohort import assemble
from prognosig_training.assembly.gene_list import GeneList, listed_genes
from prognosig_training.cohort import Cohort
from prognosig_training.draft import Draft
from prognosig_training.evaluation.nested import Evaluation, evaluate
from prognosig_training.evaluation.rivals import with_roc
from prognosig_training.evaluation.set_aside import set_aside, with_test
from prognosig_training.evaluation.sites import with_sites
from prognosig_training.evaluation.yardsticks import Yardsticks
from prognosig_training.export.bundle import export, now, signature_of
from prognosig_training.export.gene_table import gene_table
from prognosig_training.methods import method_for
from prognosig_training.progress import Progress
from prognosig_training.validation.fingerprints import FILE, Fingerprints
from prognosig_training.validation.overlap import check_genes_are_from_others, chosen_with

MAX_SIGNATURES = 200


def train_all(recipes: Sequence[Recipe], store: Store, progress: Progress) -> Iterator[Bundle]:
    """Nothing of a model is written to the store until it is complete and checked."""
    # A wrong setting or an unreachable store should fail now, not after a fit.
    for recipe in recipes:
        method_for(recipe)
    with store.errors(), store.lock():
        read_catalog(store)
    for recipe in recipes:
        listed, cells = listed_genes(recipe, store), method_for(recipe).cells
        genes_from = chosen_with(listed.model, store, cells=cells) if listed and listed.model else None
        bundle, artifacts = fit(recipe, progress, listed, genes_from, report=True)
        registered = publish(store, bundle, artifacts)
        _log_other_learners(store, registered.card)
        yield registered


def _log_other_learners(store: Store, card: ModelCard) -> None:
    """A run each, beside the model's own, so that MLflow can compare them."""
    for learner, estimates in card.evidence.learners.items():
        log_run(
            store,
            f"{card.name} ({learner})",
            metrics=evidence_metrics(card.evidence.model_copy(update={"metrics": estimates})),
            parameters={"method": card.method, "seed": card.seed, "scheme": card.evidence.scheme, "learner": learner},
            tags={"compared_with": f"{card.name}@{card.version}"},
            files={},
        )


def fit(
    recipe: Recipe,
    progress: Progress,
    listed: GeneList | None = None,
    genes_from: Fingerprints | None = None,
    *,
    report: bool = False,
) -> tuple[Bundle, dict[str, bytes]]:
    """The model, and the files to log beside it. Those that need drawing come only with `report`.

    `genes_from` has the training samples of the model that the listed genes came from.
    """
    if recipe.method == "cox" and listed and listed.model and listed.model.method == "celltype":
        # Markers of cell types are candidates for a risk score, not yet a panel.
        recipe = recipe.model_copy(update={"set": {"screen": True, **recipe.set}})
    started, method = now(), method_for(recipe)
    signatures = _known_signatures(method.signatures)
    cohort = method.own_cohort(recipe) or assemble(recipe, method, listed.genes if listed else None)
    if listed:
        listed.check_independent(cohort.data)
        if listed.model and genes_from:
            check_genes_are_from_others(cohort, listed.model, genes_from)
    cohort, test = set_aside(cohort, method, recipe.seed)
    _describe(cohort, recipe.name, progress)
    cohort = method.with_outcome(cohort, recipe, progress)

    check = partial(_check, cohort.raw.features, cohort.terms)
    pipeline = method.pipeline(cohort, recipe)
    evaluation = evaluate(pipeline, cohort, method, recipe.seed, progress, check)
    evidence = with_sites(evaluation.evidence, pipeline, cohort, method, progress)
    against = Yardsticks(evaluation, cohort, method, progress)
    random = [] if method.random_panels == 0 else [against.random(recipe.seed)]
    yardsticks = [against.clinical(), *random, *against.signatures(signatures)]
    evaluation = replace(evaluation, evidence=evidence.model_copy(update={"yardsticks": yardsticks}))
    bundle = export(evaluation, cohort, recipe, method, started)
    trained_on = Fingerprints.of_training(*method.samples_used(pipeline, cohort, recipe), bundle.scoring.profile)
    trained_on.genes_from = genes_from
    if test:
        trained_on.set_aside = Fingerprints.of_training(test.raw, test.patient_ids, bundle.scoring.profile)
    table = gene_table(signature_of(evaluation.fitted), cohort)
    draft = method.complete(
        Draft(
            bundle,
            {
                "genes.csv": table,
                "selection.csv": _selection(evaluation, cohort),
                FILE: trained_on.model_dump_json().encode(),
            },
            progress=progress,
        ),
        evaluation,
        cohort,
        recipe,
    )
    draft = with_test(with_roc(draft, evaluation, cohort, method, signatures), evaluation, test)
    return draft.bundle, {**draft.files, **(_report(draft, evaluation, cohort) if report else {})}


def _check(genes: Sequence[str], terms: Sequence[str], fitted: Pipeline) -> None:
    signature = signature_of(fitted)
    signature.learner.check([*(genes[gene] for gene in signature.genes), *terms])


def _report(draft: Draft, evaluation: Evaluation, cohort: Cohort) -> dict[str, bytes]:
    from prognosig_training.report.page import report_files
    from prognosig_training.report.subject import Subject

    def expression(rows: Ints, genes: Ints) -> Floats:
        return dense(cohort.transformed[:, signature_of(evaluation.fitted).genes[genes]][rows])

    return report_files(Subject(draft.bundle, evaluation.trial, expression, draft.files["genes.csv"], draft.findings))


def _known_signatures(path: str | None) -> dict[str, list[str]]:
    sets = read_gene_sets(path) if path else {}
    if len(sets) > MAX_SIGNATURES:
        raise InputError(f"{path} has {len(sets):,} gene sets, and {MAX_SIGNATURES} at most are refitted. Keep fewer.")
    return sets


def _selection(evaluation: Evaluation, cohort: Cohort) -> bytes:
    shares = sorted(evaluation.selection.items(), key=lambda item: (-item[1], item[0]))
    rows = [(cohort.raw.features[gene], share) for gene, share in shares]
    final = evaluation.evidence.selection
    return to_delimited(["gene", "share_of_folds", "in_model"], [(*row, row[0] in final) for row in rows]).encode()


def _describe(cohort: Cohort, name: str, progress: Progress) -> None:
    data, transform = cohort.data, cohort.transform
    used = f"{name}: {len(cohort.features):,} of {data.samples_read:,}"
    if transform.units == "protein":
        progress.say(f"{used} proteins, {data.candidate_genes} features")
    else:
        progress.say(f"{used} samples, {data.candidate_genes:,} genes")
        for of, one in [(f" of the {one.name}", one.transform) for one in transform.layers] or [("", transform)]:
            progress.say(f"  Units{of}: {one.units}. Transform: {one.name} (`--set transform=` changes it).")
    for reason, count in data.dropped.items():
        progress.say(f"  Left out {count:,}: {reason}.")
    for remark in data.remarks:
        progress.say(f"  {remark}")
