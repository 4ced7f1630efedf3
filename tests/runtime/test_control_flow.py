"""While and If."""

import numpy as np
import pytest

from opwire import CSRMatrix
from opwire.errors import InvalidArgumentError
from tests.graphs import function, graph, if_node, node, repeat, run, while_node

SAME = function("x", [], "x")


@pytest.mark.parametrize("size", [(), (3,), (2000,)])
@pytest.mark.parametrize("turns", [0, 1, 2, 9])
def test_a_loop_swaps_its_values_and_leaves_its_inputs_alone(runtime, turns, size):
    cond = function("i a b", [node("c", "Less", x="i", y=turns)], "c.z")
    body = function("i a b", [node("j", "AddV2", x="i", y=1), node("s", "AddV2", x="a", y="b")], "j.z b s.z")
    request = graph([while_node("l", [0, "x", "x"], cond, body)], "l.output.0 l.output.1 x", x=np.ones(size))
    count, fibonacci, x = run(runtime, request).fetched
    assert type(count) is np.ndarray and count == turns and (x == 1).all()
    assert (fibonacci == {0: 1, 1: 1, 2: 2, 9: 55}[turns]).all()


def test_a_value_may_change_its_shape_in_each_turn(runtime):
    nodes = [node("column", "Reshape", tensor="x", shape=[-1, 1]), node("twice", "Mul", x="column.output", y=[1, 1])]
    (result,) = run(runtime, graph([repeat("l", 12, "x", nodes, "twice.z")], "l.output.1", x=np.ones(1))).fetched
    assert result.shape == (2048, 2)


def test_a_branch_in_a_loop_in_a_loop(runtime):
    halve = function("x", [node("n", "Mul", x="x", y=0.5)], "n.z")
    grow = function("x", [node("n", "AddV2", x="x", y=7)], "n.z")
    step = [node("big", "Greater", x="x", y=10), if_node("f", "big.z", ["x"], halve, grow)]
    outer = repeat("outer", 3, "x", [repeat("inner", 4, "x", step, "f.output.0")], "inner.output.1")
    wanted = 1.0
    for _ in range(12):
        wanted = wanted / 2 if wanted > 10 else wanted + 7
    assert run(runtime, graph([outer], "outer.output.1", x=1.0)).fetched == [wanted]


def test_csr_matrices_pass_through_loops_and_branches(runtime):
    double = [node("d", "SparseMatrixMul", a="x", b=2)]
    branch = if_node("f", True, ["l.output.1"], function("x", double, "d.output"), SAME)
    request = graph(
        [repeat("l", 3, "m", double, "d.output"), branch], "f.output.0", m=CSRMatrix.from_dense(np.eye(2)).parts()
    )
    assert run(runtime, request).fetched[0].to_dense().tolist() == [[16, 0], [0, 16]]


def test_conjugate_gradient_stops_when_it_has_converged(runtime):
    def dot(name, x, y):
        return node(name, "BatchMatMulV2", {"adj_x": True}, x=x, y=y)

    body = [
        node("q", "SparseMatrixMatMul", a="a", b="p"),
        dot("pq", "p", "q.output"),
        node("alpha", "RealDiv", x="rr", y="pq.output"),
        node("dx", "Mul", x="alpha.z", y="p"),
        node("x2", "AddV2", x="x", y="dx.z"),
        node("dr", "Mul", x="alpha.z", y="q.output"),
        node("r2", "Sub", x="r", y="dr.z"),
        dot("rr2", "r2.z", "r2.z"),
        node("beta", "RealDiv", x="rr2.output", y="rr"),
        node("dp", "Mul", x="beta.z", y="p"),
        node("p2", "AddV2", x="r2.z", y="dp.z"),
        node("i2", "AddV2", x="i", y=1),
    ]
    names = "i a x r p rr"
    loop = while_node(
        "cg",
        [0, "a", "zero.z", "b", "b", "bb.output"],
        function(names, [node("c", "Greater", x="rr", y=1e-20)], "c.z"),
        function(names, body, "i2.z a x2.z r2.z p2.z rr2.output"),
    )
    size = 600
    a = 4 * np.eye(size) - np.eye(size, k=1) - np.eye(size, k=-1)
    nodes = [node("zero", "Mul", x="b", y=0), dot("bb", "b", "b"), loop]
    request = graph(nodes, "cg.output.0 cg.output.2", a=CSRMatrix.from_dense(a).parts(), b=np.ones((size, 1)))
    turns, x = run(runtime, request).fetched
    np.testing.assert_allclose(a @ x, 1)
    assert 5 < turns < 30


CAST = [node("n", "Cast", {"DstT": "int8"}, x="x")]
SHIFT = [node("n", "InvertPermutation", x="x"), node("s", "AddV2", x="n.y", y=1)]


@pytest.mark.parametrize(
    ("loop", "blamed", "message"),
    [
        (repeat("loop", 3, "x", SHIFT, "s.z"), "loop/body/n", r"= 2 is not in \[0, 2\)"),
        (repeat("loop", 3, "x", [node("n", "Sub", x="x", y=[1, 2, 3])], "n.z"), "loop/body/n", "does not broadcast"),
        (repeat("loop", 3, "x", CAST, "n.y"), "loop", r"body.outputs\[1\] is int8, but input\[1\] is int64"),
        (repeat("loop", 0.5, "x", [], "x"), "loop/cond/more", "not an exact integer"),
        (while_node("loop", ["x"], SAME, SAME), "loop", "is int64, but must be a single bool"),
        (while_node("loop", [[True, True]], SAME, SAME), "loop", r"has the shape \[2\]"),
        (if_node("loop", 1, ["x"], SAME, SAME), "loop", "cond is int64"),
        (if_node("loop", [True, True], ["x"], SAME, SAME), "loop", r"has the shape \[2\]"),
        (if_node("loop", True, ["x"], SAME, function("x", CAST, "n.y")), "loop", r"else_branch.outputs\[0\] is int8"),
        (if_node("loop", False, [[5]], SAME, function("x", SHIFT, "s.z")), "loop/else_branch/n", "= 5"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_error_names_its_place(runtime, loop, blamed, message):
    with pytest.raises(InvalidArgumentError, match=message) as caught:
        run(runtime, graph([loop], "loop.output.0", x=[0, 1]))
    assert caught.value.node == blamed
