"""`prognosig validate`."""

from typing import Annotated

from typer import Exit, Option

from prognosig.cli import options as shared


def validate(
    model: shared.ModelName,
    expression: shared.Expression = None,
    clinical: shared.Clinical = None,
    time: shared.Time = None,
    event: shared.Event = None,
    time_unit: shared.TimeUnit = None,
    event_values: shared.EventValues = None,
    competing: shared.Competing = None,
    label: shared.Label = None,
    levels: shared.Levels = None,
    endpoint: shared.Endpoint = None,
    group: shared.Group = None,
    where: shared.Where = None,
    compare_with: Annotated[
        str | None, Option(metavar="COL,COL", help="Clinical columns to adjust the hazard ratio for.")
    ] = None,
    subgroups: Annotated[str | None, Option(metavar="COL,COL", help="Measure each of their levels too.")] = None,
    cohort: Annotated[str | None, Option(metavar="NAME", help="What to call it; by default, after its file.")] = None,
    genes_in: shared.GenesIn = None,
    probes: shared.Probes = None,
    json: shared.Json = False,
) -> None:
    """Score an external cohort with the frozen model, and attach the result to its version."""
    options = {key: value for key, value in locals().items() if key != "json"}
    from prognosig import api
    from prognosig.cli.terminal import say, show
    from prognosig.cli.wording import describe_validation

    evidence = api.validate(**options)
    show(evidence.model_dump_json(indent=2) if json else describe_validation(evidence))
    if json:
        for caveat in evidence.caveats:
            say(caveat)
    say(f"To save the report: prognosig models report {model} --validation latest -o validation.html")
    if evidence.refused:
        raise Exit(shared.SOME_REFUSED)
