"""`prognosig predict`."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from prognosig.cli.options import SOME_REFUSED, Clinical, GenesIn, Json, ModelName, Probes


def predict(
    model: ModelName,
    files: Annotated[list[Path], Argument(metavar="FILE...", help="Expression: more samples, or more layers.")],
    clinical: Clinical = None,
    output: Annotated[
        Path | None,
        Option("--output", "-o", metavar="FILE", help=".csv, .tsv, .json, .parquet, or .h5ad to annotate a copy."),
    ] = None,
    genes_in: GenesIn = None,
    probes: Probes = None,
    explain: Annotated[bool, Option("--explain", help="Add the genes that drove each answer.")] = False,
    json: Json = False,
) -> None:
    """Score samples. Prints CSV; exits with 3 if some samples were refused."""
    from prognosig import api
    from prognosig.cli.terminal import printable, say
    from prognosig_registry.scoring.output import check_destination, render, write_predictions

    if output:
        check_destination(output, files, [clinical, probes])
    loaded = api.load(model)
    response = loaded.respond(list(files), clinical=clinical, genes_in=genes_in, probes=probes, explain=explain)
    head = loaded.bundle.scoring.head
    if output:
        write_predictions(output, response, head, files[0])
    if json or not output:
        content = render(response, head, ".json" if json else ".csv")
        sys.stdout.buffer.write(printable(content.decode()).encode() if sys.stdout.isatty() else content)
        sys.stdout.flush()

    card, predictions = loaded.card, response["predictions"]
    refused = [one for one in predictions if one["status"] == "refused"]
    say(f"{card.name}@{card.version} scored {len(predictions) - len(refused):,} of {len(predictions):,} samples.")
    if not card.beats_chance:
        from prognosig_contracts.verdict import verdict

        say(verdict(card)[0])
    if refused:
        say(f"{len(refused):,} were refused. The first: {refused[0]['notes'][0]['message']}")
        raise Exit(SOME_REFUSED)
