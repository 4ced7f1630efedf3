"""A long list gets a result or a clear error, wherever a request has it."""

import pytest

LONG = [1] * 140_000
NEGATE = {"name": "a", "op": "Neg", "inputs": {"x": 1}}
TENSOR = {"name": "x", "datatype": "FP32", "shape": [1], "data": [1]}


@pytest.mark.parametrize(
    ("path", "body"),
    [
        ("/v1/ops/Neg", {"x": 1, "T": LONG}),
        ("/v1/ops/Neg", {"x": {"ref": LONG}}),
        ("/v1/ops/Neg", {"x": {"dtype": LONG, "data": 1}}),
        ("/v1/ops/Neg", {"x": {"dtype": "int8", "shape": LONG, "data": 1}}),
        ("/v1/ops/Sum", {"input": 1, "reduction_indices": [], "keep_dims": LONG}),
        ("/v1/ops/SparseMatrixNNZ", {"sparse_matrix": LONG}),
        ("/v1/graph", {"nodes": LONG}),
        ("/v1/graph", {"nodes": [NEGATE], "outputs": LONG}),
        ("/v1/graph", {"nodes": [NEGATE | {"inputs": {"x": {"from": LONG}}}], "outputs": ["a"]}),
        ("/v2/models/Neg/infer", {"inputs": LONG}),
        ("/v2/models/Neg/infer", {"inputs": [TENSOR | {"shape": LONG}]}),
        ("/v2/models/Neg/infer", {"inputs": [TENSOR | {"parameters": {"binary_data_size": LONG}}]}),
    ],
)
def test_a_long_list_out_of_place_is_a_short_error(http, path, body):
    response = http.post(path, json=body)
    assert response.status_code in (400, 422)
    assert len(response.text) < 600


def test_a_list_input_may_be_long(http):
    indices = [[row] for row in range(30_000)]
    body = {"indices": [indices] * 2, "values": [[1.5] * 30_000] * 2, "shapes": [[30_000]] * 2, "concat_dim": 0}
    reply = http.post("/v1/ops/SparseConcat", json=body).json()
    assert reply["output_indices"]["data"] == [[row] for row in range(60_000)]


def test_mlservers_nulls_are_nans_in_a_long_list(http):
    tensor = TENSOR | {"shape": [140_001], "data": [*LONG, None], "parameters": {"content_type": "np"}}
    reply = http.post("/v2/models/Neg/infer", json={"inputs": [tensor]}).json()
    assert reply["outputs"][0]["data"] == [-1] * 140_000 + ["NaN"]
