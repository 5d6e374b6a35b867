import json
import os
import re
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pandas as pd
import pytest

import prognosig
from prognosig_contracts.addresses import LOOPBACK, bindable_port

TUTORIAL = Path(__file__).parents[2] / "docs/tutorial.md"


def as_cbioportal(folder):
    """The real patients, in the files and columns that cBioPortal publishes."""
    clinical = pd.read_csv(folder / "clinical.csv")
    expression = pd.read_parquet(folder / "expression.parquet").set_index("sample").T.rename_axis("Hugo_Symbol")
    expression.insert(0, "Entrez_Gene_Id", "")
    patients = {
        "PATIENT_ID": clinical["sample"],
        "COHORT": clinical["cohort"],
        "AGE_AT_DIAGNOSIS": clinical["age"],
        "OS_MONTHS": clinical["os_months"],
        "OS_STATUS": clinical["os_event"].map({0: "0:LIVING", 1: "1:DECEASED"}),
        "VITAL_STATUS": clinical["vital_status"],
        "RFS_MONTHS": clinical["rfs_months"],
        "RFS_STATUS": clinical["rfs_event"].map({0: "0:Not Recurred", 1: "1:Recurred"}),
    }
    samples = {
        "PATIENT_ID": clinical["sample"],
        "SAMPLE_ID": clinical["sample"],
        "GRADE": clinical["grade"].astype("Int64"),
        "TUMOR_SIZE": clinical["tumor_size_mm"],
    }

    def described(columns):
        return ("#" + "\t".join(columns) + "\n") * 4 + pd.DataFrame(columns).to_csv(sep="\t", index=False)

    tables = {
        "mrna_illumina_microarray": expression.to_csv(sep="\t"),
        "clinical_patient": described(patients),
        "clinical_sample": described(samples),
    }
    return {f"brca_metabric/data_{name}.txt": text.encode() for name, text in tables.items()}


@pytest.mark.slow
def test_the_tutorials_commands(shared, server, pack, tmp_path, monkeypatch):
    server.files["/brca_metabric.tar.gz"] = pack(as_cbioportal(shared / "data/breast/metabric"))
    script = "\n".join(re.findall(r"```sh\n(.*?)```", TUTORIAL.read_text(), re.DOTALL))
    script = script.replace("3000", str(bindable_port(LOOPBACK, 0)))
    script, downloads = re.subn(r"prognosig data get \S+", rf"\g<0> --mirror {server.url}", script)
    assert downloads == 1
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    with subprocess.Popen(["bash", "-eu", "-c", f"{script}\nwait"], cwd=tmp_path, start_new_session=True) as shell:
        try:
            assert shell.wait(400) == 0
        finally:
            with suppress(ProcessLookupError):
                os.killpg(shell.pid, signal.SIGKILL)

    [served] = json.loads((tmp_path / "answer.json").read_text())["predictions"]
    [written] = pd.read_csv(tmp_path / "answer.csv").to_dict("records")
    assert served["status"] == "ok"
    assert served["risk_score"] == pytest.approx(written["risk_score"], abs=1e-9)
    assert "random gene panels" in (tmp_path / "report.html").read_text().lower()
    monkeypatch.setenv("PROGNOSIG_HOME", str(tmp_path / "store"))
    [validation] = prognosig.load("relapse").card.validations
    assert validation.evidence.metrics["c_index"].lower > 0.5
