import json

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal

import prognosig
from prognosig_contracts.samples import PredictRequest
from prognosig_registry.scoring.batches import from_samples
from prognosig_serving.bodies import ARROW
from prognosig_serving.uniform import read_uniform
from servers import client_of
from simulation import as_samples, cells, patients

ANY = st.sampled_from([None, True, "", "a", "x" * 257, -1, 0, 3, 2.5, 2**70, [], {}])
NUMBERS = st.floats(allow_nan=False, allow_infinity=False) | st.integers(-(2**53), 2**53)
GENES = ["AURKA", "a b", "é"]
SOUND = st.fixed_dictionaries(
    {"expression": st.permutations(GENES).flatmap(lambda genes: st.fixed_dictionaries(dict.fromkeys(genes, NUMBERS)))},
    optional={
        "id": st.text("ab é", max_size=3) | st.integers(0, 9) | st.none(),
        "clinical": st.dictionaries(st.sampled_from(["age", "site"]), st.sampled_from([61, 6.5, " left", True, None])),
        "library_size": st.sampled_from([None, 5, 0.5]),
    },
)


def by_sample(batch):
    return [
        (
            matrix.samples[row],
            dict(zip(matrix.features, matrix.values[row].tolist(), strict=True)),
            {name: cells[row] for name, cells in matrix.annotations.items() if cells[row] or name != "library_size"},
        )
        for matrix in batch
        for row in range(len(matrix.samples))
    ]


@given(st.lists(SOUND, min_size=1, max_size=4), st.booleans())
def test_the_quick_reader_gives_what_the_general_one_does(samples, explain):
    body = json.dumps({"explain": explain, "samples": samples})
    batch, asked = read_uniform(body.encode())
    assert (by_sample(batch), asked) == (by_sample(from_samples(PredictRequest(**json.loads(body)).samples)), explain)


@settings(max_examples=300)
@given(SOUND, st.sampled_from(["id", "expression", "clinical", "library_size", "other", "AURKA", "NEW", "age"]), ANY)
def test_the_quick_reader_accepts_nothing_else(sample, field, value):
    odd = json.loads(json.dumps(sample)) | {"clinical": {}}
    (odd["expression"] if field.isupper() else odd["clinical"] if field == "age" else odd)[field] = value
    body = json.dumps({"samples": [sample, odd]})
    if read := read_uniform(body.encode()):
        assert by_sample(read[0]) == by_sample(from_samples(PredictRequest(**json.loads(body)).samples))
    else:
        assert (field, value) not in [("id", "a"), ("AURKA", 2.5), ("library_size", 3), ("age", None)]


@pytest.mark.parametrize("name", ['a"b', "a\\b", "a\nb", "", "}", "\ud800"])
def test_an_odd_gene_name_is_read_or_left_to_the_general_reader(name):
    read = read_uniform(json.dumps({"samples": [{"expression": {name: 1, "B": 2}}]}).encode())
    assert read is None or by_sample(read[0]) == [("1", {name: 1, "B": 2}, {})]


@pytest.mark.parametrize("model", ["risk", "grade", "cell"])
@pytest.mark.parametrize("explain", [False, True])
def test_an_arrow_answer_is_the_table_that_python_gives(registered, model, explain):
    expression, clinical = (cells(40).to_df(), None) if model == "cell" else patients(40, seed=1)
    expression = expression.astype(float)
    expression.iloc[3] *= -50
    response = client_of(registered).post(
        f"/v1/models/{model}/predict",
        json={"samples": as_samples(expression, clinical), "explain": explain},
        headers={"Accept": ARROW},
    )
    assert response.headers["content-type"] == ARROW
    table = pa.ipc.open_stream(response.content).read_pandas()
    expected = prognosig.load(model).predict(expression, clinical, explain=explain)
    assert list(np.flatnonzero(table["status"] == "refused")) == [3]
    assert_frame_equal(table.astype(expected.dtypes), pd.DataFrame(expected), check_exact=True)


@pytest.mark.parametrize(
    ("accept", "expected"),
    [
        (f"{ARROW}, application/json", ARROW),
        (f"application/json;q=0.1, {ARROW}", ARROW),
        (f"*/*; q=0.2, {ARROW.upper()}; q=0.9", ARROW),
        (f"application/json, {ARROW}", "application/json"),
        (f"{ARROW};q=0, application/json", "application/json"),
        (f"{ARROW};q=0", "application/json"),
        (f"{ARROW}s", "application/json"),
    ],
)
def test_the_answer_is_arrow_only_when_the_client_prefers_it(registered, accept, expected):
    body = {"samples": as_samples(*patients(2, seed=1))}
    response = client_of(registered).post("/v1/models/risk/predict", json=body, headers={"Accept": accept})
    assert (response.status_code, response.headers["content-type"]) == (200, expected)
