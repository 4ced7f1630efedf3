"""TensorFlow Serving's REST API."""

import numpy as np
import pytest


def test_status(models):
    available = {"version": "7", "state": "AVAILABLE", "status": {"error_code": "OK", "error_message": ""}}
    for path in ("double", "double/versions/7"):
        assert models.get(f"/v1/models/{path}").json() == {"model_version_status": [available]}
    (failed,) = models.get("/v1/models/broken").json()["model_version_status"]
    assert (failed["state"], "cut short" in failed["status"]["error_message"]) == ("END", True)
    for path in ("nothing", "double/versions/1", "double/versions/1/metadata", "double/labels/stable"):
        reply = models.get(f"/v1/models/{path}")
        assert (reply.status_code, list(reply.json())) == (404, ["error"])


def test_metadata(models):
    metadata = models.get("/v1/models/column/metadata").json()
    assert metadata["model_spec"] == {"name": "column", "signature_name": "", "version": "1"}
    signature = metadata["metadata"]["signature_def"]["signature_def"]["serving_default"]
    shape = {"dim": [{"size": "-1", "name": ""}, {"size": "1", "name": ""}], "unknown_rank": False}
    assert signature["inputs"] == {"x": {"dtype": "DT_FLOAT", "tensor_shape": shape, "name": "x"}}


@pytest.mark.parametrize(
    ("model", "request_body", "reply"),
    [
        ("double", {"instances": [1, 2.5]}, {"predictions": [2, 5]}),
        ("double/versions/7", {"instances": [{"x": 1}, {"x": 2}], "signature_name": ""}, {"predictions": [2, 4]}),
        ("double", {"inputs": [1, 2]}, {"outputs": [2, 4]}),
        ("double", {"inputs": {"x": [], "unused": 1}}, {"outputs": []}),
        ("column", {"instances": [[1], [2]]}, {"predictions": [[2], [4]]}),
        ("column", {"instances": [1, 2]}, {"predictions": [2, 4]}),
        ("single", {"instances": [[1], [2]]}, {"predictions": [[2], [4]]}),
        ("lookup", {"signature_name": "rows", "instances": [2]}, {"predictions": [[4, 5]]}),
        (
            "lookup",
            {"instances": [{"ids": 2, "weights": 1}, {"weights": 3, "ids": 0}]},
            {"predictions": [{"rows": [4, 5], "doubled": 2}, {"rows": [0, 1], "doubled": 6}]},
        ),
        ("lookup", {"inputs": {"ids": [1], "weights": [1, 2]}}, {"outputs": {"rows": [[2, 3]], "doubled": [2, 4]}}),
        ("echo", {"inputs": {"a.1": 1.5, "b%": 2}}, {"outputs": {"a.1": 1.5, "b%": 2}}),
    ],
)
def test_predict(models, model, request_body, reply):
    assert models.post(f"/v1/models/{model}:predict", json=request_body).json() == reply


@pytest.mark.parametrize(("count", "shape"), [(3, (2, 0)), (3, (1, 1, 1)), (9000, (2, 3)), (2, (300, 200))])
def test_rows_of_several_outputs(models, count, shape):
    values = np.random.default_rng(0).integers(-999, 999, (count, *shape)) / 4
    rows = [{"a.1": value.tolist(), "b%": row} for row, value in enumerate(values)]
    assert models.post("/v1/models/echo:predict", json={"instances": rows}).json() == {"predictions": rows}


@pytest.mark.parametrize("repeats", [1, 30_000])
def test_nan_and_infinity_are_bare(models, repeats):
    tokens = b",".join([b"NaN,Infinity,-Infinity,0.0"] * repeats)
    reply = models.post(
        "/v1/models/double:predict", content=b'{"instances":[%b]}' % tokens, headers={"Content-Type": "a/b"}
    )
    assert reply.content == b'{"predictions":[%b]}' % tokens


@pytest.mark.parametrize(
    ("path", "body", "status", "message"),
    [
        ("double:predict", {}, 400, '"instances" or "inputs"'),
        ("double:predict", {"instances": [1], "inputs": [1]}, 400, "not both"),
        ("double:predict", [1], 400, "must be a JSON object"),
        ("double:predict", {"instances": []}, 400, "one or more"),
        ("double:predict", {"instances": [1], "signature_name": 1}, 400, "must be a string"),
        ("double:predict", {"instances": [1], "signature_name": "no"}, 400, "no signature 'no'"),
        ("double:predict", {"instances": [{"x": 1}, 2]}, 400, "instances[1] must be an object"),
        ("double:predict", {"instances": [{"z": 1}]}, 400, "z is not an input"),
        ("double:predict", {"instances": ["a"]}, 400, "x[0] = 'a'"),
        ("column:predict", {"instances": [[1, 2]]}, 400, "x is float32[1, 2]"),
        ("lookup:predict", {"instances": [1]}, 400, "inputs are ['ids', 'weights']"),
        ("lookup:predict", {"inputs": {"ids": [1]}}, 400, "weights is missing"),
        ("lookup:predict", {"instances": [{"ids": 9, "weights": 1}]}, 400, "node gather: "),
        ("double:classify", {}, 400, "use :predict"),
        ("nothing:predict", {"instances": [1]}, 404, "there is no model 'nothing'"),
    ],
)
def test_errors(models, path, body, status, message):
    reply = models.post(f"/v1/models/{path}", json=body)
    assert (reply.status_code, list(reply.json())) == (status, ["error"])
    assert message in reply.json()["error"]
