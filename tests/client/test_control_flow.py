"""`while_loop` and `cond`."""

import numpy as np
import pytest
import scipy.sparse

import opwire
from opwire import CSRMatrix, SparseTensor

SQUARE = np.array([[0, -2.0], [4, 0.5]])
SPARSE_FORMS = [SparseTensor.from_dense, CSRMatrix.from_dense]


@pytest.fixture
def graph(client):
    return client.graph()


def test_a_loop_and_a_branch_run_with_each_feed(graph):
    def step(n, steps):
        is_even = graph.cast(graph.cast(n / 2, "int64"), "float64") == n / 2
        return graph.cond(is_even, lambda: n / 2, lambda: 3 * n + 1), steps + 1

    _, steps = graph.while_loop(lambda n, steps: n != 1, step, (graph.placeholder("n", "float64", []), 0))
    assert [graph.run(steps, feed={"n": n})[0] for n in (1, 6, 27)] == [0, 8, 111]


def test_inner_functions_capture_nodes_arrays_handles_and_refs_from_any_depth(client, graph):
    node, handle = -graph.input(1), client.put(100)

    def outer(i, total):
        def inner(j, total):
            added = graph.cond(j < 1, lambda: node + np.array(10), lambda: graph.add_v2(i, {"ref": handle.ref}))
            return j + 1, total + added + handle

        return i + 1, graph.while_loop(lambda j, _: j < i, inner, (0, total))[1]

    _, total = graph.while_loop(lambda i, _: i < np.array(4), outer, (0, 0))
    assert graph.run(total) == (sum((9 if j < 1 else i + 100) + 100 for i in range(4) for j in range(i)),)


def test_loops_nest_as_deep_as_the_limit(graph):
    def nested(depth, x):
        return graph.while_loop(lambda y: y < x + 1, lambda y: nested(depth - 1, y), x) if depth else x + 1

    assert graph.run(nested(16, graph.input(0))) == (1,)
    with pytest.raises(opwire.InvalidArgumentError, match="16 deep"):
        graph.run(nested(17, graph.input(0)))


@pytest.mark.parametrize("captured_form", [*SPARSE_FORMS, scipy.sparse.csr_array])
@pytest.mark.parametrize("form", SPARSE_FORMS)
def test_sparse_values_are_carried_and_captured(graph, form, captured_form):
    other = graph.input(captured_form(SQUARE.T))
    _, power = graph.while_loop(lambda i, a: i < 2, lambda i, a: (i + 1, a @ other + a), (0, form(SQUARE)))
    assert (power.dtype, power.shape) == ("float64", (2, 2))
    chosen = graph.cond(graph.placeholder("first", "bool", []), lambda: power, lambda: other)
    for first, wanted in [(True, SQUARE @ np.linalg.matrix_power(SQUARE.T + np.eye(2), 2)), (False, SQUARE.T)]:
        (got,) = graph.run(chosen, feed={"first": first})
        assert type(got) is type(form(SQUARE))
        np.testing.assert_array_equal(got.to_dense(), wanted)


@pytest.mark.parametrize(
    ("start", "update", "wanted"),
    [
        (0.0, lambda graph, total, x: total + x, np.float32(4)),
        (0, lambda graph, total, x: 0.5 * total + x, np.float32(3)),
        (0, lambda graph, total, x: x, np.float32(2)),
        (0, lambda graph, total, x: total + 1, np.int64(2)),
        (0, lambda graph, total, x: total + 0.5, np.float64(1)),
        (8, lambda graph, total, x: total / 2, np.float64(2)),
        (0, lambda graph, total, x: 0.5, np.float64(0.5)),
        (np.int8(1), lambda graph, total, x: 7, np.int8(7)),
        (False, lambda graph, total, x: ~total, np.False_),
        (1, lambda graph, total, x: total + graph.cast(x, "complex64") * 1j, np.complex64(1 + 4j)),
        (0.0, lambda graph, total, x: graph.cond(total < 1, lambda: total + x, lambda: 9), np.float32(9)),
        (0.0, lambda graph, total, x: graph.cond(total < 1, lambda: 5, lambda: total) + x, np.float32(9)),
        (0, lambda graph, total, x: graph.while_loop(lambda t: t < total + 1, lambda t: t + x, total), np.float32(4)),
    ],
)
def test_a_number_that_starts_a_loop_takes_the_dtype_that_works(graph, start, update, wanted):
    x, turns = graph.input(np.float32(2)), graph.input(np.int32(2))
    i, total = graph.while_loop(lambda i, _: i < turns, lambda i, total: (i + 1, update(graph, total, x)), (0, start))
    assert (i.dtype, total.dtype) == ("int32", wanted.dtype)
    np.testing.assert_array_equal(graph.run(total)[0], wanted, strict=True)


def test_a_dtype_is_handed_along_from_number_to_number(graph):
    values = graph.while_loop(lambda a, b, c: a < 1, lambda a, b, c: (b, c, c + 1), (0, 0.0, np.float16(0)))
    assert [(value.dtype, value) for value in graph.run(values)] == [("float16", n) for n in (1, 2, 3)]


def test_a_number_that_ends_a_branch_takes_the_dtype_that_works(graph):
    x = graph.placeholder("x", "float32", [])
    results = [
        graph.cond(x > 0, lambda: x, lambda: 0),
        graph.cond(x > 0, lambda: 0.5, lambda: x),
        x * graph.cond(x > 0, lambda: 1, lambda: -0.5),
    ]
    assert {node.dtype for node in results} == {np.dtype("float32")}
    for fed, wanted in [(2, [2, 0.5, 2]), (-2, [0, -2, 1])]:
        np.testing.assert_array_equal(np.stack(graph.run(results, feed={"x": fed})), np.float32(wanted), strict=True)


def test_only_the_branch_that_is_chosen_runs(graph):
    order = graph.placeholder("order", "int64", [None])
    inverse, fits = graph.cond(
        graph.sum(order, [0]) < 5, lambda: (graph.invert_permutation(order), True), lambda: (order, False)
    )
    assert [value.tolist() for value in graph.run(inverse, fits, feed={"order": [9]})] == [[9], False]


def test_a_size_that_changes_between_turns_or_branches_is_unknown(graph):
    seen = []

    def body(rows, same):
        seen.append((rows.shape, same.shape))
        return graph.gather_v2(rows, [0, 0, 0], 0), -same

    rows, same = graph.while_loop(lambda _, same: graph.sum(same, [0]) > 0, body, (np.ones((1, 2)), np.ones(4)))
    assert seen[-1] == (rows.shape, same.shape) == ((None, 2), (4,))
    assert graph.run(rows)[0].shape == (3, 2)
    assert graph.cond(True, lambda: np.ones((2, 3)), lambda: np.ones((2, 4))).shape == (2, None)
    assert graph.cond(True, lambda: np.ones(2), lambda: np.ones((2, 4))).shape is None


def test_mistakes_are_named_and_leave_the_graph_usable(graph):
    x, inner = graph.input(1.0), []
    graph.cond(True, lambda: inner.append(-x) or x, lambda: x)
    for mistake, message in [
        (
            lambda: graph.while_loop(lambda a, b: a < b, lambda a, b: a, (x, x)),
            "body returns 1 values, but initial has 2",
        ),
        (lambda: graph.cond(True, lambda: x, lambda: (x, x)), "if_false returns 2 values"),
        (lambda: graph.cond(True, lambda: x, lambda: SparseTensor.from_dense([1])), "is a sparse tensor, but"),
        (lambda: graph.while_loop(lambda a: a < 1, lambda a: None, x), r"body's result\[0\] = null"),
        (lambda: inner[0] + 1, "made inside a loop or a branch"),
        (lambda: graph.run(inner[0]), "made inside a loop or a branch"),
        (
            lambda: graph.run(graph.while_loop(lambda a: a, lambda a: a, x)),
            "(?s)must be a single bool.*test_control_flow",
        ),
        (lambda: graph.run(graph.while_loop(lambda a: a < 1, lambda a: a < 1, x)), "is bool, but input"),
    ]:
        with pytest.raises(opwire.InvalidArgumentError, match=message):
            mistake()
    assert graph.run(x + 1) == (2,)


def test_a_branch_must_be_a_function(graph):
    x = graph.input(1)
    with pytest.raises(TypeError, match="lambda"):
        graph.cond(x > 0, x, -x)
