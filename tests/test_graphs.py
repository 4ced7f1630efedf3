"""Graphs over HTTP."""

import pytest

from tests.servers import Server


def node(name, op, **args):
    return {"name": name, "op": op, "args": {k: {"from": v} if isinstance(v, str) else v for k, v in args.items()}}


def test_outputs_and_kept_values_come_in_the_order_asked(http):
    nodes = [
        node("c", "ClipByValue", t="x", clip_value_min=0, clip_value_max=1),
        node("m", "Less", x="c.output", y=0.5),
    ]
    nodes.append(node("unused", "InvertPermutation", x=[9]))
    request = {"inputs": {"x": [-2.0, 0.25, 3.0]}, "nodes": nodes, "outputs": ["m.z", "x"], "keep": ["c.output"]}
    reply = http.post("/v1/graph", json=request).json()
    assert [output["data"] for output in reply["outputs"]] == [[True, True, False], [-2, 0.25, 3]]
    assert http.get(f"/v1/tensors/{reply['kept'][0]['ref']}").json()["value"]["data"] == [0, 0.25, 1]


@pytest.mark.parametrize(
    ("nodes", "status", "blamed", "detail"),
    [
        ([node("a", "InvertPermutation", x=[5])], 422, "a", "x[0] = 5"),
        ([node("a", "Abs", x="b.y"), node("b", "Abs", x=1)], 422, "a", "no input or output of an earlier node"),
        ([node("x", "Abs", x=1)], 422, "x", "is taken"),
        ([node("a", "Absolute", x=1)], 404, "a", "did you mean 'Abs'"),
        ([node("a", "Abs", x={"ref": "gone"})], 404, "a", "no resident value"),
        ([node("a.b", "Abs", x=1)], 422, None, "letters, digits"),
        ([node("b", "Abs", x=1)], 422, None, "outputs[0] refers to 'a.y'"),
        ([{"name": "a"}], 422, None, "nodes.0.op is missing"),
        ([node(f"n{n}", "Abs", x=1) for n in range(10_001)], 422, None, "10,000"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_failed_graph_names_its_node(http, nodes, status, blamed, detail):
    problem = http.post("/v1/graph", json={"inputs": {"x": 1}, "nodes": nodes, "outputs": ["a.y"]}).json()
    assert (problem["status"], problem.get("node")) == (status, blamed) and detail in problem["detail"]


def test_a_graph_that_fails_after_computing_what_it_was_to_keep_keeps_nothing():
    request = {
        "nodes": [node("a", "AddV2", x=[[1]] * 40, y=[2] * 40)],
        "keep": ["a.z"],
    }
    with Server(max_json_bytes=2000) as server:
        # The output is too long for JSON, which shows only when the reply is written.
        assert server.http.post("/v1/graph", json=request | {"outputs": ["a.z"]}).status_code == 413
        assert server.metric("resident_values") == 0
        assert server.http.post("/v1/graph", json=request).status_code == 200
        assert server.metric("resident_values") == 1
