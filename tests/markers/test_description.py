import io

import anndata
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import roc_auc_score

import prognosig
from prognosig_training.assembly.gene_list import listed_genes
from prognosig_training.draft import Draft
from prognosig_training.figures.style import as_png
from prognosig_training.gene_sets import gene_sets
from prognosig_training.job import fit
from prognosig_training.markers import describe_markers
from prognosig_training.markers.clusters import find_markers
from prognosig_training.markers.heat_map import marker_heat_map
from prognosig_training.markers.ranking import auc_by_type, cells_to_describe
from prognosig_training.progress import Progress
from simulation import GENES, SURVIVAL, cell_model, cohort_of, patients, recipe_for

PROGRAMMES = {"dividing": "E2F_TARGETS", "muscle": "MYOGENESIS", "starved": "HYPOXIA"}


@settings(max_examples=10)
@given(st.integers(0, 10_000), st.integers(2, 4))
def test_auc_is_scikit_learns_with_ties(seed, types):
    profiles, codes = np.random.default_rng(seed).poisson(0.7, (2, 30)).astype(float), np.arange(30) % types
    expected = [[roc_auc_score(codes == code, gene) for code in range(types)] for gene in profiles]
    np.testing.assert_allclose(auc_by_type(profiles, codes, types), expected)


def test_a_large_set_is_thinned_but_keeps_a_rare_type():
    codes = np.r_[np.zeros(99_970, int), np.ones(30, int)]
    common, rare = np.bincount(codes[cells_to_describe(codes)])
    assert (common <= 2000, rare) == (True, 30)


def test_planted_programmes_are_found_named_and_enriched():
    sets, kind = gene_sets(), np.arange(150) % 3
    planted = {name: sets[f"HALLMARK_{one}"][100:120] for name, one in PROGRAMMES.items()}
    panel = [gene for genes in planted.values() for gene in genes]
    rates = np.ones((150, 350))
    rates[:, :60] += 6 * (kind[:, None] == np.arange(60) // 20)
    ids = [f"cell-{number}" for number in range(150)]
    obs = pd.DataFrame({"type": np.array(list(planted))[kind]}, ids)
    cells = anndata.AnnData(np.random.default_rng(0).poisson(rates * 3), obs, pd.DataFrame(index=panel + GENES[10:]))
    draft = Draft(cell_model().bundle, {}).with_card(genes=panel)
    draft = describe_markers(draft, cohort_of("celltype", cells, label="type"))

    card, table = draft.bundle.card, pd.read_csv(io.BytesIO(draft.files["markers.csv"]))
    assert table["gene"].tolist() == card.genes
    assert table["auc"].is_monotonic_decreasing
    enriched = pd.read_csv(io.BytesIO(draft.files["marker_enrichment.csv"])).groupby("cluster")["gene_set"].first()
    assert sum(size for _, size, *_ in draft.findings[1].rows) == 60
    for name, size, marks, _, hallmarks in draft.findings[1].rows:
        marked = marks.split()[0]
        assert set(card.clusters[name]) <= set(card.clusters[marked]) == set(planted[marked])
        assert enriched[marked] == f"HALLMARK_{PROGRAMMES[marked]}"
        assert size < 5 or hallmarks.startswith(enriched[marked])
    assert not any(b"cell-" in content for content in draft.files.values())


@pytest.mark.parametrize("genes", [1, 2, 3, 1030])
def test_any_panel_is_described(genes):
    codes = np.arange(20) % 2
    values = np.random.default_rng(0).normal(size=(20, genes)) + 3 * codes[:, None]
    values[0, 0], values[:, 1:2] = np.nan, 7
    markers = find_markers(values, [f"g{number}" for number in range(genes)], codes, ["c1", "$C2$"])
    assert sum(len(cluster.members) for cluster in markers.clusters) == min(genes, 1000)
    assert markers.clusters[0].name == "GC1"
    assert markers.genes[-1] == ("g1" if genes > 1 else "g0")
    assert "g0" in markers.groups()["$C2$"]
    assert genes > 1 or as_png(marker_heat_map(markers)).startswith(b"\x89PNG")


def test_cox_screens_the_markers_of_a_cell_type_unless_told_not_to(registered):
    marked = prognosig.load("cell").card.clusters["B"]
    recipes = [recipe_for("cox", *patients(), **SURVIVAL, genes="cell:B", set=own) for own in ({}, {"screen": False})]
    screened, whole = (fit(recipe, Progress(), listed_genes(recipe, registered))[0].card for recipe in recipes)
    assert set(screened.genes) < set(whole.genes) == set(marked)
