"""Graphs, over HTTP and through the client, and the examples that are built on them."""

import operator

import numpy as np
import pytest
import scipy.sparse
from hypothesis import given
from hypothesis import strategies as st

import opwire
from examples import clean_sensors, graph_convolution, jaccard, pagerank, permute
from opwire import SparseTensor
from tests.servers import Server

DENSE = np.array([[0, -2.0, 0], [3, 0, -1]])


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


def test_operators(client):
    x, graph = np.array([-1.0, 0.5, 2.0]), client.graph()
    formulas = [
        lambda v: 0.85 * v + x,
        lambda v: (1 - v) / 4 - x / v,
        lambda v: abs(-v),
        lambda v: ~(v < 1) | (v == 0.5) & (v >= 0),
        lambda v: (x > v) | (v != 2) | (v <= 0),
    ]
    for got, formula in zip(graph.run(*(formula(graph.input(x)) for formula in formulas)), formulas, strict=True):
        np.testing.assert_array_equal(got, formula(x))
    with pytest.raises(TypeError, match="no value until"):
        bool(graph.input(x) < 1)
    with pytest.raises(opwire.InvalidArgumentError, match="another graph"):
        client.graph().abs(graph.input(x))


@pytest.mark.parametrize("form", [SparseTensor.from_dense, scipy.sparse.csr_array])
def test_operators_on_sparse_nodes(client, form):
    graph = client.graph()
    a, square = graph.input(form(DENSE)), np.arange(9.0).reshape(3, 3)
    nodes = [a @ square, DENSE.T @ a, form(DENSE) @ graph.input(square), a @ form(square), 2 * a - a, a * DENSE + a]
    wanted = [DENSE @ square, DENSE.T @ DENSE, DENSE @ square, DENSE @ square, DENSE, DENSE * DENSE + DENSE]
    for got, dense in zip(graph.run(*nodes), wanted, strict=True):
        np.testing.assert_array_equal(got if isinstance(got, np.ndarray) else got.to_dense(), dense)


@given(data=st.data())
def test_reusing_buffers_never_shows(client, data):
    """Random graphs of ops that may overwrite their input, and ops that return a view of it."""
    start = np.arange(400_000, dtype="int32")
    resident, graph = client.put(start), client.graph()
    nodes, arrays = [graph.input(start), graph.input(resident)], [start, start]
    for _ in range(data.draw(st.integers(1, 7))):
        i, j = (data.draw(st.integers(0, len(nodes) - 1)) for _ in range(2))
        combine = data.draw(st.sampled_from([operator.add, operator.sub, lambda x, _: x + 1, None]))
        nodes.append(combine(nodes[i], nodes[j]) if combine else graph.reshape(nodes[i], [-1]))
        arrays.append(combine(arrays[i], arrays[j]) if combine else arrays[i])
    fetched, kept = (data.draw(st.lists(st.integers(0, len(nodes) - 1), max_size=2)) for _ in range(2))
    results = graph.run(nodes[-1], *(nodes[i] for i in fetched), keep=[nodes[i] for i in kept])
    for got, i in zip([*results, resident], [-1, *fetched, *kept, 1], strict=True):
        np.testing.assert_array_equal(got, arrays[i])


def test_values_are_freed_at_their_last_use():
    with Server(memory_bytes="24MiB") as server, opwire.Client(server.url, retries=0) as client:
        graph = client.graph()
        value = graph.input(np.ones((1024, 1024), "float32"))
        for _ in range(50):
            value = graph.transpose(value + 1, [1, 0])
        assert (graph.run(value)[0] == 51).all()


def test_pagerank(client):
    links = scipy.sparse.random_array((200, 200), density=0.01, rng=0)
    weight_out = links.sum(axis=1)[:, None]
    moves = np.where(weight_out, links.toarray() / np.where(weight_out, weight_out, 1), 1 / 200)
    exact = np.linalg.solve(np.eye(200) - 0.85 * moves.T, np.full(200, 0.15 / 200))
    np.testing.assert_allclose(pagerank.pagerank(client, links), exact, rtol=1e-6)


def test_graph_convolution(client):
    rng = np.random.default_rng(0)
    edges = scipy.sparse.random_array((50, 50), density=0.1, rng=rng)
    features, first, second = map(rng.standard_normal, [(50, 6), (6, 5), (5, 3)])
    links = (edges + edges.T).toarray() + np.eye(50)
    links /= np.sqrt(np.outer(links.sum(1), links.sum(1)))
    wanted = links @ np.maximum(links @ features @ first, 0) @ second
    scores, classes = graph_convolution.classify(client, edges + edges.T, features, first, second)
    np.testing.assert_allclose(scores, wanted)
    np.testing.assert_array_equal(classes, wanted.argmax(1))


def test_jaccard(client):
    a, b = (scipy.sparse.random_array((30, 10), density=0.1, rng=seed) for seed in (0, 1))
    shared, either = (pick(a.toarray(), b.toarray()).sum(1) for pick in (np.minimum, np.maximum))
    np.testing.assert_allclose(jaccard.row_similarity(client, a, b), shared / np.where(either, either, 1))


def test_clean_sensors(client):
    readings = np.array([[1, np.nan, np.inf], [-999, 500, np.nan], [3, 2, -999]], "float32")
    cleaned, failures = clean_sensors.clean(client, readings, 0, 10)
    assert (cleaned.tolist(), failures.tolist()) == ([[1, 6, 0], [2, 10, 0], [3, 2, 0]], [1, 1, 3])


def test_permute(client):
    matrix, order = np.arange(400).reshape(20, 20), np.random.default_rng(0).permutation(20)
    permuted = permute.permute(client, matrix, order)
    np.testing.assert_array_equal(permuted, matrix[order][:, order])
    np.testing.assert_array_equal(permute.undo(client, permuted, order), matrix)


def on_a_thread(graph, *nodes):
    """Small graphs run on the event loop, where nothing is overwritten."""
    return graph.run(*nodes, graph.sum(np.ones(1 << 20), [0]))[:-1]


def test_what_is_cached_for_a_resident_value_is_never_overwritten(client):
    indices = np.arange(40_000)[::-1, None]
    arguments = {"input_indices": client.put(indices), "input_values": np.ones(40_000), "input_shape": [40_000]}
    for _ in range(2):
        graph = client.graph()
        (shifted,) = on_a_thread(graph, graph.call("SparseReorder", **arguments).output_indices + 10**9)
        np.testing.assert_array_equal(shifted - 10**9, indices[::-1])


def test_a_value_that_one_node_uses_twice_is_not_overwritten(client):
    graph, count = client.graph(), 40_000
    values, counting = graph.input(np.ones(count)), graph.input(np.arange(count + 1, dtype="int32"))
    matrix = {"dense_shape": [1, count], "row_pointers": [0, count], "col_indices": np.arange(count), "values": values}
    assert (on_a_thread(graph, graph.sparse_matrix_add(matrix, matrix, 2, 3))[0].values == 5).all()

    pointers = graph.minimum(counting, count) + graph.cast(counting == count, "int32")  # One row has two entries.
    matrix = {"dense_shape": [count, count + 2], "row_pointers": pointers, "col_indices": pointers}
    parts = graph.csr_sparse_matrix_components(matrix | {"values": np.ones(count + 1)}, 0)
    shifted, columns = on_a_thread(graph, parts.row_ptrs + 7, parts.col_inds)
    np.testing.assert_array_equal(shifted - 7, columns)


def test_several_outputs_can_be_run_at_once(client):
    graph = client.graph()
    matrix = graph.input(scipy.sparse.csr_array(DENSE))
    *parts, doubled = graph.run(graph.csr_sparse_matrix_components(matrix, 0), np.float64(2) * matrix)
    assert len(parts) == 3 and isinstance(doubled, opwire.CSRMatrix)
