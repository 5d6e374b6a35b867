import gzip

import numpy as np
import pandas as pd
import pytest
from lifelines import CoxPHFitter
from lifelines.statistics import logrank_test

from prognosig import analyze
from prognosig_contracts.errors import InputError
from prognosig_contracts.files.gistic import read_gistic
from prognosig_contracts.files.mutations import read_mutations
from simulation import SURVIVAL, patients

MAF = ["Hugo_Symbol", "Tumor_Sample_Barcode", "Variant_Classification"]
LESIONS = """Unique Name\tDescriptor\tWide Peak Limits\tAmplitude Threshold\tp1\tp2\tp3\t
Amplification Peak 1\t17q12 \tchr17:1-9(probes 1:2)  \t0: t<0.1; 1: 0.1<t< 0.9; 2: t>0.9\t2\t1\t0\t
Deletion Peak  1\t9p21 \tchr9:5-7(probes 3:4)  \t0: t>-0.1; 1: -0.1>t> -1.3; 2: t< -1.3\t0\t2\t0\t
Deletion Peak  2\t10q23 \tchr10:5-7(probes 5:6)  \t0: t>-0.1; 1: -0.1>t> -1.3; 2: t< -1.3\t0\t0\t2\t
Amplification Peak 1 - CN values\t17q12 \tchr17:1-9(probes 1:2)  \tActual Copy Change Given\t3.1\t0.4\t2\t
"""
PEAKS = "cytoband\t{}\t\nq value\t{}\t\nwide peak boundaries\t{}\t\ngenes in wide peak\t{}\t\n"


@pytest.fixture
def gistic(tmp_path):
    (tmp_path / "all_lesions.conf_90.txt").write_text(LESIONS)
    (tmp_path / "amp_genes.conf_90.txt").write_text(PEAKS.format("17q12", 0.01, "chr17:1-9", "ERBB2") + "\tGRB7\t\n")
    deleted = PEAKS.format("10q23\t9p21", "0.1\t0.2", "chr10:5-7\tchr9:5-7", "[PTEN]\tCDKN2A")
    (tmp_path / "del_genes.conf_90.txt").write_text(deleted)
    return tmp_path


def test_only_mutations_that_change_a_protein_count_but_all_show_who_was_sequenced(tmp_path):
    kinds = ["Missense_Mutation", "Silent", "3'UTR", "stop_gained&splice_region_variant", "Splice_Region"]
    rows = ["\t".join(MAF), *(f"TP53\tp{number}\t{kind}" for number, kind in enumerate(kinds))]
    path = tmp_path / "calls.maf.gz"
    path.write_bytes(gzip.compress("\r\n".join(["#version 2.4", "#sequenced_samples: p0 p9", *rows]).encode()))
    mutations = read_mutations(path)
    assert mutations.altered == {"TP53": ["p0", "p3"]}
    assert mutations.samples == ["p0", "p1", "p2", "p3", "p4", "p9"]


def test_without_a_class_the_protein_change_decides():
    changes = ["H179R", "p.K960K", "T125=", "T125= R175H", "T125= P36=", "p.Lys9Lys", "X125_splice", "A4Afs*16", ""]
    table = pd.DataFrame({"Hugo_Symbol": "TP53", "Tumor_Sample_Barcode": list("abcdefghi"), "Protein_Change": changes})
    assert read_mutations(table).altered == {"TP53": list("adghi")}


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (pd.DataFrame([["TP53", "p1", "Odd"]], columns=MAF), "class 'Odd'"),
        (pd.DataFrame([["TP53", None, "Silent"]], columns=MAF), "row 1 names no sample"),
        (pd.DataFrame([[None, "p1", "Missense_Mutation"]], columns=MAF), "names no gene"),
        (pd.DataFrame({"Hugo_Symbol": ["TP53"], "p1": [1]}), "not a MAF file"),
    ],
)
def test_a_doubtful_maf_is_refused(table, message):
    with pytest.raises(InputError, match=message):
        read_mutations(table)


def test_peaks_get_their_genes_by_position(gistic):
    for sources in ([gistic], [gistic / "all_lesions.conf_90.txt"], sorted(gistic.iterdir())):
        assert read_gistic(sources).altered == {"ERBB2": ["p1"], "GRB7": ["p1"], "CDKN2A": ["p2"]}
    assert read_gistic([gistic], shallow=True).altered["GRB7"] == ["p1", "p2"]
    (gistic / "del_genes.conf_90.txt").unlink()
    with pytest.raises(InputError, match="genes of the peaks at chr9:5-7"):
        read_gistic([gistic])


def test_calls_by_gene_are_read_and_log_ratios_are_refused(tmp_path):
    path = tmp_path / "all_thresholded.by_genes.txt"
    path.write_text(
        "Gene Symbol\tLocus ID\tCytoband\ta\tb\tc\nMYC\t4609\t8q24\t2\t1\tNA\nPTEN\t5728\t10q23\t0\t-2\tNA\n"
    )
    calls = read_gistic([tmp_path])
    assert (calls.samples, calls.altered) == (["a", "b"], {"MYC": ["a"], "PTEN": ["b"]})
    path.write_text(path.read_text().replace("-2", "-0.31"))
    with pytest.raises(InputError, match="not calls"):
        read_gistic([path])


def test_missing_calls_are_counted_and_either_row_of_a_repeated_gene_alters_it(tmp_path):
    path = tmp_path / "calls.txt"
    path.write_text("Hugo_Symbol\ta\tb\tc\nMYC\t2\t0\tNA\nMYC\t1\t-2\tNA\nPTEN\tNA\t0\tNA\n")
    calls = read_gistic([path])
    assert (calls.samples, calls.altered) == (["a", "b"], {"MYC": ["a", "b"]})
    assert calls.remarks == ["Copy-number calls that are missing count as unaltered: 1 in all."]


@pytest.fixture(scope="module")
def study():
    """Of 100 patients, 80 were sequenced. 20 have TP53 mutations, 15 more KMT2D, and 5 are mutated only in a normal."""
    clinical = patients(100)[1].set_axis([f"TCGA-AA-{number:04}" for number in range(100)]).rename_axis("patient")
    ids = clinical.index
    rows = [["TP53", f"{id}-01A-11D-A10Y-09", "Nonsense_Mutation"] for id in ids[:20]]
    rows += [["MLL2", f"{id.replace('-', '.')}.01B", "Frame_Shift_Del"] for id in ids[15:35]]
    rows += [["TP53", f"{id}-01A", "Silent"] for id in ids[35:80]]
    rows += [["TP53", f"{id}-11A", "Missense_Mutation"] for id in [*ids[40:45], ids[90]]]
    return {
        "genes": ["TP53", "KMT2D", "ESR1"],
        "clinical": clinical,
        "maf": pd.DataFrame(rows, columns=MAF),
        **SURVIVAL,
    }


def test_the_comparison_is_that_of_lifelines_among_the_sequenced(study):
    result = analyze.alterations(**study, top="1,2,50")
    table = result.table.set_index("top")
    assert table[["altered", "unaltered"]].to_dict("list") == {"altered": [20, 35, 35], "unaltered": [60, 45, 45]}
    data = study["clinical"][:80][["os_months", "os_event"]].assign(altered=np.arange(80) < 35)
    one, other = data[:35], data[35:]
    expected = logrank_test(one["os_months"], other["os_months"], one["os_event"], other["os_event"])
    fit = CoxPHFitter().fit(data, "os_months", "os_event").summary.filter(like="exp(coef)")
    assert table.loc[2, "p_value"] == pytest.approx(expected.p_value)
    np.testing.assert_allclose(table.loc[2, "hazard_ratio":"upper"], fit.iloc[0], rtol=1e-4)
    assert "Left out 20: not in the MAF file" in result.remarks[0]
    assert not any(b"TCGA" in content for content in result.files.values())


def test_patients_need_every_kind_of_data_and_small_groups_are_not_tested(study):
    ids = [f"{id}-01" for id in study["clinical"].index[10:]]
    calls = pd.DataFrame([[2 * (at >= 87) for at in range(90)], [1] * 90], ["ESR1", "MYC"], ids)
    result = analyze.alterations(**study | {"genes": ["ESR1", "TP53"]}, gistic=calls, all_sequenced=True, top=1)
    assert result.table[["altered", "unaltered"]].to_numpy().tolist() == [[3, 87], [13, 77]]
    assert result.table["p_value"].isna().tolist() == [True, False]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"maf": None}, "--maf, --gistic or both"),
        ({"genes": ["ESR1"]}, "None of these patients has an alteration"),
        ({"clinical": patients(30)[1]}, "No tumour of the mutation data"),
    ],
)
def test_a_comparison_that_cannot_be_made_is_refused(study, change, message):
    with pytest.raises(InputError, match=message):
        analyze.alterations(**study | change)


@pytest.mark.slow
def test_real_maf_and_gistic_files(shared):
    folder = shared / "data/pancancer/tcga-laml-alterations"
    options = {
        "clinical": folder / "tcga_laml_annot.tsv",
        "time": "days_to_last_followup",
        "event": "Overall_Survival_Status",
        "maf": folder / "tcga_laml.maf.gz",
    }
    maf, clinical = pd.read_csv(options["maf"], sep="\t"), pd.read_csv(options["clinical"], sep="\t", index_col=0)
    followed = set(clinical.index[clinical["days_to_last_followup"] > 0]) & set(maf["Tumor_Sample_Barcode"])
    mutated = maf.query("Hugo_Symbol == 'TP53' and Variant_Classification != 'Silent'")["Tumor_Sample_Barcode"]
    row = analyze.alterations(genes=["TP53"], **options).table.iloc[0]
    assert (row["altered"], row["unaltered"]) == (len(followed & set(mutated)), len(followed - set(mutated)))
    assert row["lower"] > 1

    lesions = pd.read_csv(folder / "all_lesions.conf_99.txt", sep="\t").filter(like="TCGA")
    gained = {sample[:12] for sample in lesions.columns[lesions.iloc[1] > 0]}
    by_gene = analyze.alterations(genes=["KMT2A"], gistic=folder, shallow=True, **options)["genes"]
    assert by_gene["patients_copy_number"].tolist() == [len(gained & followed)]
