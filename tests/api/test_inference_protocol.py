"""/v2 in plain HTTP. tests/full drives it with tritonclient, KServe and MLServer."""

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
        (INFER, {"inputs": [X | {"datatype": "FP8", "data": []}]}, b"", 422, "use one of"),
        (INFER, {"inputs": [X | {"data": [0, 1]}], "outputs": [{"name": "z"}]}, b"", 422, "did you mean 'y'"),
        (INFER, {"inputs": [X | {"data": [0, 1]}] * 2}, b"", 400, "two inputs"),
        (INFER, {"inputs": [X | {"parameters": {"binary_data_size": 8}}]}, b"1234", 400, "has 4 left"),
        (INFER, {"inputs": [X | {"parameters": {"binary_data_size": 8}}]}, bytes(9), 400, "follow the last input"),
        (INFER, {"inputs": [X | {"data": [0, 1]}], "parameters": {"TT": "int32"}}, b"", 422, "'TT' is not a known"),
        (INFER, {"inputs": [X | {"data": [0, 1]}], "paramters": {}}, b"", 422, "did you mean 'parameters'"),
        (INFER, {"inputs": [X | {"data": [0, 1], "shape": [2, 1]}]}, b"", 422, "must have rank 1"),
        (INFER, {"inputs": [], "outputs": [{"name": "y", "parameters": {"classification": 2}}]}, b"", 422, "supported"),
        ("/v2/models/Invert/infer", {}, b"", 404, "there is no op"),
        ("/v2/models/Abs/versions/2/infer", {}, b"", 404, "only version is 1"),
    ],
)
def test_errors_have_the_protocols_form(http, path, request_, data, status, message):
    text = json.dumps(request_).encode()
    response = http.post(path, content=text + data, headers={"Inference-Header-Content-Length": str(len(text))})
    assert (response.status_code, list(response.json())) == (status, ["error"])
    assert message in response.json()["error"]


def tensor(name, shape, data, datatype="INT32", **parameters):
    return {"name": name, "shape": shape, "datatype": datatype, "data": data, "parameters": parameters}


def test_keys_that_other_servers_reserve_are_not_attrs(http):
    request = {
        "model_name": "InvertPermutation",
        "inputs": [tensor("x", [2], [1, 0], content_type="np")],
        "parameters": {"content_type": "np", "headers": {"a": "b"}, "triton_enable_empty_final_response": True},
        "outputs": [{"name": "y", "parameters": {"content_type": "np", "headers": None}}],
    }
    assert http.post(INFER, json=request).json()["outputs"][0]["data"] == [1, 0]


@pytest.mark.parametrize(
    ("op", "inputs", "shape"),
    [
        ("InvertPermutation", [tensor("x", [2, 1], [1, 0])], [2]),
        ("InvertPermutation", [tensor("input-1", [1, 1], [0])], [1]),
        ("ArgMax", [tensor("input", [2, 1], [1, 0]), tensor("dimension", [1], [0])], [1]),
        ("AddV2", [tensor("x", [2, 1], [1, 0]), tensor("y", [1, 3], [1, 2, 3])], [2, 3]),
        (
            "GatherV2",
            [tensor("params", [1, 3], [1, 2, 3]), tensor("indices", [2, 1], [0, 0]), tensor("axis", [1], [0])],
            [2, 1, 3],
        ),
    ],
)
def test_mlservers_extra_axis_is_dropped_only_where_it_can_mean_nothing(http, op, inputs, shape):
    response = http.post(f"/v2/models/{op}/infer", json={"inputs": inputs, "parameters": {"content_type": "np"}})
    assert response.json()["outputs"][0]["shape"] == shape


def test_null_is_nan_only_from_mlservers_codecs(http):
    def absolute(**parameters):
        return http.post("/v2/models/Abs/infer", json={"inputs": [tensor("x", [2], [None, -1], "FP32", **parameters)]})

    assert absolute(content_type="np").json()["outputs"][0]["data"] == ["NaN", 1]
    assert "x[0] = null" in absolute().json()["error"]


def test_a_ref_is_a_parameter(http, client):
    handle = client.put([1, 2, 0])
    response = http.post(INFER, json={"inputs": [], "parameters": {"x": {"ref": handle.ref}}})
    assert response.json()["outputs"][0]["data"] == [2, 0, 1]


@pytest.mark.parametrize(
    ("op", "ranks"),
    [
        ("SparseTensorDenseMatMul", {"a_indices": 2, "a_values": 1, "a_shape": 1, "b": 2, "product": 2}),
        ("SparseConcat", {"indices.0": 2, "values.0": 1, "output_indices": 2}),
        ("SparseMatrixNNZ", {"sparse_matrix.values": 1, "nnz": 0}),
        ("ArgMax", {"input": 2, "dimension": 0, "output": 1}),
    ],
)
def test_metadata_has_typical_ranks(http, op, ranks):
    metadata = http.get(f"/v2/models/{op}").json()
    shapes = {entry["name"]: entry["shape"] for entry in metadata["inputs"] + metadata["outputs"]}
    assert {name: shapes[name] for name in ranks} == {name: [-1] * rank for name, rank in ranks.items()}


def test_loading_models_is_not_advertised(http):
    assert "model_repository" not in http.get("/v2").json()["extensions"]
