"""The analyses that set a signature in context: co-expression, correlation, GSVA and location."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import kruskal

from prognosig import analyze
from prognosig_contracts.errors import InputError
from prognosig_training.stats.gsva import gsva
from simulation import DRIVERS, GENES, patients

EXPRESSION, CLINICAL = patients(80)


@pytest.fixture
def sets(tmp_path):
    lines = {"raised": DRIVERS[:5], "lowered": [*DRIVERS[5:9], "NOTAGENE"], "zinc": GENES[20:50]}
    (tmp_path / "sets.gmt").write_text("".join("\t".join([name, "", *genes]) + "\n" for name, genes in lines.items()))
    return tmp_path / "sets.gmt"


def test_coexpressed_genes_are_those_of_pandas_and_feed_the_next_analysis(sets):
    found = analyze.coexpression(expression=EXPRESSION, signature=["STK15", "ESR1"], correlation=0.5, gene_sets=sets)
    strongest = EXPRESSION.corr()[["AURKA", "ESR1"]].drop(["AURKA", "ESR1"]).abs().max(axis=1)
    assert set(found.selected.genes) == set(strongest.index[strongest > 0.5]) >= set(DRIVERS[1:5])
    np.testing.assert_allclose(found.table.set_index("gene")["r"].abs()[strongest.index], strongest)
    assert analyze.enrichment(genes=found, background=EXPRESSION, gene_sets=sets).table["gene_set"][0] == "raised"


def test_a_signature_need_not_be_among_the_genes_searched():
    found = analyze.coexpression(expression=EXPRESSION, signature=["AURKA"], genes=["MKI67", "PGR"])
    assert found["signature"].to_numpy().tolist() == [["AURKA", 1, 1]]


def test_correlation_counts_a_patient_once():
    twice = pd.concat([EXPRESSION, EXPRESSION[:20].rename(index="{}b".format)])
    found = analyze.correlation(expression=twice, genes=DRIVERS[:3])
    assert (found.summary["patients"], len(found.table)) == (80, 3)
    for pair in found.table.itertuples():
        assert pair.r == pytest.approx(EXPRESSION[pair.gene].corr(EXPRESSION[pair.other]))


def test_gsva_scores_each_sample_and_logs_none(sets):
    found = analyze.gsva(expression=EXPRESSION, clinical=CLINICAL, gene_sets=sets, by="grade")
    scores = found["scores"].set_index("sample")
    np.testing.assert_allclose(scores, gsva(EXPRESSION.to_numpy(), [np.arange(5), np.arange(20, 50)]), atol=1e-6)
    first = found.table.iloc[0]
    assert first["gene_set"] == "raised"
    assert first["mean_at_1"] < first["mean_at_3"]
    assert first["p_value"] == pytest.approx(
        kruskal(*(own for _, own in scores["raised"].groupby(CLINICAL["grade"])))[1]
    )
    assert not any(b"patient-0" in content for content in found.files.values())


def test_gsva_fills_missing_values_and_says_so(sets):
    found = analyze.gsva(expression=EXPRESSION.mask(np.eye(*EXPRESSION.shape, dtype=bool)), gene_sets=sets)
    assert found["scores"].notna().all(axis=None)
    assert "80 missing values took their gene's mean." in found.remarks


@pytest.mark.parametrize(
    "text",
    [
        "Gene\tGene name\tMain location\tAdditional location\n"
        "ENSG00000087586\tAURKA\tCentrosome;Cytosol\tNucleus\nENSG00000091831\tESR1\tNucleus\t\n",
        "gene,compartment\nSTK15,Centrosome|Cytosol\nSTK15,Nucleus\nESR1,Nucleus\n",
        "score,location,symbol\n1,Centrosome|Cytosol|Nucleus,AURKA\n1,Nucleus,ESR1\n2,Golgi,\n2,Golgi,NA\n",
    ],
)
def test_locations_come_from_wide_or_long_tables(tmp_path, text):
    (tmp_path / "places.txt").write_text(text)
    found = analyze.location(genes=["AURKA", "ESR1", "hsa-mir-497"], table=tmp_path / "places.txt")
    assert found.table["locations"].tolist() == ["Centrosome; Cytosol; Nucleus", "Nucleus", ""]
    assert found["locations"].iloc[0].tolist() == ["Nucleus", 2, 1, "AURKA ESR1"]
    assert found.remarks == ["The table has no location for 1 genes: hsa-mir-497."]


@pytest.mark.parametrize(
    ("analysis", "options", "message"),
    [
        ("coexpression", {"expression": EXPRESSION, "signature": ["TP53"]}, "none of the --signature"),
        ("coexpression", {"expression": EXPRESSION, "signature": DRIVERS, "genes": DRIVERS}, "only the signature"),
        ("correlation", {"expression": EXPRESSION, "genes": ["AURKA"]}, "from 2 to"),
        ("correlation", {"expression": EXPRESSION[:5], "genes": DRIVERS}, "10 patients or more"),
        ("gsva", {"expression": EXPRESSION[:1]}, "takes 10 to"),
        ("gsva", {"expression": EXPRESSION, "genes": GENES[20:40]}, "No gene set has"),
        ("location", {"genes": DRIVERS, "table": CLINICAL}, "a column of genes"),
        ("location", {"genes": DRIVERS, "table": pd.DataFrame({"gene": [None], "location": "Golgi"})}, "names no gene"),
    ],
)
def test_bad_input_is_explained(analysis, options, message):
    with pytest.raises(InputError, match=message):
        getattr(analyze, analysis)(**options)
