"""Planned graphs in this process: the cost of a small node, and a fused run of element-wise ops beside XLA."""

import concurrent.futures
import os

import jax
import numpy as np

from benchmarks.in_process import FreshViews, prepare_graph
from benchmarks.report import figure, ms
from benchmarks.timing import race
from cases import samples
from opwire.ops import CATALOGUE
from opwire_service.runtime.core import Runtime
from opwire_service.settings import Settings

NODES = 1000
PREVIOUS, X = object(), {"from": "x"}
ADD = "AddV2", {"x": PREVIOUS, "y": X}
CLIP = "ClipByValue", {"t": PREVIOUS, "clip_value_min": -1, "clip_value_max": 1}
SMALL_CHAINS = {
    "element-wise ops, which are fused": [ADD, CLIP],
    "ops that cannot be fused": [
        ADD,
        ("Transpose", {"x": PREVIOUS, "perm": [1, 0]}),
        CLIP,
        ("Sum", {"input": PREVIOUS, "reduction_indices": [0], "keep_dims": True}),
    ],
}
EIGHT_OPS = [
    ("Mul", {"x": PREVIOUS, "y": 1.5}),
    ("AddV2", {"x": PREVIOUS, "y": 0.25}),
    ("Abs", {"x": PREVIOUS}),
    ("Sub", {"x": PREVIOUS, "y": X}),
    ("Maximum", {"x": PREVIOUS, "y": 0.5}),
    ("Mul", {"x": PREVIOUS, "y": X}),
    ("Neg", {"x": PREVIOUS}),
    ("Minimum", {"x": PREVIOUS, "y": 2.0}),
]


def eight_ops(library, x):
    return library.minimum(-(library.maximum(abs(x * 1.5 + 0.25) - x, 0.5) * x), 2.0)


def chain(steps, x):
    """A graph in the wire's form, in which each step takes the result of the one before."""
    nodes, previous = [], "x"
    for number, (op, arguments) in enumerate(steps):
        linked = {key: {"from": previous} if value is PREVIOUS else value for key, value in arguments.items()}
        nodes.append({"name": f"n{number}", "op": op, "args": linked})
        previous = f"n{number}.{next(iter(CATALOGUE[op].outputs))}"
    return {"inputs": {"x": x}, "nodes": nodes, "outputs": [previous]}


def section(report):
    runtime = Runtime(Settings())
    runtime.store = FreshViews()
    small_nodes(report, runtime)
    fused_run(report, runtime)


def small_nodes(report, runtime):
    add = report.table(f"A planned chain of {NODES:,} nodes on 4 by 4 floats.", ["Nodes", "µs a node"])
    for label, steps in SMALL_CHAINS.items():
        run = prepare_graph(runtime, chain(steps * (NODES // len(steps)), samples.normal(4, 4)))
        microseconds = 1e6 * race({"opwire": run})["opwire"] / NODES
        add(label, figure(microseconds))
        report.at_most(f"A small node of a planned graph: {label}", 1.5, microseconds, " µs")


def threaded_copy(x):
    pool = concurrent.futures.ThreadPoolExecutor(cores := os.cpu_count())
    sources, targets = np.array_split(x, cores), np.array_split(np.empty_like(x), cores)
    return lambda: list(pool.map(np.copyto, targets, sources))


def fused_run(report, runtime):
    x = samples.normal(1 << 24)
    on_xla, jitted = jax.device_put(x), jax.jit(lambda x: eight_ops(jax.numpy, x))
    contenders = {
        "opwire": prepare_graph(runtime, chain(EIGHT_OPS, x)),
        "`jax.jit`": lambda: jitted(on_xla).block_until_ready(),
        "NumPy": lambda: eight_ops(np, x),
        "One pass: a copy on every core": threaded_copy(x),
    }
    np.testing.assert_array_equal(contenders["opwire"]()[0], contenders["NumPy"]())
    np.testing.assert_allclose(contenders["`jax.jit`"](), contenders["NumPy"](), rtol=1e-5)
    ours, xla, numpy, one_pass = race(contenders, 1.5).values()
    title = "Eight element-wise ops on 64 MiB of float32, into another buffer, ms."
    report.table(title, list(contenders))(*map(ms, (ours, xla, numpy, one_pass)))
    report.target(
        "Eight element-wise ops on 64 MiB: against `jax.jit`, or time against one pass",
        "≥ 2x, or ≤ 1.2x",
        f"{figure(xla / ours)}x, {figure(ours / one_pass)}x",
        xla / ours >= 2 or ours / one_pass <= 1.2,
    )
