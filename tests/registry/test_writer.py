import subprocess
import sys
import time

import psutil
import pytest

import prognosig
from simulation import patients

pytestmark = pytest.mark.slow


@pytest.fixture
def training(store, tmp_path):
    expression, clinical = patients(100)
    expression.iloc[:, :5].to_csv(tmp_path / "x.csv")
    clinical.to_csv(tmp_path / "c.csv")
    options = ["--expression", "x.csv", "--clinical", "c.csv", "--time", "os_months", "--event", "os_event"]
    command = [sys.executable, "-X", "importtime", "-m", "prognosig", "train", "cox", "--name", "m", *options]
    with (tmp_path / "said").open("w") as said, subprocess.Popen(command, cwd=tmp_path, stderr=said) as process:
        while not (children := psutil.Process(process.pid).children()):
            time.sleep(0.01)
        yield process, children[0]


def has_ended(process):
    deadline = time.monotonic() + 60
    while time.monotonic() < deadline:
        try:
            if process.status() == psutil.STATUS_ZOMBIE:
                return True
        except psutil.NoSuchProcess:
            return True
        time.sleep(0.05)
    return False


def test_a_command_registers_without_importing_mlflow_itself(training, tmp_path):
    process, writer = training
    assert process.wait() == 0
    assert has_ended(writer)
    assert prognosig.load("m@1").card.method == "cox"
    assert " mlflow\n" not in (tmp_path / "said").read_text()


def test_a_killed_command_leaves_no_writer(training):
    process, writer = training
    process.kill()
    assert has_ended(writer)
    assert prognosig.models() == []


def test_a_killed_writer_is_one_message(training, tmp_path):
    process, writer = training
    writer.kill()
    assert process.wait() == 2
    assert "Error: The process that writes to the store was stopped" in (tmp_path / "said").read_text()
    assert prognosig.models() == []
