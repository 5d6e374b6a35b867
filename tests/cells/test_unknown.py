import anndata
import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from simulation import cell_model, cells, codes, fitted

NEW = cells(60, seed=1)


def test_a_type_left_out_of_training_is_unknown_and_the_others_are_not():
    data = cells()
    model = fitted("celltype", data[data.obs["cell_type"] != "B"].copy(), label="cell_type", set={"max_genes": 10})
    answers, truth = model.predict(NEW), NEW.obs["cell_type"].to_numpy(str)
    assert np.mean(answers["label"] == np.where(truth == "B", "unknown", truth)) > 0.9
    unknown = answers[answers["label"] == "unknown"]
    assert (set(unknown["status"]), set(unknown["plausible_labels"]), codes(unknown)) == (
        {"ok"},
        {""},
        {"unknown_cell"},
    )
    assert model.card.evidence.metrics["called_unknown"].value < 0.05


def test_good_cells_are_turned_away_and_remarked_on_about_as_seldom_as_promised():
    answers = cell_model().predict(cells(2000, seed=5))
    assert np.mean(answers["label"] == "unknown") < 0.01
    assert answers["notes"].str.contains("other_protocol").mean() < 0.06


def test_the_test_can_be_turned_off():
    model = fitted("celltype", cells(90), label="cell_type", set={"unknown_below": 0, "folds": 2})
    strangers = NEW.to_df().set_axis(np.roll(NEW.var_names, 3), axis=1)
    assert set(cell_model().predict(strangers)["label"]) == {"unknown"}
    assert "unknown" not in set(model.predict(strangers)["label"])


def test_a_cells_answer_does_not_depend_on_its_batch_or_storage():
    counts = NEW.to_df()[:6].astype(float)
    counts.iloc[0] = np.roll(counts.iloc[0], 3)
    counts.iloc[1, 100:104] = np.nan
    alone = pd.concat([cell_model().predict(counts[row : row + 1]) for row in range(6)], ignore_index=True)
    assert_frame_equal(cell_model().predict(counts), alone)
    assert_frame_equal(cell_model().predict(NEW), cell_model().predict(NEW.to_df()))


def test_cell_models_refuse_only_wrong_units_empty_cells_and_missing_genes():
    counts, model = NEW.to_df(), cell_model()
    assert set(model.predict(counts * 20)["status"]) == {"ok"}
    assert codes(model.predict(np.log1p(counts))) == codes(model.predict(counts - counts.mean())) == {"wrong_scale"}
    assert codes(model.predict(counts * 0)) == codes(model.predict(counts * 0 + 1)) == {"empty_sample"}
    assert codes(model.predict(counts.iloc[:, ::2])) == {"missing_genes"}
    silent = counts.assign(**dict.fromkeys(model.card.genes, 0))
    assert set(model.predict(silent)["status"]) == {"ok"}


def test_counts_and_tpm_get_the_same_answers_from_a_model_of_either():
    data = cells()
    tpm = data.to_df().div(data.to_df().sum(axis=1), axis=0) * 1e6
    for model in (cell_model(), fitted("celltype", tpm, data.obs, label="cell_type", set={"max_genes": 50})):
        expected = model.predict(tpm)
        assert np.mean(expected["notes"] == "") > 0.95
        assert_frame_equal(model.predict(tpm / 100), expected)
        assert_frame_equal(model.predict(data), expected)
        assert codes(model.predict(np.log2(tpm + 1))) == {"wrong_scale"}


def test_the_panel_alone_is_labelled_with_a_note():
    data = cells()
    data.obs["total"] = data.X.sum(axis=1)
    model = fitted("celltype", data, label="cell_type", set={"max_genes": 30, "library_size": "total", "folds": 2})
    answers = model.predict(data[:20, model.card.genes].copy())
    assert list(answers["label"]) == list(data.obs["cell_type"][:20])
    assert answers["notes"].str.contains("30 of the 300 genes that tell an unknown cell").all()


@pytest.mark.slow
def test_lung_lines_from_another_protocol(shared):
    data = anndata.read_h5ad(shared / "data/singlecell/tian2019-lung-lines/cells.h5ad")
    training, other = data[data.obs["platform"] == "dropseq"].copy(), data[data.obs["platform"] != "dropseq"].copy()
    answers, truth = (
        fitted("celltype", training, label="cell_line").predict(other),
        other.obs["cell_line"].to_numpy(str),
    )
    known = np.isin(truth, training.obs["cell_line"])
    assert set(answers["status"]) == {"ok"}
    assert np.mean(answers["label"][known] == truth[known]) >= 0.9
    assert np.mean(answers["label"][~known] == "unknown") >= 0.9
    assert answers["notes"][known].str.contains("other_protocol").mean() > 0.5


def test_a_refused_cell_is_not_sent_to_adapt_which_takes_no_cell_model():
    counts = NEW.to_df()[:3]
    logged = fitted("celltype", np.log1p(cells(90).to_df()), cells(90).obs, label="cell_type", set={"folds": 2})
    for answers in (cell_model().predict(np.log1p(counts)), logged.predict(counts)):
        assert codes(answers) == {"wrong_scale"}
        assert not answers["notes"].str.contains("adapt").any()
