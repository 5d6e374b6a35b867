import gzip
import shlex
import tarfile

import numpy as np
import pandas as pd
import pytest

from prognosig_contracts.errors import InputError
from prognosig_contracts.files import read_clinical, read_expression
from prognosig_training.datasets import is_cached

HISEQ = "/download/TCGA.BLCA.sampleMap/HiSeqV2.gz"
SURVIVAL = "/download/survival/BLCA_survival.txt"
ARCHIVE = "/brca_metabric.tar.gz"
PATIENTS = "brca_metabric/data_clinical_patient.txt"


@pytest.fixture
def xena(server, tsv):
    server.files[HISEQ] = gzip.compress(
        tsv(
            "sample|TCGA-AA-0002-01|TCGA-AA-0001-01|TCGA-AA-0001-11|TCGA-AA-0003-06",
            "TP53|10.5000|9.2500|8.0000|7.0000",
            "MLL2|11.0000|12.0000|0.0000|1.5000",
        )
    )
    server.files["/download/TCGA.BLCA.sampleMap/BLCA_clinicalMatrix"] = tsv(
        "sampleID|OS|_PATIENT|age_at_initial_pathologic_diagnosis|gender|pathologic_stage|sample_type",
        "TCGA-AA-0001-01|0|TCGA-AA-0001|63|MALE|Stage IV|Primary Tumor",
        "TCGA-AA-0001-11|0|TCGA-AA-0001|63|MALE|Stage IV|Solid Tissue Normal",
        "TCGA-AA-0002-01|0|TCGA-AA-0002|70|FEMALE||Primary Tumor",
        "TCGA-AA-0003-06|0|TCGA-AA-0003|55|MALE|Stage II|Metastatic",
        "TCGA-AA-0004-01|0|TCGA-AA-0004|48|MALE|Stage II|Primary Tumor",
    )
    server.files[SURVIVAL] = tsv(
        "sample|_PATIENT|OS|OS.time|DSS|DSS.time|DFI|DFI.time|PFI|PFI.time|Redaction",
        "TCGA-AA-0001-01|TCGA-AA-0001|1|734|1|734|||1|651|",
        "TCGA-AA-0001-11|TCGA-AA-0001|1|734|1|734|||1|651|",
        "TCGA-AA-0002-01|TCGA-AA-0002|0|2886|0|2886|1|90|1|90|Redacted",
    )


@pytest.fixture
def study(tsv):
    def clinical(header, *rows):
        width = header.count("|") + 1
        return tsv(*("#" + "|".join([cell] * width) for cell in ("A", "B", "STRING", "1")), header, *rows)

    return {
        "brca_metabric/meta_study.txt": b"cancer_study_identifier: brca_metabric\n",
        PATIENTS: clinical(
            "PATIENT_ID|AGE_AT_DIAGNOSIS|OS_MONTHS|OS_STATUS|CLAUDIN_SUBTYPE|VITAL_STATUS|RFS_MONTHS|RFS_STATUS",
            "MB-0000|75.65|140.5|0:LIVING|claudin-low|Living|138.65|0:Not Recurred",
            "MB-0002|43.19|84.6|1:DECEASED|LumA|Died of Disease|20.5|1:Recurred",
            "MB-0005|48.87|163.7|1:DECEASED|LumB|Died of Other Causes||",
            "MTS-T0001|50||||||",
        ),
        "brca_metabric/data_clinical_sample.txt": clinical(
            "PATIENT_ID|SAMPLE_ID|ER_STATUS|GRADE|TUMOR_SIZE|TUMOR_STAGE",
            "MB-0000|MB-0000|Positive|3|22|2",
            "MB-0002|MB-0002|Negative|2|10|1",
            "MB-0005|MB-0005|Positive||15|2",
            "MTS-T0001|MTS-T0001|Positive|1|9|1",
        ),
        "brca_metabric/data_mrna_illumina_microarray.txt": tsv(
            "Hugo_Symbol|Entrez_Gene_Id|MB-0005|MB-0000|MB-0002",
            "ESR1|2099|10.5|8.75|6",
            "AURKA|6790|7|NA|9",
            "ESR1|2099|9|11|5.5",
        ),
    }


def clinical_of(prepared):
    return pd.read_csv(prepared.files["clinical"], dtype=str, keep_default_na=False).to_dict("list")


@pytest.mark.usefixtures("xena")
def test_tcga(get):
    prepared = get("tcga-blca")
    samples = ["TCGA-AA-0002-01", "TCGA-AA-0001-01", "TCGA-AA-0001-11", "TCGA-AA-0003-06"]
    expression = pd.read_parquet(prepared.files["expression"])
    assert expression.columns[0] == "sample"
    assert expression.to_dict("list") == {"sample": samples, "TP53": [10.5, 9.25, 8, 7], "KMT2D": [11, 12, 0, 1.5]}
    expected = {
        "sample": samples,
        "patient": ["TCGA-AA-0002", "TCGA-AA-0001", "TCGA-AA-0001", "TCGA-AA-0003"],
        "tissue": ["tumour", "tumour", "normal", "tumour"],
        "os_days": ["2886", "734", "734", ""],
        "os_event": ["0", "1", "1", ""],
        "pfi_days": ["90", "651", "651", ""],
        "dfi_event": ["1", "", "", ""],
        "age": ["70", "63", "63", "55"],
        "stage": ["", "Stage IV", "Stage IV", "Stage II"],
        "Redaction": ["Redacted", "", "", ""],
    }
    clinical = clinical_of(prepared)
    assert {column: clinical[column] for column in expected} == expected
    assert "OS" not in clinical
    assert "Left out: 1 clinical records" in prepared.files["source"].read_text()


def test_metabric(pack, get, server, study):
    server.files[ARCHIVE] = pack(study)
    prepared = get("metabric")
    expression = pd.read_parquet(prepared.files["expression"]).set_index("sample")
    assert list(expression.index) == ["MB-0005", "MB-0000", "MB-0002"]
    assert sorted(expression) == ["AURKA", "ESR1"]
    np.testing.assert_array_equal(expression[["ESR1", "AURKA"]].T, [[10.5, 11, 6], [7, np.nan, 9]])
    expected = {
        "sample": ["MB-0005", "MB-0000", "MB-0002"],
        "os_months": ["163.7", "140.5", "84.6"],
        "os_event": ["1", "0", "1"],
        "dss_months": ["163.7", "140.5", "84.6"],
        "dss_event": ["0", "0", "1"],
        "rfs_months": ["", "138.65", "20.5"],
        "rfs_event": ["", "0", "1"],
        "grade": ["", "3", "2"],
        "tumor_size_mm": ["15", "22", "10"],
        "pam50": ["LumB", "claudin-low", "LumA"],
    }
    clinical = clinical_of(prepared)
    assert {column: clinical[column] for column in expected} == expected


@pytest.mark.usefixtures("xena")
@pytest.mark.parametrize("name", ["tcga-blca", "metabric"])
def test_the_example_names_files_and_columns_that_training_can_read(pack, get, server, study, name):
    server.files[ARCHIVE] = pack(study)
    words = shlex.split(get(name).example)
    assert words[:3] == ["prognosig", "train", "coxnet"]
    options = dict(zip(words[3::2], words[4::2], strict=True))
    clinical = read_clinical(options["--clinical"])
    assert list(read_expression(options["--expression"]).samples) == list(clinical.ids)
    named = {options[key].split("=")[0] for key in options.keys() & {"--time", "--event", "--where", "--group"}}
    assert named <= clinical.columns.keys()


@pytest.mark.usefixtures("xena")
@pytest.mark.parametrize(
    ("path", "damage", "message"),
    [
        (HISEQ, lambda body: body[:-12], "damaged"),
        (HISEQ, lambda body: gzip.compress(gzip.decompress(body).replace(b"-AA-", b"-ZZ-")), "no sample of"),
        (SURVIVAL, lambda body: body.replace(b"OS.time", b"OS.months"), "lacks the columns OS.time"),
    ],
    ids=["truncated", "other samples", "other columns"],
)
def test_unusable_xena_files_are_refused(get, server, cache, path, damage, message):
    server.files[path] = damage(server.files[path])
    with pytest.raises(InputError, match=message):
        get("tcga-blca")
    assert not is_cached("tcga-blca", cache)


@pytest.mark.parametrize(
    "damage",
    [lambda body: body[:200], lambda body: body[:-8] + bytes(4) + body[-4:], lambda _: b"<html></html>"],
    ids=["truncated", "wrong CRC", "web page"],
)
def test_a_damaged_archive_is_refused(pack, get, server, cache, study, damage):
    server.files[ARCHIVE] = damage(pack(study))
    with pytest.raises(InputError, match="damaged"):
        get("metabric")
    assert not is_cached("metabric", cache)


def test_an_unknown_status_is_never_taken_as_censored(pack, get, server, study):
    server.files[ARCHIVE] = pack(study | {PATIENTS: study[PATIENTS].replace(b"1:Recurred", b"Perhaps")})
    with pytest.raises(InputError, match="RFS_STATUS has the unknown values Perhaps"):
        get("metabric")


def test_an_archive_cannot_choose_where_it_is_written(pack, get, server, study, tmp_path):
    server.files[ARCHIVE] = pack({"../../../escaped": b"x", str(tmp_path / "escaped"): b"x", **study})
    assert sorted(path.name for path in get("metabric").folder.iterdir()) == [
        "SOURCE.md",
        "clinical.csv",
        "expression.parquet",
    ]
    assert not list(tmp_path.rglob("escaped"))


def test_a_link_does_not_stand_in_for_a_file(pack, get, server, study, tmp_path):
    (tmp_path / "local.txt").write_bytes(study.pop(PATIENTS))
    link = tarfile.TarInfo(PATIENTS)
    link.type, link.linkname = tarfile.SYMTYPE, str(tmp_path / "local.txt")
    server.files[ARCHIVE] = pack(study, link)
    with pytest.raises(InputError, match=f"lacks {PATIENTS}"):
        get("metabric")
