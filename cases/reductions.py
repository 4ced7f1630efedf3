from functools import partial

import numpy as np

from cases.case import case
from cases.comparison import HALF_SUMS, wide
from cases.samples import Workload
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
