import math
from functools import partial

import numpy as np
from hypothesis import assume, reject

from cases.case import case
from cases.comparison import IDENTICAL
from cases.elementwise import unary_inputs
from cases.samples import Workload
from cases.targets import DENSE, NUMPY, TENSORFLOW, Target


def permutation_inputs(pick, op):
    return {"x": pick.rng.permutation(pick.size or pick.integer(0, 40)).astype(pick.dtype(op, "x"))}


def permutation_workloads(given):
    for dtype in ("int32", "int64"):
        x = given.rng.permutation(given.count).astype(dtype)
        yield Workload({"x": x}, lambda x=x: np.put(np.empty_like(x), x, np.arange(x.size, dtype=x.dtype)), dtype)


case(
    "InvertPermutation",
    permutation_inputs,
    lambda x: np.argsort(x).astype(x.dtype),
    permutation_workloads,
    [DENSE, Target("InvertPermutation", each=2, peers=(TENSORFLOW,))],
    indices=["x"],
)


def gather_inputs(pick, op):
    shape = tuple(max(n, 1) for n in pick.shape(1))
    axis = pick.integer(0, len(shape) - 1)
    batch_dims = pick.integer(0, axis)
    own = pick.shape(0, 2, shape[axis]) if not pick.size else (shape[axis] + 1,)
    indices = np.asarray(pick.rng.integers(0, shape[axis], shape[:batch_dims] + own)).astype(pick.dtype(op, "indices"))
    params = pick.values(shape, pick.dtype(op, "params"))
    return {
        "params": params,
        "indices": indices,
        "axis": np.int32(axis - len(shape) * pick.flag()),
        "batch_dims": batch_dims,
    }


def gather(params, indices, axis, batch_dims=0):
    if not batch_dims:
        return params.take(indices, axis)
    return np.stack(
        [gather(p, i, axis % params.ndim - 1, batch_dims - 1) for p, i in zip(params, indices, strict=True)]
    )


def gather_workloads(given):
    for note, params, axis in [("rows", given.x, 0), ("columns", given.x, 1), ("elements", given.x.reshape(-1), 0)]:
        picks = given.rng.integers(0, params.shape[axis], params.shape[axis])
        arguments = {"params": params, "indices": picks, "axis": np.int32(axis)}
        yield Workload(arguments, partial(params.take, picks, axis), note)


case(
    "GatherV2",
    gather_inputs,
    gather,
    gather_workloads,
    [DENSE],
    IDENTICAL,
    indices=["indices"],
    exempt={"tensorflow_refuses": "TensorFlow checks no index when the result is empty."},
)


def transpose_inputs(pick, op):
    shape = pick.shape(0, 5)
    perm = pick.rng.permutation(len(shape)) - len(shape) * pick.flag()
    return {"x": pick.values(shape, pick.dtype(op, "x")), "perm": perm}


def transpose_workloads(given):
    for note, x, perm in [("", given.x, [1, 0]), ("channels first", given.x.reshape(4, -1, 2, 4), [0, 3, 1, 2])]:
        yield Workload({"x": x, "perm": np.array(perm)}, x.transpose(perm).copy, note)


case("Transpose", transpose_inputs, lambda x, perm: x.transpose(perm), transpose_workloads, [DENSE], IDENTICAL)


def other_shape(pick, shape):
    sizes = [*pick.rng.permutation(shape).tolist(), 1]
    sizes = [math.prod(sizes[:2]), *sizes[2:]]
    if all(sizes) and pick.flag():
        sizes[pick.integer(0, len(sizes) - 1)] = -1
    return np.array(sizes, np.int64)


def reshape_inputs(pick, op):
    shape = pick.shape()
    return {"tensor": pick.values(shape, pick.dtype(op, "tensor")), "shape": other_shape(pick, shape)}


def reshape(tensor, shape):
    if {0, -1} <= set(shape.ravel()):
        reject()  # Beside a size of 0, TensorFlow and we work out a -1 that NumPy calls ambiguous.
    return tensor.reshape(shape)


case(
    "Reshape",
    reshape_inputs,
    reshape,
    lambda given: [Workload({"tensor": given.x, "shape": np.array([-1])}, partial(given.x.reshape, -1))],
    [Target("Reshape, which moves no data and so shows the cost of a call", each=0.8, peers=(NUMPY,))],
    IDENTICAL,
    exempt={"tensorflow_refuses": "TensorFlow takes some shapes that are not flat lists."},
)


def where_workloads(given):
    mask = given.x > 0
    yield Workload({"input": mask}, lambda: np.argwhere(mask))


def where_for_tensorflow(pick, arguments):
    """It takes neither a scalar nor float16."""
    assume(arguments["input"].ndim and arguments["input"].dtype != np.float16)
    return arguments


case(
    "Where",
    unary_inputs,
    lambda input: np.argwhere(input != 0),
    where_workloads,
    [DENSE],
    for_tensorflow=where_for_tensorflow,
)
