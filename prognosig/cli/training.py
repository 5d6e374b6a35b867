"""`prognosig train` and `prognosig adapt`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from prognosig.cli import options as shared
from prognosig.cli.analyze import Output, as_json, describe_result
from prognosig.cli.options import Clinical, GenesIn, Json, ModelName, Probes

_NOT_TRAINING = ("recipe", "folder", "output", "scheduler", "json")


def train(
    method: Annotated[
        str | None,
        Argument(
            metavar="METHOD",
            help="auto, cox, coxnet, formula, multiomic-cox, scprognosis, svm-rfe, celltype, subtypes or secretome.",
        ),
    ] = None,
    name: Annotated[str | None, Option(help="The name to register the model under.")] = None,
    expression: shared.Expression = None,
    clinical: Clinical = None,
    time: shared.Time = None,
    event: shared.Event = None,
    time_unit: shared.TimeUnit = None,
    event_values: shared.EventValues = None,
    competing: shared.Competing = None,
    label: shared.Label = None,
    levels: shared.Levels = None,
    endpoint: shared.Endpoint = None,
    covariates: Annotated[str | None, Option(metavar="COL,COL", help="Unpenalised; also log(COL), log1p(COL).")] = None,
    group: shared.Group = None,
    genes: Annotated[
        str | None, Option(metavar="FILE", help="A gene list, expression file, built-in panel or model.")
    ] = None,
    genes_where: Annotated[str | None, Option(metavar="COL=VALUE", help="Only these rows of a gene table.")] = None,
    reaches: Annotated[
        str | None, Option(metavar="MODEL", help="Only genes that this secretome model puts in blood or urine.")
    ] = None,
    where: shared.Where = None,
    genes_in: GenesIn = None,
    probes: Probes = None,
    set: Annotated[
        list[str] | None, Option(metavar="KEY=VALUE", help="A setting of the method, such as max_genes=30.")
    ] = None,
    seed: Annotated[int | None, Option(help="Decides the folds; 0 by default.")] = None,
    recipe: Annotated[
        Path | None, Option(metavar="FILE", help="The options in YAML, for models or a whole study.")
    ] = None,
    folder: Annotated[Path | None, Option(help="Where the recipe's paths start.")] = None,
    output: Output = None,
    scheduler: Annotated[
        str | None, Option(metavar="ADDRESS", help="A Dask scheduler, to run the folds on its workers.")
    ] = None,
    json: Json = False,
) -> None:
    """Fit a signature, measure it by nested cross-validation, and register it."""
    options = {key: value for key, value in locals().items() if value is not None and key not in _NOT_TRAINING}
    from prognosig import study
    from prognosig.cli.terminal import TerminalProgress, say, show
    from prognosig_contracts.errors import InputError
    from prognosig_contracts.recipe import make_recipe, split_settings
    from prognosig_contracts.steps import read_steps
    from prognosig_training.parallel import scheduled_on

    if set:
        options["set"] = split_settings(set)
    if (folder or output) and not recipe:
        raise InputError("--folder and --output are for the steps of a recipe. Give --recipe too, or leave them out.")
    if recipe:
        planned = study.plan(read_steps(recipe, folder), options)
    else:
        planned = [study.Planned(name or "", "train", make_recipe(options))]
    printed = []
    with scheduled_on(scheduler):
        for step, result in study.run(planned, TerminalProgress(), output):
            if json:
                printed.append(_as_json(step.verb, result))
            else:
                show(_in_words(step.verb, result, output) + "\n" * (len(planned) > 1))
            if step.verb == "train":
                model = f"{result.card.name}@{result.card.version}"
                say(f"To save its report: prognosig models report {model} -o report.html")
    if json:
        print(printed[0] if len(printed) == 1 else f"[{', '.join(printed)}]")


def _as_json(verb: str, result: Any) -> str:
    if verb == "analyze":
        return as_json(result.as_json())
    return (result if verb == "validate" else result.card).model_dump_json(indent=2)


def _in_words(verb: str, result: Any, output: Path | None) -> str:
    from prognosig.cli.wording import describe_card, describe_validation

    if verb == "analyze":
        return describe_result(result, output)
    return describe_validation(result) if verb == "validate" else describe_card(result.card)


def adapt(
    model: ModelName,
    reference: Annotated[
        list[Path], Option(metavar="FILE", help="About 30 unlabelled samples of the new platform; a file a layer.")
    ],
    name: Annotated[str, Option(help="The name to register the adapted model under.")],
    clinical: Clinical = None,
    match: Annotated[
        str | None, Option(metavar="COL", help="Reweight the reference to the training mix of this.")
    ] = None,
    same_case_mix: Annotated[
        bool, Option("--same-case-mix", help="The reference has the training mix already.")
    ] = False,
    genes_in: GenesIn = None,
    probes: Probes = None,
    json: Json = False,
) -> None:
    """Map a model to another platform, so that it scores single samples from it."""
    options = {key: value for key, value in locals().items() if key != "json"}
    from prognosig import api
    from prognosig.cli.wording import show_card

    show_card(api.adapt(**options).card, json=json)
