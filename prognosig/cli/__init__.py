"""The command line. Each command imports what it needs when it runs, so that `--help` answers at once."""

import atexit
import gc
import signal
import sys
from contextlib import AbstractContextManager, nullcontext

import typer

from prognosig.cli import analyze, data, models, scoring, servers, training, validation

app = typer.Typer(
    help="Cancer gene-expression signatures: train without leakage, register in MLflow, score one patient. "
    "For research only.",
    no_args_is_help=True,
    add_completion=False,
    # Typer's tracebacks show local variables, which may be patients' values.
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (
    training.train,
    scoring.predict,
    validation.validate,
    training.adapt,
    servers.serve,
    servers.ui,
    servers.demo,
):
    app.command()(command)
app.add_typer(analyze.app, name="analyze")
app.add_typer(models.app, name="models")
app.add_typer(data.app, name="data")


def _writer_for(arguments: list[str]) -> AbstractContextManager[None]:
    if len(arguments) < 2 or arguments[0] not in ("train", "analyze") or "--help" in arguments:
        return nullcontext()
    from prognosig_registry.store.writer import second_process

    return second_process()


def main() -> None:
    # A scheduler's SIGTERM then unwinds as Ctrl-C does, and a half-made registration is undone.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    # Importing the libraries makes a million lasting objects, which the collector would walk again and again.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    try:
        with _writer_for(sys.argv[1:]):
            app(prog_name="prognosig")
    except Exception as error:
        from prognosig.cli.terminal import say
        from prognosig_contracts.errors import PrognosigError

        if not isinstance(error, PrognosigError | OSError):
            raise
        say(f"Error: {error}")
        sys.exit(2)
