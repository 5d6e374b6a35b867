"""The Python API. Its verbs and options are those of the command line."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from prognosig_contracts.card import ModelCard, ModelSummary
from prognosig_contracts.errors import PrognosigError as PrognosigError
from prognosig_contracts.evidence import Evidence
from prognosig_contracts.files import Source
from prognosig_contracts.files.orientation import Orientation
from prognosig_contracts.predictions import PredictResponse
from prognosig_contracts.promotions import Promotion
from prognosig_contracts.recipe import Recipe, TimeUnit, make_recipe
from prognosig_registry.bundle import Bundle
from prognosig_registry.scoring.annotated import annotated
from prognosig_registry.scoring.batches import from_sources
from prognosig_registry.scoring.scored import Scored
from prognosig_registry.scoring.scorer import Scorer
from prognosig_registry.scoring.tabular import as_frame
from prognosig_registry.store import promotion, reports
from prognosig_registry.store.cache import load_bundle
from prognosig_registry.store.catalog import read_catalog
from prognosig_registry.store.location import Store
from prognosig_training.parallel import scheduled_on
from prognosig_training.progress import Progress

if TYPE_CHECKING:
    from anndata import AnnData
    from pandas import DataFrame

type GenesIn = Orientation | None
type Names = str | Sequence[str] | None


class Model:
    """A registered version, ready to score."""

    def __init__(self, bundle: Bundle) -> None:
        self.bundle = bundle
        self.card: ModelCard = bundle.card
        self.scorer = Scorer(bundle)

    def __repr__(self) -> str:
        card = self.card
        return f"<Model {card.name}@{card.version}: {card.endpoint}, {len(card.genes)} genes, {card.evidence.headline}>"

    def predict(
        self,
        data: Source | list[Source],
        clinical: Source | None = None,
        *,
        genes_in: GenesIn = None,
        probes: Source | None = None,
        explain: bool = False,
    ) -> "DataFrame":  # noqa: UP037 (unquoted, inspect.signature would need pandas imported)
        """One row a sample. A refused sample has status `refused`, no answer, and the reason in `notes`."""
        return as_frame(self.scorer, self.parts(data, clinical, genes_in, probes, explain))

    def annotate(self, cells: "AnnData", clinical: Source | None = None) -> "AnnData":  # noqa: UP037
        """A copy of `cells` with the answers in `obs`, as `predict -o FILE.h5ad` writes it."""
        return annotated(cells, self.scorer, self.parts(cells, clinical, None, None, False))

    def respond(
        self,
        data: Source | list[Source],
        clinical: Source | None = None,
        *,
        genes_in: GenesIn = None,
        probes: Source | None = None,
        explain: bool = False,
    ) -> PredictResponse:
        """The same answers as `predict`, as the dictionary that the HTTP service returns."""
        return self.scorer.response(self.parts(data, clinical, genes_in, probes, explain))

    def parts(
        self,
        data: Source | Sequence[Source],
        clinical: Source | None,
        genes_in: GenesIn,
        probes: Source | None,
        explain: bool,
    ) -> Iterator[Scored]:
        """For the command line, which writes each chunk's answers before it reads the next."""
        scorer, sources = self.scorer, list(data) if isinstance(data, list | tuple) else [data]
        options: dict[str, Any] = {"clinical": clinical, "genes_in": genes_in, "probes": probes}
        batch = from_sources(sources, genes=scorer.genes, annotations=scorer.annotations, **options)
        return scorer.score(batch, explain=explain)


def load(model: str) -> Model:
    """`name` (its champion), `name@3`, `name@latest` or `name@ALIAS`."""
    return Model(load_bundle(Store.from_environment(), model))


def train(
    method: str,
    *,
    name: str,
    expression: Source | list[Source],
    clinical: Source | None = None,
    time: str | None = None,
    event: str | None = None,
    time_unit: TimeUnit | None = None,
    event_values: Names = None,
    competing: str | None = None,
    label: str | None = None,
    levels: Names = None,
    endpoint: str | None = None,
    covariates: Names = None,
    group: str | None = None,
    genes: Source | Sequence[str] | None = None,
    genes_where: str | None = None,
    reaches: str | None = None,
    where: Names | Mapping[str, object] = None,
    genes_in: GenesIn = None,
    probes: Source | None = None,
    set: Mapping[str, Any] | None = None,
    seed: int = 0,
    scheduler: str | None = None,
) -> Model:
    """Fits a signature, measures it by nested cross-validation and registers it. Bad input raises PrognosigError."""
    recipe = make_recipe({key: value for key, value in locals().items() if key != "scheduler"})
    with scheduled_on(scheduler):
        [bundle] = run_recipes([recipe], Progress())
    return Model(bundle)


def train_recipe(path: str | Path, *, folder: str | Path | None = None, scheduler: str | None = None) -> list[Model]:
    """Runs a recipe file, whose paths start from `folder` if it is given, and returns the models that it made."""
    from prognosig.study import run_file

    return [made for _, made in run_file(path, folder, None, scheduler) if isinstance(made, Model)]


def run_study(
    path: str | Path,
    *,
    folder: str | Path | None = None,
    output: str | Path | None = None,
    scheduler: str | None = None,
) -> dict[str, Any]:
    """Runs a recipe file. Under each step's name: a `Model`, an analysis's `Result` or a validation's `Evidence`."""
    from prognosig.study import run_file

    return dict(run_file(path, folder, output, scheduler))


def run_recipes(recipes: Sequence[Recipe], progress: Progress) -> Iterator[Bundle]:
    from prognosig_training.job import train_all

    return train_all(recipes, Store.from_environment(), progress)


def adapt(
    model: str | Model,
    *,
    reference: Source | list[Source],
    name: str,
    clinical: Source | None = None,
    match: str | None = None,
    same_case_mix: bool = False,
    genes_in: GenesIn = None,
    probes: Source | None = None,
) -> Model:
    """Registers a copy of `model` that scores single samples from the platform of `reference`."""
    from prognosig_registry.store.publish import publish
    from prognosig_training import adapt as adaptation

    store = Store.from_environment()
    parent = model.bundle if isinstance(model, Model) else load_bundle(store, model)
    samples = adaptation.Reference(reference, clinical, match, same_case_mix, genes_in, probes)
    return Model(publish(store, adaptation.adapt(parent, samples, name), {}))


def validate(
    model: str | Model,
    *,
    expression: Source | list[Source],
    clinical: Source | None = None,
    time: str | None = None,
    event: str | None = None,
    time_unit: TimeUnit | None = None,
    event_values: Names = None,
    competing: str | None = None,
    label: str | None = None,
    levels: Names = None,
    endpoint: str | None = None,
    group: str | None = None,
    where: Names | Mapping[str, object] = None,
    compare_with: Names = None,
    subgroups: Names = None,
    cohort: str | None = None,
    genes_in: GenesIn = None,
    probes: Source | None = None,
) -> Evidence:
    """Scores an external cohort with the frozen model, and attaches the result to its version."""
    options = locals() | {"model": _reference(model)}
    from prognosig_training.validation.job import run_validation

    return run_validation(options, Store.from_environment())


def models() -> list[ModelSummary]:
    """The registered names, with their versions and aliases."""
    return read_catalog(Store.from_environment()).summary().models


def promote(model: str | Model, *, force: bool = False, reason: str | None = None) -> ModelCard:
    """Makes a version the champion. One that is no better than chance, or clearly worse, takes `force` and `reason`."""
    return _card_after(promotion.promote(Store.from_environment(), _reference(model), force=force, reason=reason))


def rollback(name: str, *, reason: str | None = None) -> ModelCard:
    """Undoes the last promotion, and gives the card of the champion that is back."""
    return _card_after(promotion.rollback(Store.from_environment(), name, reason=reason))


def history(name: str) -> list[Promotion]:
    """Every promotion and rollback, oldest first, with the evidence that was compared."""
    return promotion.history(Store.from_environment(), name)


def save_report(model: str | Model, path: str | Path, *, validation: str | None = None) -> Path:
    """Saves a version's report as one HTML file; with `validation`, that of this cohort, or of the `latest`."""
    file = Path(path).expanduser()
    reports.save_report(Store.from_environment(), _reference(model), file, validation)
    return file


def export_model(
    model: str | Model, path: str | Path | None = None, *, with_fingerprints: bool = False, with_samples: bool = False
) -> Path:
    """Saves a version as one file. `path` is that file or its folder; by default, the working directory."""
    from prognosig_registry.store import transfer

    store, file = Store.from_environment(), Path(path).expanduser() if path else None
    options = {"with_fingerprints": with_fingerprints, "with_samples": with_samples}
    return transfer.export_model(store, _reference(model), file, **options)


def import_model(path: str | Path, *, name: str | None = None) -> Model:
    """Checks an exported model, and registers it as the next version of its name, or of `name`."""
    from prognosig_registry.store import transfer

    return Model(transfer.import_model(Store.from_environment(), Path(path).expanduser(), name))


def _reference(model: str | Model) -> str:
    return f"{model.card.name}@{model.card.version}" if isinstance(model, Model) else model


def _card_after(record: Promotion) -> ModelCard:
    return load_bundle(Store.from_environment(), f"{record.name}@{record.version}").card


def tracking_uri() -> str:
    """The store's address, for `mlflow.set_tracking_uri`."""
    return Store.from_environment().uri_for_mlflow()
