import os
import shutil

from starlette.responses import PlainTextResponse
from starlette.testclient import TestClient

from prognosig_registry.store.catalog import read_catalog
from prognosig_serving.app import Application
from prognosig_serving.background import running
from prognosig_serving.pool import ModelPool
from prognosig_serving.routes import Routes


def application(pool, keys=(), recorder=None):
    """The service without BentoML."""
    return Application(Routes(pool).table(), PlainTextResponse("up"), keys, recorder)


def client_of(store, keys=(), url="http://127.0.0.1", pool=None, recorder=None):
    return TestClient(application(pool or ModelPool(store), keys, recorder), base_url=url)


def corrupt(store, reference):
    """Damages the store's copy of a version's learner, and removes the cache's."""
    version = read_catalog(store).resolve(reference)
    shutil.rmtree(store.home / "bundles" / version.digest)
    run = store.client().get_model_version(version.name, str(version.number)).run_id
    next(store.home.glob(f"artifacts/{run}/**/learner.onnx")).write_bytes(b"ruined")


def mlflow_server(folder):
    """A tracking server on loopback that also serves the artifacts, as a team's would."""
    arguments = ["mlflow", "server", "--workers", "1", "--backend-store-uri", f"sqlite:///{folder}/server.db"]
    quiet = {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false", "MLFLOW_MODEL_CATALOG_URI": ""}
    return running([*arguments, "--artifacts-destination", str(folder / "files")], os.environ | quiet, "/health")
