from functools import partial

import numpy as np

from cases.case import case
from cases.comparison import HALF_SUMS, wide
from cases.samples import Workload, normal
from cases.targets import DENSE
from opwire.values.tensors import INTEGERS


def sum_inputs(pick, op):
    shape, dtype = pick.shape(0, 5), pick.dtype(op, "input")
    values = pick.values(shape, dtype, special=dtype in INTEGERS)
    return {"input": values, "reduction_indices": pick.axes(len(shape)), "keep_dims": pick.flag()}


def total(input, reduction_indices, keep_dims=False):
    return wide(input).sum(tuple(reduction_indices.ravel()), keepdims=keep_dims).astype(input.dtype)


def sum_workloads(given):
    x = given.x
    for note, array, axes in [
        ("all", x, (0, 1)),
        ("rows", x, (1,)),
        ("columns", x, (0,)),
        ("rows of 4", x.reshape(-1, 4), (1,)),
    ]:
        yield Workload({"input": array, "reduction_indices": np.array(axes)}, partial(array.sum, axes), note)


case("Sum", sum_inputs, total, sum_workloads, [DENSE], tensorflow_tolerance=HALF_SUMS)


def arg_max_inputs(pick, op):
    shape, dtype = tuple(max(n, 1) for n in pick.shape(1)), pick.dtype(op, "input")
    values = (
        pick.rng.standard_normal(shape).astype(dtype)
        if dtype.kind == "f" and pick.flag()
        else pick.values(shape, dtype)
    )
    dimension = np.int32(pick.integer(-len(shape), len(shape) - 1))
    return {"input": values, "dimension": dimension, "output_type": pick.choice(["int64", "int32"])}


def arg_max(input, dimension, output_type="int64"):
    return (
        np.where(input != input, -np.inf, wide(input)).argmax(dimension).astype(output_type)
        if input.dtype.kind not in "biu"
        else input.argmax(dimension).astype(output_type)
    )


def arg_max_workloads(given):
    for note, axis in [("rows", 1), ("columns", 0)]:
        yield Workload({"input": given.x, "dimension": np.int32(axis)}, partial(given.x.argmax, axis), note)


case("ArgMax", arg_max_inputs, arg_max, arg_max_workloads, [DENSE])


def flipped(shape, flip):
    return (*shape[:-2], shape[-1], shape[-2]) if flip else shape


def batch_mat_mul_inputs(pick, op):
    batch, dtype = pick.batch() if pick.size else pick.shape(0, 2), pick.dtype(op, "x")
    (rows, depth, columns), adj_x, adj_y = (
        (pick.choice([3, 130, 301]) if pick.size else pick.length() for _ in "mkn"),
        pick.flag(),
        pick.flag(),
    )
    x = pick.values(flipped((*pick.broadcastable(batch), rows, depth), adj_x), dtype, special=dtype in INTEGERS)
    y = pick.values(flipped((*pick.broadcastable(batch), depth, columns), adj_y), dtype, special=dtype in INTEGERS)
    return {"x": x, "y": y, "adj_x": adj_x, "adj_y": adj_y}


def batch_mat_mul(x, y, adj_x=False, adj_y=False):
    return ((wide(x).conj().mT if adj_x else wide(x)) @ (wide(y).conj().mT if adj_y else wide(y))).astype(x.dtype)


def batch_mat_mul_workloads(given):
    n = max(given.side // 4, 4)
    integers = (9 * normal(n // 2, n // 2)).astype("int32")
    for note, x in [("", normal(n, n)), ("batch", normal(n // 2, 64, 64)), ("int32", integers)]:
        y = x.copy()
        yield Workload({"x": x, "y": y}, partial(np.matmul, x, y), note, uses_blas=True)


case(
    "BatchMatMulV2",
    batch_mat_mul_inputs,
    batch_mat_mul,
    batch_mat_mul_workloads,
    [DENSE],
    tensorflow_tolerance=HALF_SUMS,
)
