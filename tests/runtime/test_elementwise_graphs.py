"""Element-wise ops inside graphs: those that are made of other ops, and those that wait for the compiler."""

import asyncio

import numpy as np
import pytest

from opwire.functions.requests import read_call
from opwire.ops import find
from opwire_service.kernels.cpu.background import finish_compiling
from opwire_service.kernels.cpu.maps.functions import typed_function
from opwire_service.planner.plan import MapStep
from opwire_service.runtime import executor
from opwire_service.runtime.cancellation import Cancellation
from opwire_service.runtime.scheduler import Task
from tests.graphs import graph, link, node, run


@pytest.mark.parametrize("size", [16, 2000])
def test_a_small_sigmoid_moves_to_the_event_loop_once_it_is_compiled(runtime, size):
    def runs_on_the_loop():
        task = Task(Cancellation(), runtime.scheduler)
        call = read_call(find("Sigmoid"), {"x": np.ones(size, "float32")}, runtime.cache)
        asyncio.run(runtime.scheduler.run(task, runtime.run(runtime.workspace(task), call, "auto")))
        finish_compiling()
        return task.thread is None

    typed_function.cache_clear()
    assert [runs_on_the_loop() for _ in range(3)] == [False, True, True]


LAYER = [
    node("biased", "BiasAdd", value="x", bias="bias"),
    node("alone", "AddN", inputs=[link("x")]),
    node("negated", "Neg", x="alone.sum"),
    node("sum", "AddN", inputs=[link("biased.output"), link("negated.y"), link("x"), link("x")]),
    node("picked", "Select", condition="mask", t="sum.sum", e="x"),
    node("relu", "Relu", features="picked.output"),
]


@pytest.mark.parametrize("rows", [2, 3000])
def test_a_layer_is_one_map(runtime, monkeypatch, rows):
    steps, prepare = [], executor.prepare
    monkeypatch.setattr(executor, "prepare", lambda step, values: steps.append(step) or prepare(step, values))
    rng = np.random.default_rng(0)
    x, bias = rng.integers(-9, 9, (rows, 3)).astype("float32"), np.arange(3, dtype="float32")
    mask = rng.random(x.shape) < 0.5
    fetched = run(runtime, graph(LAYER, "relu.activations", x=x.copy(), bias=bias, mask=mask)).fetched
    np.testing.assert_array_equal(*fetched, np.maximum(np.where(mask, 2 * x + bias, x), 0))
    assert [type(step) for step in steps] == [MapStep]
