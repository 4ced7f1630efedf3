"""/v2 in plain HTTP. tests/full drives it with tritonclient."""

import json

import pytest

INFER = "/v2/models/InvertPermutation/infer"
X = {"name": "x", "shape": [2], "datatype": "INT32"}


def test_json_inference_with_attrs_and_dotted_names(http):
    parts = {"dense_shape": [1, 2], "row_pointers": [0, 1], "col_indices": [1]}
    inputs = [{"name": f"input.{n}", "shape": [len(d)], "datatype": "INT64", "data": d} for n, d in parts.items()]
    inputs.append({"name": "input.values", "shape": [1], "datatype": "FP32", "data": [2.5]})
    request = {
        "id": "a",
        "inputs": inputs,
        "parameters": {"conjugate": True},
        "outputs": [{"name": "output.row_pointers"}],
    }
    assert http.post("/v2/models/SparseMatrixTranspose/versions/1/infer", json=request).json() == {
        "model_name": "SparseMatrixTranspose",
        "model_version": "1",
        "id": "a",
        "outputs": [{"name": "output.row_pointers", "datatype": "INT32", "shape": [3], "data": [0, 0, 1]}],
    }


@pytest.mark.parametrize(
    ("path", "request_", "data", "status", "message"),
    [
        (INFER, {"inputs": [X | {"data": [0, 5]}]}, b"", 422, "x[1] = 5"),
        (INFER, {"inputs": [X | {"datatype": "BYTES", "data": []}]}, b"", 422, "use one of"),
        (INFER, {"inputs": [X | {"data": [0, 1]}], "outputs": [{"name": "z"}]}, b"", 422, "did you mean 'y'"),
        (INFER, {"inputs": [X | {"data": [0, 1]}] * 2}, b"", 400, "two inputs"),
        (INFER, {"inputs": [X | {"parameters": {"binary_data_size": 8}}]}, b"1234", 400, "has 4 left"),
        (INFER, {"inputs": [X | {"parameters": {"binary_data_size": 8}}]}, bytes(9), 400, "follow the last input"),
        ("/v2/models/Invert/infer", {}, b"", 404, "there is no op"),
        ("/v2/models/Abs/versions/2/infer", {}, b"", 404, "only version is 1"),
    ],
)
def test_errors_have_the_protocols_form(http, path, request_, data, status, message):
    text = json.dumps(request_).encode()
    response = http.post(path, content=text + data, headers={"Inference-Header-Content-Length": str(len(text))})
    assert (response.status_code, list(response.json())) == (status, ["error"])
    assert message in response.json()["error"]
