"""Starting the service."""

import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import NoReturn

from prognosig_contracts.addresses import LOOPBACK, bindable_port, is_loopback
from prognosig_contracts.errors import InputError, StoreError
from prognosig_contracts.telemetry import disable_telemetry
from prognosig_registry.archive import SUFFIX
from prognosig_registry.store.catalog import Catalog
from prognosig_registry.store.location import Store
from prognosig_serving import WORKERS_VARIABLE
from prognosig_serving.access import KEYS_VARIABLE, configured_keys
from prognosig_serving.audit import AUDIT_VARIABLE, audit_folder
from prognosig_serving.sources import MODELS_VARIABLE, Exports, ModelSource, configured_source

DRAIN_SECONDS = 25


def serve(
    store: Store, host: str, port: int, workers: int, say: Callable[[str], None], exports: Path | None = None
) -> NoReturn:
    """Replaces this process with BentoML's server."""
    host = LOOPBACK if host == "localhost" else host
    if not configured_keys() and not is_loopback(host):
        raise InputError(
            f"Serving on {host} would let other machines in, so it needs an API key. "
            f"Set {KEYS_VARIABLE} to one or more long random keys, separated by commas."
        )
    port = bindable_port(host, port)
    # MLflow's own default waits two minutes for a server that has stopped answering.
    os.environ.setdefault("MLFLOW_HTTP_REQUEST_TIMEOUT", "10")
    source = configured_source(store, exports)
    names = [version.name for version in _starting_catalog(source, say).champions]
    say(f"Serving {', '.join(names) or 'no champion yet'} from {source}")
    # BentoML imports from its working folder and clears its metrics folder, so each port has its own.
    folder = store.home / "bentoml" / str(port)
    with store.errors():
        folder.mkdir(parents=True, exist_ok=True)
    audit = audit_folder(store)
    os.chdir(folder)
    disable_telemetry()
    settings = {
        "BENTOML_HOME": str(folder),
        "PROGNOSIG_HOME": str(store.home),
        "MLFLOW_TRACKING_URI": store.uri,
        MODELS_VARIABLE: str(source) if isinstance(source, Exports) else "",
        AUDIT_VARIABLE: str(audit),
        WORKERS_VARIABLE: str(workers),
        # Workers, not BLAS threads, are what uses the cores.
        "OPENBLAS_NUM_THREADS": "1",
        # Otherwise glibc gives a request's arrays back to the system, and the next request faults them in again.
        "MALLOC_MMAP_THRESHOLD_": str(32 << 20),
        "MALLOC_TRIM_THRESHOLD_": str(64 << 20),
    }
    command = [sys.executable, "-m", "bentoml", "serve", "prognosig_serving.service:Prognosig"]
    options = ["--host", host, "--port", str(port), "--timeout-graceful-shutdown", str(DRAIN_SECONDS)]
    os.execve(sys.executable, [*command, *options], os.environ | settings)


def _starting_catalog(source: ModelSource, say: Callable[[str], None]) -> Catalog:
    try:
        catalog = source.catalog()
    except StoreError as error:
        if not (catalog := source.last_served()).versions:
            raise
        say(f"{error} Until then, the models last served come from the cache.")
    if isinstance(source, Exports) and not catalog.versions:
        raise InputError(f"{source} holds no {SUFFIX} file that loads. `prognosig models export` writes them.")
    return catalog
