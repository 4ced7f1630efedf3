"""What planning removes, when a plan is made again, and what the cache holds."""

import gc
import tracemalloc

import numpy as np
import pytest

from opwire.errors import InvalidArgumentError
from opwire.functions.requests import read_graph
from opwire.ops import find
from opwire_service.kernels.cpu.background import finish_compiling
from opwire_service.planner.cache import BoundedCache
from opwire_service.planner.folding import Folder
from opwire_service.planner.plan import MapStep
from opwire_service.planner.planning import Planner
from opwire_service.runtime.executor import prepare
from tests.graphs import function, graph, if_node, node, repeat, run

WEIGHTS = np.float32([[1], [10]])


def plan_of(runtime, nodes, outputs):
    request = read_graph(graph(nodes, outputs, x=np.ones(2)), runtime.cache)
    folder = Folder(lambda step, values: prepare(step, values).run(runtime.workspace(), *values))
    return Planner("cpu", folder, lambda: None).plan(request.function, [(np.dtype(float), "dense", 1, "owned")], 0)


def ops_of(plan):
    steps = [step for block in plan.blocks for step in block.steps]
    return [[op.op.name for op, _ in s.instructions] if isinstance(s, MapStep) else s.typed.op.name for s in steps]


def test_constants_are_folded_and_repeats_and_dead_nodes_removed(runtime):
    nodes = [
        node("six", "Mul", x=[2.0, 1.0], y=2),
        node("total", "Sum", input="six.z", reduction_indices=[0]),
        node("a", "AddV2", x="x", y="total.output"),
        node("dead", "Neg", x="x"),
        node("b", "AddV2", x="x", y=6),
        node("c", "Mul", x="a.z", y="b.z"),
    ]
    assert ops_of(plan_of(runtime, nodes, "c.z")) == [["AddV2", "Mul"]]
    assert run(runtime, graph(nodes, "c.z", x=np.ones(2))).fetched[0].tolist() == [49, 49]


def test_nodes_that_differ_in_an_attr_or_the_sign_of_zero_stay_apart(runtime):
    nodes = [node(f"s{k}", "Sum", {"keep_dims": k}, input="x", reduction_indices=[0]) for k in (False, True)]
    nodes += [node(name, "RealDiv", x="x", y=zero) for name, zero in (("up", 0.0), ("down", -0.0))]
    results = run(runtime, graph(nodes, "sFalse.output sTrue.output up.z down.z", x=np.ones(1))).fetched
    assert [result.tolist() for result in results] == [1, [1], [np.inf], [-np.inf]]


def test_folding_is_bounded_and_leaves_errors_to_branches_that_run(runtime):
    nodes = [node(f"n{n}", "AddV2", x=[[n]] * 90, y=[1] * 90) for n in range(100)]
    assert plan_of(runtime, nodes, " ".join(f"n{n}.z" for n in range(100))).constant_bytes < 2 << 20

    bad, good = (function("", [node("p", "InvertPermutation", x=[x])], "p.y") for x in (9, 0))
    assert run(runtime, graph([if_node("f", "c", [], bad, good)], "f.output.0", c=False)).fetched[0].tolist() == [0]


def test_a_plan_serves_every_batch_size(runtime):
    nodes = [
        node("p", "BatchMatMulV2", x="x", y="w"),
        node("r", "Reshape", tensor="p.output", shape=[-1]),
        node("m", "Maximum", x="r.output", y=0),
    ]
    for rows in [*range(12), 5000, 1]:
        (result,) = run(runtime, graph(nodes, "m.z", x=np.ones((rows, 2), "float32"), w=WEIGHTS.copy())).fetched
        assert result.tolist() == [11] * rows
    assert runtime.plans_made == 1


def test_a_literal_input_takes_the_dtype_of_the_weights_through_other_literals(runtime):
    nodes = [node("n0", "Mul", x="x", y=2), node("n1", "Mul", x="n0.z", y=0.5)]
    nodes += [node(f"n{n}", "Maximum", x=f"n{n - 1}.z", y=f"n{n - 1}.z") for n in range(2, 3000)]
    nodes += [
        node("row", "Reshape", tensor="n2999.z", shape=[1, 2]),
        node("p", "BatchMatMulV2", x="row.output", y="w"),
        node("direct", "Mul", x="x", y="w"),
    ]
    product, direct, doubled = run(runtime, graph(nodes, "p.output direct.z n0.z", x=[1, 2], w=WEIGHTS.copy())).fetched
    assert (product.dtype, product.tolist(), direct.dtype, doubled.dtype) == ("float32", [[21]], "float32", "int64")


@pytest.mark.parametrize(
    ("x", "y", "dtype"), [([2**53 + 1], 2.0, "int64"), ([1.0], 2, "float64"), ([1], 0.5, "float64")]
)
def test_a_literal_input_keeps_its_own_dtype_wherever_that_works(runtime, x, y, dtype):
    (result,) = run(runtime, graph([node("a", "AddV2", x="x", y=y)], "a.z", x=x)).fetched
    assert result.dtype == dtype and result.item() == x[0] + np.dtype(dtype).type(y).item()
    assert runtime.call(find("AddV2"), {"x": x, "y": y})["z"].dtype == "float64"


@pytest.mark.parametrize("first", [node("a", "Rsqrt", x="x"), node("a", "Abs", {"T": "float64"}, x="x")])
def test_a_dtype_that_an_op_cannot_give_or_that_was_named_is_not_changed(runtime, first):
    with pytest.raises(InvalidArgumentError, match=r"node b: .*int8"):
        run(runtime, graph([first, node("b", "Mul", x="a.y", y="w")], "b.z", x=[4.0], w=np.ones(1, "int8")))


def chain(seed, size, count=30):
    nodes = [node("n0", "AddV2", x="x", y=seed)]
    nodes += [node(f"n{n}", "AddV2", x=f"n{n - 1}.z", y=n) for n in range(1, count)]
    return graph(nodes, f"n{count - 1}.z", x=np.ones(size))


def mixed(seed, size):
    nodes = [node("n0", "AddV2", x="x", y=seed)]
    for n in range(1, 10):
        nodes.append(node(f"r{n}", "Transpose", x=f"n{n - 1}.z", perm=[0]))
        nodes.append(node(f"n{n}", "AddV2", x=f"r{n}.y", y=n))
    return graph(nodes, "n9.z", x=np.ones(size))


def looping(seed, size):
    return graph([repeat("l", 2, "x", [node("a", "AddV2", x="x", y=seed)], "a.z")], "l.output.1", x=np.ones(size))


def with_literal(seed, size):
    return graph([node("a", "AddV2", x="x", y=[[seed + n / 7] for n in range(500)])], "a.z", x=np.ones(size % 5))


@pytest.mark.parametrize("make", [chain, mixed, looping, with_literal, lambda seed, size: chain(seed, size, 1)])
@pytest.mark.parametrize("size", [1, 600])
def test_the_cache_does_not_underestimate_its_entries(runtime, make, size):
    def fill(seeds):
        for seed in seeds:
            for more in range(4):  # As many shapes as a step remembers.
                run(runtime, make(seed, size + more))
        gc.collect()
        return tracemalloc.get_traced_memory()[0], runtime.cache.nbytes

    fill([0])
    finish_compiling()
    tracemalloc.start()
    try:
        before, after = fill([1]), fill(range(2, 8))
    finally:
        tracemalloc.stop()
    assert after[0] - before[0] < after[1] - before[1]


def test_endless_graphs_shapes_and_attrs_do_not_grow_memory(runtime):
    def churn(numbers):
        for n in numbers:
            run(runtime, chain(n, 1, 3))
            run(runtime, chain(0, n, 3))
            with pytest.raises(InvalidArgumentError):
                runtime.call(find("GatherV2"), {"params": [1], "indices": [0], "axis": 0, "batch_dims": n + 1})
        gc.collect()
        return tracemalloc.get_traced_memory()[0]

    runtime.cache = BoundedCache(1 << 19)
    churn([1, 600])
    finish_compiling()
    tracemalloc.start()
    try:
        before, after = churn(range(600, 640)), churn(range(640, 760))
    finally:
        tracemalloc.stop()
    assert after - before < 60_000
