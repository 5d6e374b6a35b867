import anndata
import numpy as np
import pandas as pd
import pytest

import prognosig
from prognosig_registry.scoring.composition import composition, tumour_column
from simulation import cell_model, cells, fitted, patients, risk_model

KEY = "prognosig_cell"


@pytest.fixture
def new_cells():
    """The first is empty, and so is refused."""
    data = cells(60, seed=1)
    data.X = data.X.multiply(np.arange(60)[:, None] > 0).tocsr()
    data.layers["counts"], data.obsm["X_umap"], data.uns["note"] = data.X.copy(), np.ones((60, 2)), "kept"
    data.obs["label"] = pd.Categorical(["mine"] * 60)
    data.strings_to_categoricals()
    return data


def test_predictions_go_into_a_copy_that_is_otherwise_the_same(cli, registered, new_cells, tmp_path):
    source, copy = tmp_path / "cells.h5ad", tmp_path / "out.h5ad"
    new_cells.write_h5ad(source)
    before = source.read_bytes()
    assert cli("predict", "cell", source, "-o", copy)[0] == 3
    assert cli("predict", "cell", source, "-o", source)[0] == 2
    assert source.read_bytes() == before

    model, written = prognosig.load("cell"), anndata.read_h5ad(copy)
    expected = model.predict(new_cells)
    assert written.obs[f"{KEY}_label"].tolist()[1:] == expected["label"].tolist()[1:]
    assert written.obs[f"{KEY}_status"].tolist() == ["refused"] + ["ok"] * 59
    np.testing.assert_array_equal(written.obsm[f"{KEY}_probabilities"], expected.filter(like="probability_"))
    assert (
        written.uns[KEY]["composition"]["cells"].tolist()
        == new_cells.obs.groupby("donor", observed=True).size().tolist()
    )
    pd.testing.assert_frame_equal(model.annotate(new_cells).obs, written.obs)
    pd.testing.assert_frame_equal(written.obs.iloc[:, :3], new_cells.obs)
    assert (written.X != new_cells.X).nnz == (written.layers["counts"] != new_cells.X).nnz == 0
    assert (written.uns["note"], written.obsm["X_umap"].sum()) == ("kept", 120)


def test_annotating_again_replaces_only_that_models_answers(cli, registered, tmp_path):
    files = [tmp_path / f"{number}.h5ad" for number in range(3)]
    cells(20).write_h5ad(files[0])
    assert [cli("predict", "cell", files[at], "-o", files[at + 1])[0] for at in (0, 1)] == [0, 0]
    pd.testing.assert_frame_equal(*(anndata.read_h5ad(file).obs for file in files[1:]))


def test_labels_with_slashes_and_risk_models_are_written(tmp_path):
    data = cells(90)
    data.obs["cell_type"] = data.obs["cell_type"].replace({"T1": "CD4+/CD25 T"})
    fitted("celltype", data, label="cell_type", set={"folds": 2}).annotate(data).write_h5ad(tmp_path / "a.h5ad")
    assert "CD4+/CD25 T" in set(anndata.read_h5ad(tmp_path / "a.h5ad").obs["prognosig_m_label"])
    expression, clinical = patients(5)
    scored = risk_model().annotate(anndata.AnnData(expression, clinical))
    assert (
        scored.obs["prognosig_m_risk_score"].tolist() == risk_model().predict(expression, clinical).risk_score.tolist()
    )


def test_an_h5ad_needs_an_h5ad(cli, registered, tmp_path):
    cells(5).to_df().to_csv(tmp_path / "cells.csv")
    status, _, message = cli("predict", "cell", tmp_path / "cells.csv", "-o", tmp_path / "out.h5ad")
    assert (status, "a copy of one h5ad" in message, (tmp_path / "out.h5ad").exists()) == (2, True, False)


def test_unknown_and_refused_cells_are_counted_apart():
    labels = {"a": ["B", "B", "T", "unknown", None], "b": ["B", "T"], "c": ["T", "unknown", "unknown"], None: [None]}
    calls = [label for own in labels.values() for label in own]
    table = composition(calls, [name for name, own in labels.items() for _ in own], ["B", "T"]).set_index("tumour")
    assert table["predominant"].to_dict() == {"(not given)": "", "a": "B", "b": "B = T", "c": "unknown"}
    assert table.loc["a"].tolist() == ["B", 0.5, 5, 1, 1, 0.5, 0.25, 0.25]


def test_a_column_that_names_each_cell_is_no_tumour():
    columns = {"tumour": ["yes", "no", "no"], "patient": ["p", "p", "p"], "sample": ["x", "y", "z"]}
    assert (tumour_column(columns), tumour_column(columns | {"orig.ident": ["s", "s", "t"]})) == (
        "patient",
        "orig.ident",
    )


def test_composition_is_saved_and_never_logged(registered, new_cells, tmp_path):
    result = prognosig.analyze.composition(model="cell", expression=new_cells, by="cell_type", output=tmp_path)
    assert result.table["predominant"].tolist() == result.table["tumour"].tolist() == cell_model().card.labels
    assert (result.summary["refused"], result.files) == (1, {})
    assert {path.name for path in tmp_path.iterdir()} == {"composition-tumours.csv", "composition-tumours.png"}
    with pytest.raises(prognosig.PrognosigError, match="gives a risk"):
        prognosig.analyze.composition(model="risk", expression=new_cells)


@pytest.mark.parametrize("cell", ["SeuratProject", None])
def test_a_column_of_one_value_does_not_pool_the_tumours(cell):
    columns = {"orig.ident": [cell] * 3, "patient": ["p", "p", "q"]}
    assert tumour_column(columns) == "patient"
    assert tumour_column({"orig.ident": [cell] * 3}) == (cell and "orig.ident")


@pytest.mark.parametrize("column", ["donor", "Tumor_ID", "orig.ident"])
def test_a_table_of_cells_has_its_tumours_found_too(registered, new_cells, column):
    table = new_cells.to_df().assign(**{column: new_cells.obs["donor"]})
    result = prognosig.analyze.composition(model="cell", expression=table)
    assert result.table["cells"].tolist() == new_cells.obs.groupby("donor", observed=True).size().tolist()


def test_annotated_probabilities_can_be_edited(registered):
    [probabilities] = prognosig.load("cell").annotate(cells(5)).obsm.values()
    assert probabilities.flags.writeable
