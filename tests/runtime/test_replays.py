"""A plan that runs again on inputs of the same shapes is replayed. Only the time that it takes may show that."""

import numpy as np
import pytest

from opwire.errors import InvalidArgumentError, TooLargeError
from opwire_service.runtime import executor
from opwire_service.runtime.core import Runtime
from opwire_service.settings import Settings
from tests.graphs import graph, node, repeat, run

POSITIVE_SQUARES = [
    node("positive", "Greater", x="x", y=0),
    node("where", "Where", input="positive.z"),
    node("picked", "GatherNd", params="x", indices="where.index"),
    node("count", "Size", input="picked.output"),
    node("squares", "Square", x="picked.output"),
]


def fetch(runtime, nodes, outputs, **inputs):
    arrays = {name: np.array(value) for name, value in inputs.items()}
    return [value.tolist() for value in run(runtime, graph(nodes, outputs, **arrays)).fetched]


def record(runtime, nodes, outputs, **inputs):
    """Leaves a replay that the next few runs will use."""
    for _ in range(8):
        fetch(runtime, nodes, outputs, **inputs)


def test_a_replay_looks_up_no_launch(runtime, monkeypatch):
    record(runtime, POSITIVE_SQUARES, "squares.y count.output", x=[1, -2, 3])
    monkeypatch.delattr(executor, "_find_launch")
    monkeypatch.delattr(executor, "_find_trace")
    assert fetch(runtime, POSITIVE_SQUARES, "squares.y count.output", x=[-1, 4, 5]) == [[16, 25], 2]


@pytest.mark.parametrize(("x", "expected"), [([1, 2, 3], [[1, 4, 9], 3]), ([-1, -2, -3], [[], 0])])
def test_shapes_that_depend_on_the_data_may_change(runtime, x, expected):
    record(runtime, POSITIVE_SQUARES, "squares.y count.output", x=[1, -2, 3])
    assert fetch(runtime, POSITIVE_SQUARES, "squares.y count.output", x=x) == expected


def test_a_static_input_may_change(runtime):
    nodes = [node("n", "Neg", x="x"), node("sum", "Sum", input="n.y", reduction_indices="axis")]
    record(runtime, nodes, "sum.output", x=[[1, 2], [3, 4]], axis=0)
    assert fetch(runtime, nodes, "sum.output", x=[[1, 2], [3, 4]], axis=1) == [[-3, -7]]


def test_each_of_several_outputs_finds_its_slot(runtime):
    nodes = [node("u", "Unpack", {"num": 3}, value="x")]
    record(runtime, nodes, "u.output.2 u.output.0 u.output.1", x=[1, 2, 3])
    assert fetch(runtime, nodes, "u.output.2 u.output.0 u.output.1", x=[4, 5, 6]) == [6, 4, 5]


def test_a_loop_s_value_may_grow(runtime):
    nodes = [repeat("loop", 20, "x", [node("c", "ConcatV2", {"values": [{"from": "x"}, [7]]}, axis=0)], "c.output")]
    record(runtime, nodes, "loop.output.1", x=[1])
    assert fetch(runtime, nodes, "loop.output.1", x=[2]) == [[2] + [7] * 20]


def test_an_error_is_the_same_as_in_a_first_run(runtime):
    nodes = [node(name, "GatherV2", params="x", indices=name + "_at", axis=0) for name in "abc"]
    good = {"x": [1.0, 2.0], "a_at": [0], "b_at": [1], "c_at": [0]}

    def refusal():
        with pytest.raises(InvalidArgumentError) as caught:
            fetch(runtime, nodes, "a.output b.output c.output", **good | {"b_at": [2]})
        return str(caught.value), vars(caught.value)

    first = refusal()
    record(runtime, nodes, "a.output b.output c.output", **good)
    assert refusal() == first


def test_a_replay_s_small_results_are_charged():
    runtime = Runtime(Settings(memory_bytes="256MiB", threads=1))
    nodes = [node(f"n{n}", "GatherV2", params="x", indices=n, axis=0) for n in range(100)]
    outputs, x = " ".join(f"n{n}.output" for n in range(100)), np.ones((100, 500))
    record(runtime, nodes, outputs, x=x)
    runtime.memory.limit = 300_000
    with pytest.raises(TooLargeError):
        fetch(runtime, nodes, outputs, x=x)
