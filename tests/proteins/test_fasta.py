import gzip
from dataclasses import replace

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from prognosig_contracts.errors import InputError, TooLargeError
from prognosig_contracts.files import Upload, read_clinical, read_expression, read_gene_list, sources
from prognosig_contracts.proteins import GENE, SEQUENCE, fault_of, plain_sequence
from prognosig_contracts.proteins.features import feature_values

FIRST, SECOND = "MKWVTFISLLFLFSSAYSRGVFRRDAHKSE", "MEEPQSDPSVEPPLSQETFSDLWKLLPENN"
CLEAN = f">a first\n{FIRST}\n>b\n{SECOND}\n"


def read(content):
    upload = Upload(content.encode() if isinstance(content, str) else content, "text/x-fasta")
    return read_expression(upload, annotations=[SEQUENCE])


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.rstrip(),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", " \t\n\n  "),
        CLEAN.replace(">", "> "),
        CLEAN.lower(),
        CLEAN.replace("first", 'β-chain, "5"; partial').encode("utf-8-sig"),
        CLEAN.replace("first", "café").encode("cp1252"),
        CLEAN.encode("utf-16"),
        gzip.compress(CLEAN.encode()),
        f"\n; old-style comment\n# another\n{CLEAN}",
        f">a\n{FIRST[:7]}\n{FIRST[7:]}*\n>b\n{SECOND[:9]}--..{SECOND[9:]}*--\n",
        f">a\n   1 {FIRST[:10]} {FIRST[10:20]}\n  21 {FIRST[20:]}\n>b\n{SECOND}\n",
        f"Entry\tLength\tSequence\na\t30\t{FIRST}\nb\t30\t{SECOND}\n",
        f"sequence,protein\n{FIRST},a\n{SECOND},b\n",
    ],
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(content):
    matrix = read(content)
    assert (matrix.samples, matrix.annotations[SEQUENCE]) == (["a", "b"], [FIRST, SECOND])


def test_headers_of_the_databases_give_the_gene():
    headers = [
        "sp|P02768|ALBU_HUMAN Albumin OS=Homo sapiens OX=9606 GN=ALB PE=1 SV=2",
        "ENSP00000269305.4 pep gene:ENSG00000141510.19 gene_symbol:TP53 description:tumor protein",
        "lcl|NC_000011.10_prot_1 [gene=INS] [protein=insulin]",
        "plain",
    ]
    matrix = read("".join(f">{header}\n{FIRST}\n" for header in headers))
    assert matrix.samples == [header.split()[0] for header in headers]
    assert matrix.annotations[GENE] == ["ALB", "TP53", "INS", None]


def test_a_data_frame_is_named_by_its_index():
    matrix = read_expression(pd.DataFrame({"sequence": [FIRST, None]}, ["a", "b"]), annotations=[SEQUENCE])
    assert (matrix.samples, matrix.annotations[SEQUENCE]) == (["a", "b"], [FIRST, ""])


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (f">a\n{FIRST}\n>a\n{SECOND}\n", "repeated sample ids: a"),
        (f">a\n{FIRST}\n>\n{SECOND}\n", "2 has no id"),
        (FIRST, "line such as >ALB"),
        ("gene,p1,p2\nAURKA,1,2\nBCL2,3,4\n", "holds no protein sequences"),
        ("", "empty"),
        (gzip.compress(CLEAN.encode())[:-9], "damaged"),
    ],
)
def test_what_is_not_proteins_is_refused_with_the_cause(content, cause):
    with pytest.raises(InputError, match=cause):
        read(content)


@pytest.mark.parametrize("reader", [read_expression, read_clinical, read_gene_list])
def test_fasta_in_place_of_a_table_is_named(reader):
    with pytest.raises(InputError, match="only a `secretome` model"):
        reader(Upload(CLEAN.encode(), "text/csv"))


def test_a_table_may_start_like_a_header():
    assert read_expression(Upload(b">id,p1,p2\nAURKA,1,2\nBCL2,3,4\n", "text/csv")).features == ["AURKA", "BCL2"]


def test_too_many_records_are_refused(monkeypatch):
    monkeypatch.setattr(sources, "UPLOAD_LIMITS", replace(sources.UPLOAD_LIMITS, rows=1))
    with pytest.raises(TooLargeError):
        read(CLEAN)


@pytest.mark.parametrize(
    ("sequence", "cause"),
    [
        ("", "no protein sequence"),
        (FIRST[:19], "20 to 100,000"),
        (FIRST * 4000, "20 to 100,000"),
        ("atggcgtacgttagcnnnnaggctaggcttaacg", "DNA or RNA"),
        ("AUGGCGUACGUUAGCAGGCUAGGCUUAACG", "DNA or RNA"),
        (f"{FIRST}*{SECOND}", "stop (*) before its end, at position 31"),
        (f"{FIRST}é", "no amino acid"),
        (FIRST + "X" * 4, "unknown"),
    ],
    ids=lambda text: text[:20],
)
def test_a_sequence_that_cannot_be_judged_says_why(sequence, cause):
    assert cause in fault_of(plain_sequence(sequence))["message"]


@given(st.text("MKLAVDXUOBZJ*-acgt 1>\r\n;\té", max_size=120))
def test_any_text_gives_finite_features_or_a_message(text):
    try:
        sequences = read(f">a\n{FIRST[:18]}{text}").annotations[SEQUENCE]
    except InputError:
        return
    assert (abs(feature_values([one for one in sequences if not fault_of(one)])) < 1e3).all()
