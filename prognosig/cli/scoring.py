"""`prognosig predict`."""

import sys
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from prognosig.cli.options import SOME_REFUSED, Clinical, GenesIn, Json, ModelName, Probes

if TYPE_CHECKING:
    from prognosig_registry.scoring.scored import Scored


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
    from prognosig_registry.scoring.output import check_destination, rendered, write_predictions

    if output:
        check_destination(output, files, [clinical, probes])
    loaded, tally = api.load(model), _Tally()
    parts: Iterable[Scored] = map(tally.add, loaded.parts(files, clinical, genes_in, probes, explain))
    if output:
        write_predictions(output, loaded.scorer, parts := list(parts) if json else parts, files[0])
    if json or not output:
        for content in rendered(loaded.scorer, parts, ".json" if json else ".csv"):
            sys.stdout.buffer.write(printable(content.decode()).encode() if sys.stdout.isatty() else content)
        sys.stdout.flush()

    card = loaded.card
    say(f"{card.name}@{card.version} scored {tally.samples - tally.refused:,} of {tally.samples:,} samples.")
    if not card.beats_chance:
        from prognosig_contracts.verdict import verdict

        say(verdict(card)[0])
    if tally.refused:
        say(f"{tally.refused:,} were refused. The first: {tally.first_cause}")
        raise Exit(SOME_REFUSED)


class _Tally:
    samples = refused = 0
    first_cause = ""

    def add(self, part: Scored) -> Scored:
        refusals = part.ledger.refusals
        if refusals and not self.refused:
            self.first_cause = refusals[min(refusals)]["message"]
        self.samples += len(part.ids)
        self.refused += len(refusals)
        return part
