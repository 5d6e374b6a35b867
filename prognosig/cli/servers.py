"""`prognosig serve`, `prognosig ui` and `prognosig demo`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from prognosig.cli.options import Port


def serve(
    host: Annotated[str, Option(help="Any address beyond loopback needs PROGNOSIG_API_KEYS.")] = "127.0.0.1",
    port: Port = 3000,
    workers: Annotated[int, Option(min=1, max=256, help="Processes; one for each core at most.")] = 1,
    models: Annotated[
        Path | None, Option(metavar="PATH", help="An exported model, or a folder of them, in place of the registry.")
    ] = None,
) -> None:
    """Serve the registered models over HTTP."""
    from prognosig.cli.terminal import say
    from prognosig_registry.store.location import Store
    from prognosig_serving import launch

    launch.serve(Store.from_environment(), host, port, workers, say, models)


def ui(port: Port = 5000) -> None:
    """Open the store in the MLflow UI, on this machine only."""
    from prognosig.cli.terminal import say
    from prognosig_registry.store.location import Store
    from prognosig_registry.store.ui import run_ui

    run_ui(Store.from_environment(), port, say)


def demo() -> None:
    """Train four models on bundled data, serve them, and send real requests."""
    from prognosig.demo import run_demo

    run_demo()
