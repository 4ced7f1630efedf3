"""Work stops at its deadline, and a reply stops when its caller has gone."""

import json

import numpy as np
import pytest

from harness.servers import Server, request_head, wait_until
from opwire.wire import safetensors

SQUARINGS = {
    "inputs": {"x": {"dtype": "float64", "shape": [700, 1], "data": [0] * 700}},
    "nodes": [{"name": "n0", "op": "BatchMatMulV2", "args": {"x": {"from": "x"}, "y": {"from": "x"}, "adj_y": True}}]
    + [
        {"name": f"n{n + 1}", "op": "BatchMatMulV2", "args": {key: {"from": f"n{n}.output"} for key in "xy"}}
        for n in range(2000)
    ],
    "keep": ["n2000.output"],
}
"""A graph that takes many seconds."""


def assert_timed_out(response, seconds):
    problem = response.json()
    assert (response.status_code, problem["code"]) == (504, "DEADLINE_EXCEEDED")
    assert problem["detail"].endswith(f"after {seconds} s")


def test_a_callers_timeout_stops_its_work_and_nothing_is_kept(server, http):
    kept, timeouts = server.metric("resident_values"), server.metric("errors_total", code="DEADLINE_EXCEEDED")
    assert_timed_out(http.post("/v1/graph", json=SQUARINGS, headers={"Opwire-Timeout": "0.3"}), 0.3)
    assert (server.metric("running_tasks"), server.metric("resident_values")) == (0, kept)
    assert server.metric("errors_total", code="DEADLINE_EXCEEDED") == timeouts + 1


def test_a_caller_can_shorten_the_servers_limit_but_not_lengthen_it():
    with Server(compute_seconds=0.3, threads=1) as server:
        for headers, seconds in [({}, 0.3), ({"Opwire-Timeout": "inf"}, 0.3), ({"Opwire-Timeout": "1e-1"}, 0.1)]:
            assert_timed_out(server.http.post("/v1/graph", json=SQUARINGS, headers=headers), seconds)


@pytest.mark.parametrize("text", ["0", "-1", "nan", "soon", "5s", "", "1,2"])
def test_a_timeout_must_be_a_positive_number(http, text):
    response = http.post("/v1/ops/Abs", json={"x": 1}, headers={"Opwire-Timeout": text})
    assert (response.status_code, response.json()["argument"]) == (422, "Opwire-Timeout")


def test_tritons_timeout_is_in_microseconds_and_0_is_none(http, client):
    matrix = client.put(np.zeros((1500, 1500)))

    def infer(timeout):
        parameters = {"x": {"ref": matrix.ref}, "y": {"ref": matrix.ref}, "binary_data_output": True}
        request = {"inputs": [], "parameters": parameters | {"timeout": timeout}}
        return http.post("/v2/models/BatchMatMulV2/infer", json=request)

    for response in (infer(100), infer(100)):  # The second is read from the cache.
        assert response.status_code == 504 and response.json()["error"].endswith("after 0.0001 s")
    assert infer(0).status_code == 200


@pytest.mark.parametrize(
    ("accept", "size"), [("application/json", 30_000), (safetensors.MEDIA_TYPE, 100_000)], ids=["JSON", "binary"]
)
def test_a_reply_that_lists_one_value_30_000_times_stops_when_its_caller_goes(accept, size):
    with Server(max_json_bytes="4GiB", memory_bytes="64GiB") as server:  # Limits that let the JSON begin.
        tensor = {"dtype": "float64", "data": np.random.default_rng(0).random(size).tolist()}
        ref = server.http.post("/v1/tensors", json={"value": tensor}).json()["ref"]
        body = json.dumps({"inputs": {"x": {"ref": ref}}, "outputs": ["x"] * 30_000, "keep": ["x"]}).encode()
        head = request_head(len(body), "/v1/graph", "application/json")[:-2] + f"Accept: {accept}\r\n\r\n".encode()
        at_rest = server.metric("memory_used_bytes")
        with server.connect() as connection:
            connection.sendall(head + body)
            if accept == "application/json":
                wait_until(lambda: server.metric("memory_used_bytes") > 1 << 30)  # The writing has been paid for.
            else:
                assert connection.recv(100).startswith(b"HTTP/1.1 200")
        wait_until(lambda: server.metric("errors_total", code="ABANDONED") == 1, 5)  # The reply would take a minute.
        wait_until(lambda: server.metric("memory_used_bytes") == at_rest)
        assert server.metric("resident_values") == 1
