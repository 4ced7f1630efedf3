"""Running plans: their results, the buffers that they reuse, and the memory that they are charged for."""

import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from opwire import CSRMatrix
from opwire.errors import TooLargeError
from opwire.functions.requests import read_call
from opwire.ops import find
from opwire_service.runtime.core import Runtime
from opwire_service.runtime.scheduler import finish
from opwire_service.settings import Settings
from tests.graphs import function, graph, if_node, node, put, repeat, run

SAME = function("x", [], "x")
OPS = {
    "AddV2": lambda x, y: {"x": x, "y": y},
    "Mul": lambda x, y: {"x": x, "y": 3},
    "Maximum": lambda x, y: {"x": x, "y": y},
    "Neg": lambda x, y: {"x": x},
    "Reshape": lambda x, y: {"tensor": x, "shape": [-1]},
    "Transpose": lambda x, y: {"x": x, "perm": [0]},
    "Sum": lambda x, y: {"input": x, "reduction_indices": []},
}


@given(data=st.data())
@pytest.mark.parametrize("size", [3, 3000, 20_000])
def test_random_graphs_match_op_by_op_and_overwrite_nothing_that_is_still_seen(runtime, size, data):
    start = np.arange(size, dtype="float64")
    resident = put(runtime, start.copy())
    nodes = [node("constant", "Neg", x={"dtype": "float64", "data": start.tolist()})]
    values = {"own": start, "resident": start, "constant.y": -start}
    for number in range(data.draw(st.integers(1, 12))):
        x, y = (data.draw(st.sampled_from(list(values)[::-1])) for _ in range(2))
        name, op = f"n{number}", data.draw(st.sampled_from([*OPS, "While", "If"]))
        if op == "While":
            nodes.append(repeat(name, turns := data.draw(st.integers(0, 3)), x, [node("n", "Neg", x="x")], "n.y"))
            values[f"{name}.output.1"] = (-1) ** turns * values[x]
        elif op == "If":
            nodes.append(if_node(name, True, [x], SAME, SAME))
            values[f"{name}.output.0"] = values[x]
        else:
            nodes.append(node(name, op, **OPS[op](x, y)))
            ((output, value),) = runtime.call(find(op), OPS[op](values[x].copy(), values[y].copy())).items()
            values[f"{name}.{output}"] = value
    fetched, kept = (data.draw(st.lists(st.sampled_from(list(values)), max_size=2)) for _ in range(2))
    fetched.append(list(values)[-1])
    # The second run uses the first one's plan, with its constants.
    for outputs in [
        run(runtime, graph(nodes, " ".join(fetched), " ".join(kept), own=start.copy(), resident=resident))
        for _ in range(2)
    ]:
        for got, path in zip([*outputs.fetched, *(one.value for one in outputs.kept)], fetched + kept, strict=True):
            np.testing.assert_array_equal(got, values[path])
    np.testing.assert_array_equal(runtime.store.find(resident["ref"]).value, start)
    runtime.store.remove(runtime.store.find(resident["ref"]))


def test_a_request_s_own_array_is_reused(runtime):
    x = np.ones(10_000)
    assert np.shares_memory(runtime.call(find("Neg"), {"x": x})["y"], x)


def test_what_is_cached_for_a_resident_value_is_never_overwritten(runtime):
    indices = np.arange(40_000)[::-1, None]
    sparse = {"input_indices": put(runtime, indices.copy()), "input_values": "v", "input_shape": [40_000]}
    nodes = [node("r", "SparseReorder", **sparse), node("a", "AddV2", x="r.output_indices", y=10**9)]
    for _ in range(2):
        np.testing.assert_array_equal(
            run(runtime, graph(nodes, "a.z", v=np.ones(40_000))).fetched[0] - 10**9, indices[::-1]
        )


def test_a_view_of_a_matrix_is_never_overwritten(runtime):
    nodes = [node("c", "CSRSparseMatrixComponents", csr_sparse_matrix="m", index=0), node("n", "Neg", x="c.values")]
    negated, matrix = run(runtime, graph(nodes, "n.y m", m=CSRMatrix.from_dense(np.ones((99, 99))).parts())).fetched
    assert (negated == -1).all() and (matrix.values == 1).all()


def test_values_are_freed_at_their_last_use(runtime):
    nodes = [node("t0", "Transpose", x="x", perm=[1, 0])]
    for n in range(1, 81):  # Four times the budget in all.
        nodes += [node(f"a{n}", "AddV2", x=f"t{n - 1}.y", y=1), node(f"t{n}", "Transpose", x=f"a{n}.z", perm=[1, 0])]
    assert (run(runtime, graph(nodes, "t80.y", x=np.ones((1024, 1024)))).fetched[0] == 81).all()


@pytest.mark.parametrize("op", ["AddV2", "GatherV2"])
def test_many_small_results_are_charged(op):
    def inputs(n):
        return {"x": "x", "y": n} if op == "AddV2" else {"params": "many", "indices": n, "axis": 0}

    runtime, output = Runtime(Settings(memory_bytes="16MiB", threads=1)), "z" if op == "AddV2" else "output"
    nodes = [node(f"n{n}", op, **inputs(n)) for n in range(10_000)]
    arrays = {"x": np.ones(500), "many": np.ones((10_000, 500))}
    with pytest.raises(TooLargeError):
        run(runtime, graph(nodes, " ".join(f"n{n}.{output}" for n in range(10_000)), **arrays))


def test_a_block_is_reused_only_after_its_last_view_has_died(runtime):
    work = runtime.workspace()
    first = work.empty((1 << 20,), np.dtype("uint8"))
    address, leaving = first.ctypes.data, memoryview(first[10:])
    del first
    assert (second := work.empty((1 << 20,), np.dtype("uint8"))).ctypes.data != address
    del leaving
    assert runtime.memory.used == second.nbytes
    assert work.empty((1 << 20,), np.dtype("uint8")).ctypes.data == address


def test_resident_indices_are_sorted_once_and_the_sorted_copy_gives_way(runtime):
    count = 1_000_000
    indices = put(runtime, np.arange(count)[::-1, None].copy())
    tree = {"input_indices": indices, "input_values": np.ones(count, bool), "input_shape": [count]}
    first, second = (runtime.call(find("SparseReorder"), tree)["output_indices"] for _ in range(2))
    assert np.shares_memory(first, second)
    del first, second
    assert runtime.memory.used > 16 * count
    assert runtime.workspace().empty((runtime.memory.limit - 32 * count,), np.dtype("uint8")).size


def calls_made(action):
    """A measure of time that does not depend on the machine."""
    events = []
    sys.setprofile(lambda *_: events.append(None))
    try:
        action()
    finally:
        sys.setprofile(None)
    return len(events)


def concat(runtime, count):
    lists = {"indices": [[[0]]] * count, "values": [[1.0]] * count, "shapes": [[1]] * count}
    invocation = read_call(find("SparseConcat"), lists | {"concat_dim": 0}, runtime.cache, keep=True)
    finish(runtime.run(runtime.workspace(), invocation, "cpu"))


def unused_refs(runtime, count):
    nodes = [node(f"n{n}", "Neg", x=f"n{n - 1}.y" if n else 1) for n in range(count)]
    run(runtime, graph(nodes, f"n{count - 1}.y", **{f"x{n}": {"ref": "gone"} for n in range(count)}))


@pytest.mark.parametrize("request_of", [concat, unused_refs])
def test_ten_times_the_size_is_ten_times_the_work(runtime, request_of):
    request_of(runtime, 3)
    assert calls_made(lambda: request_of(runtime, 1000)) < 11 * calls_made(lambda: request_of(runtime, 100))
