"""Graph requests over HTTP: what comes back, and what is refused."""

import pytest

from harness.servers import Server
from tests.graphs import function, graph, node, repeat, while_node

ALWAYS = function("x", [node("c", "Equal", x=1, y=1)], "c.z")


def nested(depth):
    return repeat("a", 1, "x", [nested(depth - 1)], "a.output.1") if depth > 1 else repeat("a", 1, "x", [], "x")


def many(count):
    return [node(f"n{n}", "Abs", x=1) for n in range(count)]


def test_outputs_and_kept_values_come_in_the_order_asked(http):
    nodes = [
        node("c", "ClipByValue", t="x", clip_value_min=0, clip_value_max=1),
        node("m", "Less", x="c.output", y=0.5),
        node("unused", "InvertPermutation", x=[9]),
        node("also_unused", "Abs", x={"ref": "gone"}),
    ]
    reply = http.post("/v1/graph", json=graph(nodes, "m.z x", "c.output", x=[-2.0, 0.25, 3.0])).json()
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
        ([node("a", "LogicalNot", x="x")], 422, "a", "inputs.x = 1 is not true or false"),
        ([node("a.b", "Abs", x=1)], 422, None, "letters, digits"),
        ([node("b", "Abs", x=1)], 422, None, "outputs[0] refers to 'a.y'"),
        ([{"name": "a"}], 422, None, "nodes.0.op is missing"),
        (many(10_001), 422, None, "10,000"),
        ([*many(5000), repeat("a", 1, "x", many(5000), "x")], 422, "a/body", "a graph may have 10,000"),
        ([nested(17)], 422, "a/body/" * 16 + "a", "may nest 16 deep"),
        ([while_node("a", ["x"], ALWAYS, function("x y", [], "x"))], 422, "a", "body.inputs lists 2"),
        ([while_node("a", ["x"], ALWAYS, function("y", [], "x"))], 422, "a/body", "refers to 'x'"),
        ([repeat("a", 1, "x", [node("r", "Abs", x={"ref": "any"})], "r.y")], 422, "a/body/r", "through `input`"),
        ([node("a", "While", input=[1])], 422, "a", "cond is missing"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_a_failed_graph_names_its_node(http, nodes, status, blamed, detail):
    problem = http.post("/v1/graph", json=graph(nodes, "a.y", x=1)).json()
    assert (problem["status"], problem.get("node")) == (status, blamed) and detail in problem["detail"]


def test_the_limits_themselves_are_allowed(http):
    assert http.post("/v1/graph", json=graph([nested(16)], "a.output.1", x=7)).json()["outputs"][0]["data"] == 7
    assert http.post("/v1/graph", json=graph(many(10_000), "n9999.y")).json()["outputs"][0]["data"] == 1


def test_a_graph_that_fails_after_computing_what_it_was_to_keep_keeps_nothing():
    nodes = [node("a", "AddV2", x=[[1]] * 40, y=[2] * 40)]
    with Server(max_json_bytes=2000) as server:
        # The output is too long for JSON, which shows only when the reply is written.
        assert server.http.post("/v1/graph", json=graph(nodes, "a.z", "a.z")).status_code == 413
        assert server.metric("resident_values") == 0
        assert server.http.post("/v1/graph", json=graph(nodes, "", "a.z")).status_code == 200
        assert server.metric("resident_values") == 1
