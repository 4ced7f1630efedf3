"""The listing, `:call`, /v2 and the docs of models."""

import numpy as np
import orjson
import pytest

from opwire.wire import safetensors

BINARY = {"Content-Type": safetensors.MEDIA_TYPE}
JSON_REPLY = {"Accept": "application/json"}


def test_listing(models):
    listed = {model.pop("name"): model for model in models.get("/v1/models").json()["models"]}
    vector = {"dtype": "float32", "shape": [None], "kind": "dense"}
    signatures = {"serving_default": {"inputs": {"x": vector}, "outputs": {"y": vector}, "error": None}}
    assert listed["double"] == {"version": 7, "state": "AVAILABLE", "signatures": signatures, "error": None}
    assert "node 'step' (NoSuchOp)" in listed["lookup"]["signatures"]["train"]["error"]
    assert "saved_model.pb is cut short" in listed["broken"].pop("error")
    assert listed["broken"] == {"version": 4, "state": "FAILED", "signatures": {}}


@pytest.mark.parametrize("path", ["double", "double/versions/7", "double/signatures/serving_default"])
def test_json(models, path):
    reply = models.post(f"/v1/models/{path}:call", json={"x": [1, 2]})
    assert reply.json() == {"y": {"dtype": "float32", "shape": [2], "data": [2, 4]}}
    assert reply.headers["Opwire-Model-Version"] == "7"
    assert "compute;dur=" in reply.headers["Server-Timing"]


def test_safetensors_with_a_dot_in_a_name(models):
    tensors = {"a.1": np.float32([[1.5]]), "b%": np.arange(3)}
    body = bytes(safetensors.encode(tensors))
    assert models.post("/v1/models/echo:call", content=body, headers=BINARY).content == body


def test_signature_flat_keep_and_refs(models):
    rows = models.post("/v1/models/lookup:call?signature=rows&flat=true&device=cpu", json={"ids": [2, 0]}).json()
    assert rows == {"rows": {"dtype": "float32", "shape": [2, 2], "data": [4, 5, 0, 1]}}
    ref = {"ref": models.post("/v1/models/double:call?keep=true", json={"x": [1, 2]}).json()["y"]["ref"]}
    body = bytes(safetensors.encode({"ids": np.int64([1]), "weights": ref}))
    for _ in range(2):
        reply = models.post("/v1/models/lookup:call", content=body, headers=BINARY | JSON_REPLY).json()
        assert (reply["rows"]["data"], reply["doubled"]["data"]) == ([[2, 3]], [4, 8])


@pytest.mark.parametrize(
    ("path", "body", "status", "detail", "blamed"),
    [
        ("double:call", {}, 422, "x is missing", {"argument": "x"}),
        ("double:call", {"x": [1], "xx": 1}, 422, "did you mean 'x'", {"argument": "xx"}),
        ("column:call", {"x": [1]}, 422, "x is float32[1], but the signature takes float32[?, 1]", {"argument": "x"}),
        ("double:call", {"x": {"dtype": "int32", "data": [1]}}, 422, "x is int32[1]", {"argument": "x"}),
        ("double:call", {"x": {"from": "a"}}, 422, "only the arguments of a graph", {"argument": "x"}),
        ("double:call", {"x": {"ref": "gone"}}, 404, "gone", {"argument": "x"}),
        ("lookup:call", {"ids": [0.5], "weights": []}, 422, "ids[0] = 0.5", {"argument": "ids"}),
        ("lookup:call", {"ids": [3], "weights": []}, 422, "3", {"node": "gather"}),
        ("lookup:call?signature=train", {}, 422, "NoSuchOp", {"argument": "signature"}),
        ("lookup:call?signature=row", {}, 404, "did you mean 'rows'", {}),
        ("doubel:call", {}, 404, "did you mean 'double'", {}),
        ("double/versions/6:call", {}, 404, "serves version 7", {}),
        ("double/versions/x:call", {}, 404, "versions are numbers", {}),
        ("broken:call", {}, 404, "cut short", {}),
    ],
)
def test_errors(models, path, body, status, detail, blamed):
    problem = models.post(f"/v1/models/{path}", json=body).json()
    assert detail in problem["detail"]
    assert (blamed | {"status": status}).items() <= problem.items()


def test_metrics_have_only_the_folders_names(model_server, models):
    def counts():
        return [model_server.metric(name, model="single") for name in ("calls_total", "errors_total")]

    before = counts()
    models.post("/v1/models/single:call", json={"x": [1]})
    models.post("/v1/models/single:predict", json={})
    models.post("/v2/models/single/infer", json={})
    for path in ("/v1/models/made_up:call", "/v1/models/made_up:predict", "/v2/models/made_up/infer"):
        models.post(path, json={})
    assert np.subtract(counts(), before).tolist() == [3, 2]
    assert model_server.metric("model_version", model="double") == 7
    assert model_server.metric("model_failed_versions", model="broken") == 1
    assert "made_up" not in models.get("/metrics").text


def test_each_signature_has_a_typed_entry_whose_example_runs(models):
    document = models.get("/openapi.json").json()
    entries = {path: item["post"] for path, item in document["paths"].items() if "/lookup" in path}
    predict = entries.pop(path := "/v1/models/lookup:predict")
    assert models.post(path, json=predict["requestBody"]["content"]["application/json"]["example"]).is_success
    assert sorted(entries) == ["/v1/models/lookup/signatures/rows:call", "/v1/models/lookup:call"]
    for path, entry in entries.items():
        request = entry["requestBody"]["content"]["application/json"]
        literal, *others = request["schema"]["properties"]["ids"]["anyOf"]
        assert literal == {"type": "array", "items": {"type": "integer"}}
        assert {other["$ref"].rpartition("/")[2] for other in others} <= document["components"]["schemas"].keys()
        outputs = entry["responses"]["200"]["content"]["application/json"]["schema"]["properties"]
        assert models.post(path, json=request["example"]).json().keys() == outputs.keys()


def test_inference_protocol_metadata(models):
    metadata = models.get("/v2/models/lookup/versions/1?signature=rows").json()
    assert metadata["inputs"] == [{"name": "ids", "datatype": "INT64", "shape": [-1]}]
    assert models.get("/v2/models/column/config").json()["output"] == [
        {"name": "y", "data_type": "TYPE_FP32", "dims": [-1, 1]}
    ]
    ready = [models.get(f"/v2/models/{path}/ready").is_success for path in ("double", "double/versions/1", "broken")]
    assert ready == [True, False, False]
    index = {entry["name"]: (entry["version"], entry["state"]) for entry in models.post("/v2/repository/index").json()}
    assert (index["Abs"], index["double"], index["broken"]) == (("1", "READY"), ("7", "READY"), ("4", "UNAVAILABLE"))


def test_inference_protocol_in_binary_and_again(models):
    ids = {"name": "ids", "datatype": "INT64", "shape": [1], "parameters": {"binary_data_size": 8}}
    head = orjson.dumps({"inputs": [ids], "parameters": {"signature": "rows"}})
    headers = {"Inference-Header-Content-Length": str(len(head))}
    for row in (1, 2):
        reply = models.post("/v2/models/lookup/infer", content=head + np.int64(row).tobytes(), headers=headers).json()
        assert reply["outputs"] == [
            {"name": "rows", "datatype": "FP32", "shape": [1, 2], "data": [2 * row, 2 * row + 1]}
        ]


def test_inference_protocol_checks_inputs_and_undoes_mlservers_padding(models):
    x = {"name": "x", "datatype": "FP32", "shape": [2, 1], "data": [1, 2]}

    def infer(**request):
        return models.post("/v2/models/double/infer", json=request).json()

    assert "x is float32[2, 1]" in infer(inputs=[x])["error"]
    assert "signatur is not an input" in infer(inputs=[x], parameters={"signatur": ""})["error"]
    ref = models.post("/v1/tensors", json={"value": {"dtype": "float32", "data": [4]}}).json()["ref"]
    assert infer(inputs=[], parameters={"x": {"ref": ref}})["outputs"][0]["data"] == [8]
    reply = infer(inputs=[x | {"name": "input-1"}], parameters={"content_type": "np"})
    assert (reply["model_version"], reply["outputs"][0]["data"]) == ("7", [2, 4])
