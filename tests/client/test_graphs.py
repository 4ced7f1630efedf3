"""Building and running graphs through the client."""

import operator
import pickle
import re

import numpy as np
import pytest
import scipy.sparse
from hypothesis import given
from hypothesis import strategies as st

import opwire
from harness.servers import Server
from opwire import SparseTensor

DENSE = np.array([[0, -2.0, 0], [3, 0, -1]])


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


def test_nodes_know_their_dtypes_and_shapes_without_a_server():
    graph = opwire.Graph()
    x, weights = graph.placeholder("x", "float32", [None, 3]), np.ones((3, 4), ">f4")
    entries = graph.placeholder("entries", np.int32, (2, None), sparse=True)
    matrix = graph.input(scipy.sparse.csr_array(DENSE))
    for node, dtype, shape in [
        (2 * (x @ weights), "float32", (None, 4)),
        (graph.invert_permutation(graph.input([1, 0])), "int64", (2,)),
        (x > 0, "bool", (None, 3)),
        (graph.sum(x, [0]), "float32", (3,)),
        (graph.cast(graph.reshape(weights, [2, -1]), np.int8), "int8", (2, 6)),
        (graph.where(x > 0), "int64", (None, 2)),
        (graph.input(2) * 3 + x, "float32", (None, 3)),
        (-graph.placeholder("any", "int16"), "int16", None),
        (graph.sparse_reorder(entries), "int32", (2, None)),
        (graph.sparse_matrix_transpose(matrix), "float64", (3, 2)),
        (graph.sparse_reshape(matrix, [-1]), "float64", (6,)),
        (x + np.ones(5, "float32"), "float32", None),
    ]:
        assert (node.dtype, node.shape) == (dtype, shape)
    assert graph.abs({"ref": "abc"}).dtype is None and graph.add_v2(x, np.ones(3, "int8")).dtype is None
    assert repr(x) == "<Node dense float32[?, 3] x>" and x.ndim == 2
    with pytest.raises(RuntimeError, match=r"client.graph\(\)"):
        graph.run(x)


def test_the_shape_at_the_end_of_a_long_chain():
    graph = opwire.Graph()
    node = graph.input(np.ones(3, "int8"))
    for _ in range(3000):
        node = -node
    assert (node.dtype, node.shape) == ("int8", (3,))


def test_a_literal_input_takes_the_dtype_that_each_use_calls_for(client):
    graph = client.graph()
    two = graph.input(2)
    nodes = [two, two * np.float32(1), (two + 1) * np.int8(1), two / 4]
    assert [node.dtype for node in nodes] == [v.dtype for v in graph.run(nodes)] == ["i8", "f4", "i1", "f8"]


def test_long_and_complex_literals_take_the_dtype_of_nodes(client):
    graph = client.graph()
    real, wave = -graph.input(np.float16(1)), -graph.input(np.complex64(2))
    long, turned, beside_a_ref = graph.run(
        real + [0.5] * 1000, wave * 1j, graph.add_v2({"ref": (kept := client.put(np.int8(1))).ref}, [1] * 1000)
    )
    assert (long.dtype, turned.dtype, turned, beside_a_ref.dtype) == ("float16", "complex64", -2j, kept.dtype)


def test_an_error_names_the_line_that_made_its_node(client):
    graph = client.graph()

    def body(order):
        return graph.invert_permutation(order + 1)

    result = graph.while_loop(lambda order: graph.sum(order, [0]) < 9, body, np.arange(3))
    with pytest.raises(opwire.InvalidArgumentError) as caught:
        graph.run(result)
    error = pickle.loads(pickle.dumps(caught.value))
    line, text = body.__code__.co_firstlineno + 1, "return graph.invert_permutation(order + 1)"
    assert re.fullmatch(r"loop\d+/body/v\d+", error.node) and error.location == (__file__, line, text)
    assert str(error).startswith(f"node {error.node}: x[2] = 3") and f'"{__file__}", line {line}\n    {text}' in str(
        error
    )

    mismatched = graph.input(np.ones(2)) + np.ones(3)
    with pytest.raises(opwire.InvalidArgumentError, match=r"(?s)does not broadcast.*mismatched = graph.input"):
        graph.run(mismatched)
