import math
from functools import partial

import numpy as np
from hypothesis import assume

from cases.case import case
from cases.comparison import IDENTICAL
from cases.elementwise import unary_inputs
from cases.samples import Workload
from cases.targets import DENSE, TENSORFLOW, VECTORISED, Target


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
        return np.asarray(params.take(indices, axis), params.dtype)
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


def gather_nd_inputs(pick, op):
    shape = tuple(max(n, 1) for n in pick.shape(1))
    indexed = shape[: pick.integer(1, len(shape))]
    rows = (math.prod(indexed),) if pick.size else pick.shape(0, 2)
    indices = pick.rng.integers(0, indexed, (*rows, len(indexed))).astype(pick.dtype(op, "indices"))
    return {"params": pick.values(shape, pick.dtype(op, "params")), "indices": indices}


def gather_nd(params, indices):
    if not indices.shape[-1]:
        return np.broadcast_to(params, indices.shape[:-1] + params.shape)
    return np.asarray(params[tuple(np.moveaxis(indices, -1, 0))], params.dtype)


def gather_nd_workloads(given):
    for note, shape in [("elements", (given.count // 4, 2)), ("rows", (given.side, 1))]:
        indices = given.rng.integers(0, given.side, shape)
        yield Workload({"params": given.x, "indices": indices}, partial(given.x.__getitem__, tuple(indices.T)), note)


case(
    "GatherNd",
    gather_nd_inputs,
    gather_nd,
    gather_nd_workloads,
    [VECTORISED],
    IDENTICAL,
    indices=["indices"],
    exempt={"tensorflow_accepts": "TensorFlow refuses an empty `params`."},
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
