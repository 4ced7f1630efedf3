"""Shapes, and small integer arithmetic on them, are computed by `infer` and not by kernels."""

import numpy as np
import pytest

from opwire.errors import InvalidArgumentError
from opwire.functions.requests import read_graph
from opwire_service.planner.folding import Folder
from opwire_service.planner.plan import MapStep, TransferStep
from opwire_service.planner.planning import Planner
from opwire_service.runtime import launches
from opwire_service.runtime.executor import prepare
from tests.graphs import graph, link, node, run

BATCH = [
    node("shape", "Shape", input="x"),
    node("batch", "StridedSlice", {"shrink_axis_mask": 1}, input="shape.output", begin=[0], end=[1], strides=[1]),
]


def steps_of(runtime, nodes, outputs, place="owned"):
    request = read_graph(graph(nodes, outputs, x=np.ones((1, 1))), runtime.cache)
    folder = Folder(lambda step, values: prepare(step, values).run(runtime.workspace(), *values))
    plan = Planner("auto", folder, lambda: None).plan(request.function, [(np.dtype(float), "dense", 2, place)], 0)
    return [step for block in plan.blocks for step in block.steps]


@pytest.fixture
def kernels(monkeypatch):
    """The names of the ops that `infer` left to be run, and "map" for each element-wise one."""
    names, prepare_small, prepare_map = [], launches.prepare_small, launches.prepare_map
    monkeypatch.setattr(
        launches, "prepare_small", lambda typed, *rest: names.append(typed.op.name) or prepare_small(typed, *rest)
    )
    monkeypatch.setattr(launches, "prepare_map", lambda program: names.append("map") or prepare_map(program))
    return names


def test_no_kernel_runs_for_a_computed_shape(runtime, kernels):
    nodes = [
        *BATCH,
        node("twice", "Mul", x="batch.output", y=2),
        node("sizes", "Pack", {"values": [link("twice.z"), -1]}),
        node("y", "Reshape", tensor="x", shape="sizes.output"),
    ]
    for rows in (3, 5, 3):
        assert run(runtime, graph(nodes, "y.output", x=np.ones((rows, 4)))).fetched[0].shape == (2 * rows, 2)
    assert kernels == ["Reshape", "Reshape"]
    assert not any(isinstance(step, MapStep) for step in steps_of(runtime, nodes, "y.output"))


@pytest.mark.parametrize(
    ("op", "attrs", "inputs", "expected"),
    [
        ("AddV2", {}, {"x": "shape.output", "y": 2**31 - 4}, [2**31 - 1, -(2**31) + 196]),
        ("Sub", {}, {"x": 1, "y": "shape.output"}, [-2, -199]),
        ("Mul", {}, {"x": "shape.output", "y": 2**30}, [-(2**30), 0]),
        ("Maximum", {}, {"x": "shape.output", "y": 4}, [4, 200]),
        ("Minimum", {}, {"x": "shape.output", "y": 4}, [3, 4]),
        ("FloorDiv", {}, {"x": "shape.output", "y": -2}, [-2, -100]),
        ("FloorMod", {}, {"x": "shape.output", "y": -7}, [-4, -3]),
        ("Cast", {"DstT": "int8"}, {"x": "shape.output"}, [3, -56]),
        ("Prod", {}, {"input": "shape.output", "reduction_indices": [0]}, 600),
        ("Slice", {}, {"input": "shape.output", "begin": [2], "size": [-1]}, []),
        ("ReverseV2", {}, {"tensor": "shape.output", "axis": [0]}, [200, 3]),
        ("ConcatV2", {}, {"values": [link("shape.output"), [1]], "axis": 0}, [3, 200, 1]),
        ("GatherV2", {}, {"params": "shape.output", "indices": 1, "axis": 0}, 200),
        ("ExpandDims", {}, {"input": "batch.output", "dim": 0}, [3]),
        ("Fill", {}, {"dims": [2], "value": "batch.output"}, [3, 3]),
        ("Range", {}, {"start": 0, "limit": "batch.output", "delta": 1}, [0, 1, 2]),
    ],
)
def test_arithmetic_on_a_shape_needs_no_kernel_and_wraps(runtime, kernels, op, attrs, inputs, expected):
    output = {"Cast": "y"}.get(op, "z" if "y" in inputs else "output")
    nodes = [*BATCH, node("n", op, attrs, **inputs)]
    assert run(runtime, graph(nodes, f"n.{output}", x=np.ones((3, 200)))).fetched[0].tolist() == expected
    assert not kernels
    assert not any(isinstance(step, MapStep) for step in steps_of(runtime, nodes, f"n.{output}"))


def test_nodes_of_the_same_op_and_shapes_keep_their_own_elements(runtime):
    nodes = [node("rows", "Reshape", tensor="x", shape=[-1, 3]), node("shape", "Shape", input="rows.output")]
    for name, factor in (("a", 2), ("b", 5)):
        nodes += [
            node(name, "Mul", x="shape.output", y=factor),
            node(f"{name}1", "GatherV2", params=f"{name}.z", indices=1, axis=0),
        ]
    assert run(runtime, graph(nodes, "a1.output b1.output", x=np.ones((2, 3)))).fetched == [6, 15]


def test_dividing_by_an_empty_batch_is_an_error(runtime):
    nodes = [*BATCH, node("n", "FloorDiv", x=6, y="batch.output")]
    with pytest.raises(InvalidArgumentError, match="0"):
        run(runtime, graph(nodes, "n.z", x=np.ones((0, 2))))


def test_sizes_that_do_not_depend_on_the_input_are_constants(runtime):
    nodes = [
        node("rows", "Reshape", tensor="x", shape=[-1, 3]),
        node("shape", "Shape", input="rows.output"),
        node("sizes", "Unpack", {"num": 2}, value="shape.output"),
        node("n", "Mul", x="sizes.output.1", y=2),
    ]
    assert not steps_of(runtime, nodes, "n.z")
    assert run(runtime, graph(nodes, "n.z", x=np.ones((2, 3)))).fetched[0] == 6


def test_a_shape_neither_downloads_its_input_nor_keeps_it_from_being_overwritten(runtime):
    assert not any(isinstance(step, TransferStep) for step in steps_of(runtime, BATCH, "batch.output", "gpu"))

    nodes = [node("y", "Mul", x="x", y=2), node("size", "Size", input="x")]
    size, product = steps_of(runtime, nodes, "y.z size.output")
    assert size.typed.op.name == "Size" and product.overwritable == {0}
