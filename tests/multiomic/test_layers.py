"""Each layer's units and scale are its own, and cohorts are merged inside the folds."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from prognosig import Model, PrognosigError
from prognosig_registry.bundle import Bundle
from prognosig_training.adapt import Reference, adapt
from simulated_layers import MIRNAS, layers
from simulation import DRIVERS, SURVIVAL, cells, codes, fitted, patients

GENES, MIRNA, CLINICAL = layers()
NEW_GENES, NEW_MIRNA, _ = layers(60, seed=1)
PANEL = [*DRIVERS[:3], *MIRNAS[:2]]


def counts(logs):
    return (2**logs).round()


def trained(genes, mirna, panel=PANEL, **settings):
    return fitted("cox", [genes, mirna], CLINICAL, **SURVIVAL, genes=panel, set={"random_panels": 0} | settings)


@cache
def model():
    return trained(GENES, MIRNA)


def notes(model, genes, mirna):
    answers = model.predict(genes.join(mirna))
    assert set(answers["status"]) == {"refused"}
    return answers["notes"]


def test_sound_samples_are_answered_alike_with_and_without_the_anchors():
    whole, panel = (model().predict(NEW_GENES.join(NEW_MIRNA)[kept]) for kept in (slice(None), PANEL))
    assert set(whole["status"]) == set(panel["status"]) == {"ok"}
    assert_allclose(whole["risk_score"], panel["risk_score"])
    assert [one.name for one in model().card.input.layers] == ["gene layer", "miRNA layer"]


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [(lambda x: 2**x, "unlogged"), (lambda x: x + 1, "higher than in training"), (lambda x: x - x.mean(), "z-scores")],
)
def test_one_layer_on_the_wrong_scale_is_refused_by_name(spoil, cause):
    assert notes(model(), NEW_GENES, spoil(NEW_MIRNA)).str.contains(f"In the miRNA layer: .*{cause}").all()
    assert notes(model(), spoil(NEW_GENES), NEW_MIRNA).str.contains(f"In the gene layer: .*{cause}").all()


def test_unlogged_mirnas_are_refused_in_a_bare_panel_too():
    assert notes(model(), NEW_GENES[PANEL[:3]], 2 ** NEW_MIRNA[PANEL[3:]]).str.contains("miRNA layer").all()


def test_layers_may_be_in_different_units():
    mixed = trained(GENES, 2**MIRNA - 1)
    assert [one.transform for one in mixed.card.input.layers] == ["none", "log2"]
    ours, logged = mixed.predict(NEW_GENES.join(2**NEW_MIRNA - 1)), model().predict(NEW_GENES.join(NEW_MIRNA))
    assert_allclose(ours["risk_score"], logged["risk_score"], atol=1e-4)
    assert notes(mixed, NEW_GENES, NEW_MIRNA).str.contains("miRNA layer: .*already logged").all()


def test_each_layer_of_counts_has_its_own_total(tmp_path):
    counted = trained(counts(GENES), counts(MIRNA))
    scoring = type(counted.bundle.scoring).model_validate_json(counted.bundle.scoring.model_dump_json())
    counted = Model(Bundle(counted.card, scoring, counted.bundle.learner))
    counts(NEW_GENES).to_csv(tmp_path / "genes.csv")
    (counts(NEW_MIRNA) * 7).to_csv(tmp_path / "mirna.csv")
    deeper = counted.predict([tmp_path / "mirna.csv", tmp_path / "genes.csv"])
    assert np.mean(deeper["status"] == "ok") > 0.95
    assert_allclose(deeper["risk_score"], counted.predict(counts(NEW_GENES.join(NEW_MIRNA)))["risk_score"], atol=1e-6)
    partial = notes(counted, counts(NEW_GENES), counts(NEW_MIRNA[PANEL[3:]]))
    assert partial.str.contains("miRNA layer: .*total over 120 genes").all()


def test_ranks_are_taken_within_each_layer():
    ranked = fitted(
        "svm-rfe", [GENES, MIRNA], CLINICAL, label="er_status", set={"transform": "rank", "random_panels": 0}
    )
    usual, shifted = (ranked.predict(NEW_GENES.join(NEW_MIRNA + shift)) for shift in (0, 20))
    pd.testing.assert_frame_equal(usual, shifted)
    assert set(usual["status"]) == {"ok"}


def test_a_layer_that_the_model_does_not_use_is_not_asked_for():
    only = trained(counts(GENES), MIRNA, MIRNAS[:2])
    assert (only.card.input.transform, only.card.input.layers) == ("none", [])
    assert set(only.predict(NEW_MIRNA)["status"]) == {"ok"}


def test_a_sample_that_failed_in_one_layer_is_left_out():
    failed = counts(MIRNA).mul(np.arange(200) >= 2, axis=0)
    assert trained(GENES, failed).card.data.dropped == {"not in every expression layer": 2}


def test_cells_with_several_totals_are_refused():
    first = cells()
    with pytest.raises(PrognosigError, match="one total for each cell"):
        fitted("celltype", [first[:, :200].copy(), first[:, 200:].copy()], label="cell_type")


@pytest.mark.parametrize("files", [list, lambda both: both[0].join(both[1])])
def test_adapting_keeps_the_layers_apart(files):
    elsewhere = NEW_GENES + 2, 2**NEW_MIRNA
    adapted = Model(adapt(model().bundle, Reference(files(elsewhere), same_case_mix=True), "adapted"))
    ours, parents = adapted.predict(elsewhere[0].join(elsewhere[1])), model().predict(NEW_GENES.join(NEW_MIRNA))
    assert np.corrcoef(ours["risk_score"], parents["risk_score"])[0, 1] > 0.98
    assert notes(adapted, elsewhere[0], NEW_MIRNA).str.contains("miRNA layer").all()


HOME, OUTCOMES = patients(240)
_random = np.random.default_rng(0)
ABROAD = (HOME[100:] - HOME.mean()) * _random.uniform(0.5, 2, 300) + _random.normal(0, 2, 300)


def merged(expression, clinical=OUTCOMES, **settings):
    settings = {"folds": 3, "random_panels": 0} | settings
    return fitted("cox", expression, clinical, **SURVIVAL, genes=DRIVERS, set=settings)


def test_merged_cohorts_give_the_model_of_one_platform():
    one, both = merged(HOME), merged([HOME[:100], ABROAD.iloc[:, :250]], batch="file", random_panels=3)
    alone, corrected = (it.card.evidence.metrics["c_index"].value for it in (one, both))
    assert abs(alone - corrected) < 0.01
    new = patients(50, seed=1)[0]
    assert np.corrcoef(both.predict(new)["risk_score"], one.predict(new)["risk_score"])[0, 1] > 0.98
    assert codes(both.predict(ABROAD)) == {"wrong_scale"}
    assert "50 features are not in every cohort, and 250 are." in both.card.data.remarks


def test_a_column_may_name_the_batches_and_the_reference():
    clinical, together = OUTCOMES.assign(lab=np.repeat(["x", "y"], [100, 140])), pd.concat([HOME[:100], ABROAD])
    assert set(merged(together, clinical, batch="lab").predict(ABROAD)["status"]) == {"ok"}
    assert set(merged(together, clinical, batch="lab", reference_batch="x").predict(HOME[:100])["status"]) == {"ok"}


@pytest.mark.parametrize(
    ("expression", "settings", "message"),
    [
        ([HOME[:100], ABROAD], {}, "add `--set batch=file`"),
        ([HOME[:101], ABROAD], {"batch": "file"}, "Several cohorts have the samples patient-0-100"),
        ([2 ** HOME[:100], ABROAD], {"batch": "file"}, "different units"),
        ([HOME[:100], ABROAD[:5]], {"batch": "file"}, "10 samples a batch"),
        ([HOME[:100], ABROAD], {"batch": "file", "reference_batch": 3}, "No sample has file=3"),
        ([HOME[:100], ABROAD], {"batch": "file", "sites": "file"}, "do not give the batches as `--set sites`"),
        (HOME, {"batch": "os_event"}, "is the outcome"),
        (HOME, {"reference_batch": "1"}, "needs batch"),
    ],
)
def test_what_cannot_be_merged_is_refused(expression, settings, message):
    with pytest.raises(PrognosigError, match=message):
        merged(expression, **settings)
