import inspect
import json
import subprocess
import sys
from math import comb

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal

import prognosig
from prognosig import analyze
from prognosig_training.stats.enrichment import enrich
from simulation import DRIVERS, GENES, patients

subsets = st.sets(st.sampled_from(GENES[:40]), min_size=1)


@given(subsets, subsets, subsets)
def test_the_p_value_counts_the_draws_that_overlap_as_much(genes, background, members):
    table = enrich(list(genes), list(background), {"set": list(members)}, min_size=1)
    drawn, held = genes & background, members & background
    assert len(table) == bool(held)
    ways = sum(
        comb(len(held), k) * comb(len(background - held), len(drawn) - k)
        for k in range(len(drawn & held), len(drawn) + 1)
    )
    np.testing.assert_allclose(table["p_value"], ways / comb(len(background), len(drawn)))


def test_any_spelling_of_a_gene_counts():
    table = enrich(["STK15", "ENSG00000148773"], GENES, {"set": ["STK6", "mki67", *GENES[2:6]]})
    assert table["genes"].tolist() == ["AURKA MKI67"]


def test_the_command_the_function_the_files_and_the_run_agree(cli, registered, tmp_path):
    expression, _ = patients(20)
    expression.to_csv(tmp_path / "x.csv")
    (tmp_path / "genes.txt").write_text("\n".join(DRIVERS[:5]))
    (tmp_path / "sets.gmt").write_text(
        "\n".join("\t".join([f"=set{at}", "", *GENES[at : at + 8]]) for at in (0, 3, 50))
    )
    options = {"genes": "genes.txt", "background": "x.csv", "gene-sets": "sets.gmt", "output": "out"}
    status, out, _ = cli("analyze", "enrichment", *(f"--{k}={tmp_path / v}" for k, v in options.items()), "--json")
    printed = json.loads(out)
    result = analyze.enrichment(genes=DRIVERS[:5], background=expression, gene_sets=tmp_path / "sets.gmt")
    assert (status, printed["summary"]) == (0, result.summary)
    assert_frame_equal(pd.DataFrame(printed["tables"]["sets"]), result.table)
    assert pd.read_csv(tmp_path / "out/enrichment-sets.csv")["gene_set"].tolist() == ["'=set0", "'=set3", "'=set50"]
    client = registered.client()
    run = client.get_run(printed["run_id"])
    assert (run.info.status, run.data.metrics["sets_enriched"], run.data.params["fdr"]) == ("FINISHED", 2, "0.05")
    assert {one.path for one in client.list_artifacts(run.info.run_id)} == {"sets.csv", "sets.png"}
    assert inspect.signature(analyze.enrichment).parameters["gene_sets"].default == "hallmark"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"background": None}, "needs --background"),
        ({"frd": 0.1}, "Did you mean 'fdr'"),
        ({"fdr": 2}, "less than or equal to 1"),
        ({"genes": ["TP53"]}, "None of the --genes"),
        ({"genes": GENES}, "--genes-where"),
        ({"min_size": 200}, "No gene set has 200"),
    ],
)
def test_bad_options_name_the_remedy(options, message):
    with pytest.raises(prognosig.PrognosigError, match=message):
        analyze.enrichment(**{"genes": DRIVERS, "background": GENES} | options)


def test_listing_the_analyses_imports_no_heavy_library():
    command = [sys.executable, "-X", "importtime", "-m", "prognosig", "analyze", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "enrichment" in done.stdout
    assert not [library for library in ("numpy", "pandas") if library in done.stderr]
