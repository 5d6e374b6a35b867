"""`prognosig models`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option, Typer

from prognosig.cli.options import Json, ModelName

if TYPE_CHECKING:
    from prognosig_contracts.promotions import Promotion

BareName = Annotated[str, Argument(metavar="NAME", help="A registered name.")]
app = Typer(
    help="List, show, report on, promote, roll back, export and import registered models.", no_args_is_help=True
)


@app.command("list")
def list_models(json: Json = False) -> None:
    """Every version, with its aliases and accuracy."""
    from prognosig.cli.terminal import aligned, say, show
    from prognosig_contracts.errors import PrognosigError
    from prognosig_registry.store.cache import fetch
    from prognosig_registry.store.catalog import read_catalog
    from prognosig_registry.store.location import Store

    store = Store.from_environment()
    catalog = read_catalog(store)
    if json:
        print(catalog.summary().model_dump_json(indent=2))
        return
    rows = []
    for version in catalog.versions:
        try:
            card = fetch(store, version).card
            evidence = card.validations[-1].evidence if card.adaptation and card.validations else card.evidence
            flag = "" if evidence.beats_chance or not evidence.metrics else "; does not beat chance"
            details = [card.method, card.endpoint, len(card.genes), evidence.headline + flag]
        except PrognosigError as error:
            details = ["", "", "", str(error)]
        rows.append([f"{version.name}@{version.number}", ", ".join(version.aliases), *details])
    if rows:
        show(aligned([["MODEL", "ALIASES", "METHOD", "PREDICTS", "GENES", "OUT OF SAMPLE"], *rows]))
    else:
        say(f"No model is registered in {store}. Run `prognosig train`, or `prognosig demo`.")


@app.command()
def show(model: ModelName, json: Json = False) -> None:
    """A model's card."""
    from prognosig.cli.wording import show_card
    from prognosig_registry.store.cache import load_bundle
    from prognosig_registry.store.location import Store

    show_card(load_bundle(Store.from_environment(), model).card, json=json)


@app.command()
def report(
    model: ModelName,
    output: Annotated[Path, Option("--output", "-o", metavar="FILE", help="Where to save it, such as report.html.")],
    validation: Annotated[
        str | None, Option(metavar="COHORT", help="The report of this validation instead, or of the `latest`.")
    ] = None,
) -> None:
    """Save a version's report, as one HTML file."""
    from prognosig.cli.terminal import say
    from prognosig_registry.store.location import Store
    from prognosig_registry.store.reports import save_report

    save_report(Store.from_environment(), model, output, validation)
    say(f"Saved {output}. Open it in a browser.")


@app.command()
def promote(
    model: Annotated[str, Argument(metavar="MODEL", help="name (its challenger), name@3 or name@ALIAS.")],
    force: Annotated[
        bool, Option("--force", help="Even if no better than chance, or worse than the champion.")
    ] = False,
    reason: Annotated[str | None, Option(help="Recorded with the version; required with --force.")] = None,
    json: Json = False,
) -> None:
    """Compare a version with the champion, and make it the champion."""
    from prognosig_registry.store import promotion
    from prognosig_registry.store.location import Store

    _announce(promotion.promote(Store.from_environment(), model, force=force, reason=reason), json=json)


@app.command()
def rollback(
    name: BareName, reason: Annotated[str | None, Option(help="Recorded with the version.")] = None, json: Json = False
) -> None:
    """Undo the last promotion."""
    from prognosig_registry.store import promotion
    from prognosig_registry.store.location import Store

    _announce(promotion.rollback(Store.from_environment(), name, reason=reason), json=json)


def _announce(record: Promotion, *, json: bool) -> None:
    from prognosig.cli.terminal import say
    from prognosig.cli.wording import describe_promotion

    say(describe_promotion(record))
    show(f"{record.name}@{record.version}", json)


@app.command()
def history(name: BareName, json: Json = False) -> None:
    """Every promotion and rollback: who, when, why, and on what evidence."""
    from prognosig import api
    from prognosig.cli.terminal import show
    from prognosig.cli.wording import describe_promotion

    records = api.history(name)
    if json:
        print(f"[{', '.join(record.model_dump_json(indent=2) for record in records)}]")
    else:
        show("\n".join(map(describe_promotion, records)) or f"No version of {name} has been promoted.")


@app.command()
def export(
    model: ModelName,
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="FILE", help="A file or folder. Default: NAME-VERSION.prognosig.")
    ] = None,
    with_fingerprints: Annotated[
        bool, Option("--with-fingerprints", help="Add the record by which `validate` knows the training patients.")
    ] = False,
    with_samples: Annotated[
        bool, Option("--with-samples", help="Allow a learner that holds training samples' expression.")
    ] = False,
) -> None:
    """Save a version as one file, with its validations and reports."""
    from prognosig_registry.store.location import Store
    from prognosig_registry.store.transfer import export_model

    store = Store.from_environment()
    print(export_model(store, model, output, with_fingerprints=with_fingerprints, with_samples=with_samples))


@app.command("import")
def import_file(
    file: Annotated[Path, Argument(metavar="FILE", help="What `models export` wrote.")],
    name: Annotated[str | None, Option(help="Register it under this name instead of its own.")] = None,
    json: Json = False,
) -> None:
    """Check an exported model, and register it as a new version."""
    from prognosig.cli.wording import show_card
    from prognosig_registry.store.location import Store
    from prognosig_registry.store.transfer import import_model

    show_card(import_model(Store.from_environment(), file, name).card, json=json)


@app.command()
def uri() -> None:
    """The store's address, for MLFLOW_TRACKING_URI."""
    from prognosig_registry.store.location import Store

    print(Store.from_environment().uri_for_mlflow())
