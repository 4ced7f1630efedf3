"""What is cached from one request changes nothing for the next."""

import json

import numpy as np

from harness.servers import Server
from opwire.wire import safetensors


def test_headers_that_pass_on_an_open_path_do_not_open_another():
    with Server(api_key="secret") as server:
        for _ in range(2):
            assert server.http.get("/healthz").status_code == 200
            assert server.http.get("/v1/ops").status_code == 401
            assert server.http.get("/v1/ops", headers={"Authorization": "Bearer secret"}).status_code == 200
            assert server.http.get("/v1/ops", headers={"Authorization": "Bearer secreT"}).status_code == 401


def test_each_of_the_same_requests_has_its_own_id_and_is_counted(server, http):
    names = ("calls_total", "call_seconds_count", "received_bytes_total")
    before = [server.metric(name, op="Neg") for name in names]
    ids = {http.post("/v1/ops/Neg", content=b'{"x": 1}').headers["X-Request-Id"] for _ in range(3)}
    assert len(ids) == 3
    assert [server.metric(name, op="Neg") - was for name, was in zip(names, before, strict=True)] == [3, 3, 24]
    assert server.metric("call_seconds_bucket", op="Neg", le="+Inf") == server.metric("calls_total", op="Neg")


def test_the_same_safetensors_header_with_other_elements(http):
    for x in np.float32([[1, 2], [3, 4]]):
        body = bytes(safetensors.encode({"x": x}))
        reply = http.post("/v1/ops/Neg", content=body, headers={"Content-Type": safetensors.MEDIA_TYPE})
        assert np.array_equal(safetensors.decode(np.frombuffer(bytearray(reply.content), "uint8"))["y"], -x)


def test_the_same_inference_header_with_other_elements_or_too_few(http):
    tensor = {"name": "x", "shape": [2], "datatype": "FP32", "parameters": {"binary_data_size": 8}}
    text = json.dumps({"inputs": [tensor]}).encode()

    def infer(elements):
        headers = {"Inference-Header-Content-Length": str(len(text))}
        return http.post("/v2/models/Neg/infer", content=text + np.float32(elements).tobytes(), headers=headers)

    assert infer([1, 2]).json()["outputs"][0]["data"] == [-1, -2]
    assert infer([3, 4]).json()["outputs"][0]["data"] == [-3, -4]
    assert [infer([5]).status_code, infer([5, 6, 7]).status_code] == [400, 400]


def test_elements_in_json_survive_an_op_that_works_in_place(http):
    request = {"inputs": [{"name": "x", "shape": [5000], "datatype": "FP32", "data": [1] * 5000}]}
    for _ in range(2):
        assert http.post("/v2/models/Neg/infer", json=request).json()["outputs"][0]["data"] == [-1] * 5000
