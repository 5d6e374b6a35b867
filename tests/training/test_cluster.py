"""A real scheduler and two worker processes on loopback. Jobs reach it through a relay that counts their bytes."""

import shutil
import socket
import subprocess
import sys
import threading
from contextlib import ExitStack, contextmanager, suppress
from importlib import import_module
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from joblib import delayed

import prognosig
from prognosig_contracts.addresses import LOOPBACK, bindable_port
from prognosig_contracts.genes.hgnc import approved
from prognosig_training.cluster import _release
from prognosig_training.parallel import in_parallel, scheduled_on
from prognosig_training.progress import Progress
from simulation import SURVIVAL, cells, fitted, patients


@contextmanager
def dask(log, *arguments):
    quiet = ["--host", LOOPBACK, "--no-dashboard", "--dashboard-address", f"{LOOPBACK}:0"]
    with subprocess.Popen([sys.executable, "-m", "dask", *arguments, *quiet], stdout=log, stderr=log) as process:
        try:
            yield process
        finally:
            process.kill()


def relay(listener, port, sent):
    def pump(source, target, counts):
        with suppress(OSError), source, target:
            while block := source.recv(1 << 20):
                counts.append(len(block))
                target.sendall(block)

    with suppress(OSError):
        while near := listener.accept()[0]:
            far = socket.create_connection((LOOPBACK, port))
            for ends in ((near, far, sent), (far, near, [])):
                threading.Thread(target=pump, args=ends, daemon=True).start()


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    from distributed import Client

    port, log, sent = bindable_port(LOOPBACK, 0), tmp_path_factory.mktemp("dask") / "log", []
    with ExitStack() as stack:
        file, direct = stack.enter_context(log.open("w")), f"tcp://{LOOPBACK}:{port}"
        scheduler = stack.enter_context(dask(file, "scheduler", "--port", str(port)))
        worker = ["worker", direct, "--no-nanny", "--nthreads", "1", "--local-directory", str(log.parent)]
        workers = [stack.enter_context(dask(file, *worker)) for _ in range(2)]
        with Client(direct, timeout=120, set_as_default=False) as client:
            client.wait_for_workers(2, 120)
        listener = stack.enter_context(socket.create_server((LOOPBACK, 0)))
        threading.Thread(target=relay, args=(listener, port, sent), daemon=True).start()
        address = f"tcp://{LOOPBACK}:{listener.getsockname()[1]}"
        yield SimpleNamespace(address=address, scheduler=scheduler, workers=workers, sent=sent, log=log)


def wide(genes=3000):
    expression, clinical = patients(300)
    others = [gene for gene in approved().values() if gene not in expression][:genes]
    noise = pd.DataFrame(np.random.default_rng(0).normal(8, 0.3, (300, genes)), expression.index, others)
    return expression.join(noise), clinical


def essence(model):
    return model.bundle.learner, model.bundle.scoring, model.card.evidence


@pytest.mark.slow
def test_a_command_gives_the_local_model_and_sends_the_matrix_once(cluster, cli, store, tmp_path):
    expression, clinical = wide()
    expression.to_parquet(tmp_path / "x.parquet")
    clinical.to_csv(tmp_path / "c.csv")
    options = ["--expression", tmp_path / "x.parquet", "--clinical", tmp_path / "c.csv", "--time", "os_months"]
    options += ["--event", "os_event", "--covariates", "age", "--set", "sites=site", "--set", "max_genes=20"]
    cluster.sent.clear()
    for where in (["--scheduler", cluster.address], []):
        assert cli("train", "coxnet", "--name", "m", *options, *where)[0] == 0
    assert essence(prognosig.load("m@1")) == essence(prognosig.load("m@2"))
    assert 1 < sum(cluster.sent) / expression.to_numpy().nbytes < 1.6


@pytest.mark.slow
@pytest.mark.parametrize("method", ["subtypes", "celltype", "svm-rfe"])
def test_nmf_runs_and_grids_are_the_same_as_local_ones(cluster, method):
    expression, clinical = patients(90)
    expression.iloc[:45, 20:80] += 2
    data, options = {
        "subtypes": ([expression], {"set": {"ranks": "2,3", "runs": 4, "final_runs": 6, "fold_runs": 1}}),
        "celltype": ([cells(150)], {"label": "cell_type"}),
        "svm-rfe": ([expression, clinical], {"label": "grade"}),
    }[method]
    cluster.sent.clear()
    with scheduled_on(cluster.address):
        remote = fitted(method, *data, **options)
    assert sum(cluster.sent) > 100_000
    assert essence(remote) == essence(fitted(method, *data, **options))


@pytest.mark.slow
def test_a_workers_error_is_the_users_and_stays_out_of_the_clusters_log(cluster):
    expression, clinical = patients(60)
    with scheduled_on(cluster.address):
        with pytest.raises(prognosig.PrognosigError, match="too few to fit"):
            fitted("cox", expression, clinical, **SURVIVAL, genes=list(expression)[:100])
        with pytest.raises(ValueError, match="patient-7"):
            in_parallel([delayed(float)("patient-7")], Progress(), "")
    assert "patient-7" not in cluster.log.read_text()


class Killing(Progress):
    def __init__(self, process):
        self.process = process

    def track(self, items, total, description):
        for item in items:
            self.process.kill()
            yield item


@pytest.mark.slow
def test_a_killed_worker_changes_nothing_and_a_killed_scheduler_is_an_error(cluster):
    arguments, options = ("coxnet", *wide()), SURVIVAL | {"set": {"repeats": 3}}
    with scheduled_on(cluster.address):
        remote = fitted(*arguments, **options, progress=Killing(cluster.workers[0]))
    assert cluster.workers[0].wait(5) == -9
    assert essence(remote) == essence(fitted(*arguments, **options))
    with pytest.raises(prognosig.PrognosigError, match="cluster stopped"), scheduled_on(cluster.address):
        fitted(*arguments, **options, progress=Killing(cluster.scheduler))


@pytest.mark.parametrize("address", ["tcp://127.0.0.1:{port}", "no://such", "tcp://127.0.0.1:many", ""])
def test_a_wrong_address_is_one_message(cli, monkeypatch, address):
    monkeypatch.setattr("prognosig_training.cluster.CONNECT_SECONDS", 0.3)
    with socket.socket() as closed:
        closed.bind((LOOPBACK, 0))
        options = ["--name", "m", "--expression", "x.csv", "--time", "days", "--event", "dead"]
        status, _, said = cli("train", "cox", *options, "--scheduler", address.format(port=closed.getsockname()[1]))
    assert (status, said.count("\n")) == (2, 1)
    assert "Dask scheduler" in said


@pytest.mark.parametrize("package", ["prognosig_contracts", "prognosig_registry", "prognosig_training"])
def test_a_change_in_any_package_that_workers_run_is_another_release(package, tmp_path, monkeypatch):
    module, release = import_module(package), _release.__wrapped__
    shutil.copytree(module.__path__[0], copy := tmp_path / package)
    before = release()
    monkeypatch.setattr(module, "__path__", [str(copy)])
    assert release() == before
    (copy / "__init__.py").write_text("changed = True")
    assert release() != before
