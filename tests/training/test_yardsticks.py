import numpy as np
import pandas as pd
import pytest
from scipy import stats

import prognosig
from prognosig import PrognosigError
from prognosig_contracts.files import read_gene_sets
from prognosig_contracts.verdict import verdict
from simulation import DRIVERS, GENES, SURVIVAL, fitted, patients, register, risk_model


def by_name(model):
    return {one.name: one for one in model.card.evidence.yardsticks}


@pytest.fixture
def signatures(tmp_path):
    sets = {"true": DRIVERS, "noise": GENES[100:110], "absent": ["TP53", "EGFR", "AURKA"]}
    path = tmp_path / "known.gmt"
    path.write_text("".join(f"{name}\t\t" + "\t".join(genes) + "\n" for name, genes in sets.items()))
    return str(path)


@pytest.mark.parametrize(("method", "outcome"), [("coxnet", SURVIVAL), ("svm-rfe", {"label": "grade"})])
def test_a_real_signature_beats_noise_but_not_its_equal(method, outcome, signatures):
    settings = {"max_genes": 5, "signatures": signatures, "compare_with": "size_mm,site", "random_panels": 40}
    model = fitted(method, *patients(300), **outcome, set=settings)
    assert {name: one.result for name, one in by_name(model).items()} == {
        "clinical data alone": "better",
        "random gene panels": "better",
        "true": "no clear difference",
        "noise": "better",
        "absent": "not evaluable",
    }
    absent, true, evidence = by_name(model)["absent"], by_name(model)["true"], model.card.evidence
    assert (absent.genes, absent.genes_found) == (3, 1)
    assert true.difference.value == pytest.approx(evidence.metrics[evidence.primary_metric].value - true.estimate.value)
    assert true.difference.upper - true.difference.lower < true.estimate.upper - true.estimate.lower
    assert "Not clearly better than true, refitted here." in verdict(model.card)


def test_when_every_gene_follows_the_risk_a_signature_is_no_discovery():
    expression, clinical = patients(200)
    risk = expression["AURKA"].to_numpy()[:, None]
    model = fitted("coxnet", expression + risk, clinical, **SURVIVAL, set={"max_genes": 10, "random_panels": 40})
    assert model.card.evidence.beats_chance
    assert by_name(model)["random gene panels"].result != "better"


def test_clinical_data_alone_is_a_cox_model_on_the_same_folds():
    expression, clinical = patients(150)
    as_gene = expression.assign(AURKA=clinical["age"] / 10)
    model = fitted("cox", as_gene, clinical, **SURVIVAL, genes=["AURKA"], set={"compare_with": "age"})
    assert by_name(model)["clinical data alone"].difference.value == pytest.approx(0, abs=1e-12)


def test_optimism_and_unstable_genes_show():
    expression, clinical = patients(100)
    shuffled = clinical.sample(frac=1, random_state=0).set_axis(clinical.index)
    evidence = fitted("cox", expression, shuffled, **SURVIVAL).card.evidence
    assert evidence.in_sample["c_index"] > evidence.metrics["c_index"].value + 0.1
    assert np.mean(list(evidence.selection.values())) < 0.8
    assert set(risk_model().card.evidence.selection.values()) == {1}


def test_subgroups_and_sites_show_where_a_model_fails():
    expression, clinical = patients(360)
    left = (clinical["site"] == "left").to_numpy()
    expression.loc[left] = expression.loc[left].sample(frac=1, random_state=0).to_numpy()
    clinical["rare"] = np.where(np.arange(360) < 6, "yes", "no")
    settings = {"subgroups": "site,rare", "sites": "site", "random_panels": 0}
    evidence = fitted("cox", expression, clinical, **SURVIVAL, genes=DRIVERS[:3], set=settings).card.evidence
    for parts in (evidence.subgroups, evidence.sites):
        found = {one.level: one.estimate for one in parts}
        assert found["left"].lower < 0.5 < found["right"].lower
    assert evidence.subgroups[-1].estimate is None
    assert "c_index_site_left_out" in evidence.metrics


def test_leaving_one_out_pools_the_folds():
    settings = {"folds": "loo", "max_genes": 5, "random_panels": 0, "inner_folds": 2}
    evidence = fitted("svm-rfe", *patients(50), label="er_status", genes=GENES[:30], set=settings).card.evidence
    assert evidence.scheme == "nested, one patient left out, folds pooled"
    assert evidence.beats_chance


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"compare_with": "os_months"}, "is the outcome"),
        ({"subgroups": "os_months"}, "column of categories"),
        ({"signatures": "nowhere.gmt"}, "Check the path"),
        ({"cutoff": 1, "cutoff_percentile": 50}, "not both"),
        ({"cutoff": 1, "risk_groups": 3}, "two different ones"),
        ({"strata": "os_event"}, "cannot be the strata"),
    ],
)
def test_a_wrong_setting_says_why(settings, message):
    with pytest.raises(PrognosigError, match=message):
        fitted("coxnet", *patients(60), **SURVIVAL, set=settings)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_gmt_file_saved_by_a_spreadsheet_reads_the_same(tmp_path, encoding):
    rows = [["one", "", "ESR1 ", "PGR", "PGR"], ["two, more", "note", "BCL2", None, None]]
    pd.DataFrame(rows).to_csv(
        tmp_path / "a.gmt", sep="\t", header=False, index=False, encoding=encoding, lineterminator="\r\n"
    )
    assert read_gene_sets(tmp_path / "a.gmt") == {"one": ["ESR1", "PGR"], "two, more": ["BCL2"]}


def test_ranks_over_cohorts(registered, signatures):
    settings = {"signatures": signatures, "random_panels": 5}
    cards = [
        register(
            registered, fitted("cox", *patients(100, seed), **SURVIVAL, genes=DRIVERS[:2], set=settings), f"site{seed}"
        )
        for seed in range(3)
    ]
    result = prognosig.analyze.rank(models=[f"{card.name}@1" for card in cards])
    figures = np.array(
        [
            [
                card.evidence.metrics["c_index"].value,
                *(one.estimate.value for one in card.evidence.yardsticks if one.estimate),
            ]
            for card in cards
        ]
    )
    assert list(result["ranks"]["mean_rank"]) == pytest.approx(sorted(stats.rankdata(-figures, axis=1).mean(axis=0)))
    assert result.summary["friedman_p"] == pytest.approx(stats.friedmanchisquare(*figures.T).pvalue)
    assert result["pairs"].query("first == 'true' and second == 'noise'")["wilcoxon_p"].item() == 0.25
    ratios = prognosig.analyze.rank(models=[f"{card.name}@1" for card in cards], metric="hazard_ratio")["figures"]
    assert list(ratios["cox"]) == [card.evidence.metrics["hazard_ratio"].value for card in cards]
    assert (ratios["true"] > ratios["noise"]).all()
    with pytest.raises(PrognosigError, match="Leave one out"):
        prognosig.analyze.rank(models="site0@1,site0@1")


def test_leaving_one_out_scores_noise_at_chance():
    expression, clinical = patients(30)
    settings, areas = {"folds": "loo", "random_panels": 0, "inner_folds": 2, "cost": 0.01}, []
    for seed in range(8):
        coin = clinical.assign(coin=np.random.default_rng(seed).permutation(30) % 2)
        areas.append(
            fitted("svm-rfe", expression, coin, label="coin", genes=GENES[20:25], set=settings)
            .card.evidence.metrics["auc"]
            .value
        )
    assert np.mean(areas) == pytest.approx(0.5, abs=0.1)
