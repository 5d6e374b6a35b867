"""Fetching the report that a version's run, or one of its validations, logged."""

from pathlib import Path

from prognosig_contracts.errors import InputError, suggest
from prognosig_registry.scoring.output import write_whole
from prognosig_registry.store.cache import fetch, run_file
from prognosig_registry.store.catalog import read_catalog
from prognosig_registry.store.location import Store

REPORT = "report.html"


def save_report(store: Store, reference: str, path: Path, validation: str | None = None) -> None:
    if path.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"A report is a web page, and {path} is not named as one. End its name with .html.")
    write_whole(path, read_report(store, reference, validation))


def read_report(store: Store, reference: str, validation: str | None = None) -> bytes:
    """`validation` is a cohort's name, or `latest`."""
    version = read_catalog(store).resolve(reference)
    model, run_id = f"{version.name}@{version.number}", None
    if validation is not None:
        validations = fetch(store, version).card.validations
        if not validations:
            raise InputError(f"{model} has no validation. Run `prognosig validate` first.")
        runs = {"latest": validations[-1].run_id} | {one.cohort: one.run_id for one in validations}
        if not (run_id := runs.get(validation)):
            raise InputError(f"{model} has no validation called '{validation}'. {suggest(validation, runs)}")
    if (report := run_file(store, version, REPORT, run_id)) is None:
        raise InputError(
            f"{model} has no report: it was adapted, or made by an earlier release. "
            "Train it again, or run `prognosig validate` and ask for that report with `--validation latest`."
        )
    return report
