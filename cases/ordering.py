from functools import partial

import numpy as np

from cases.case import case
from cases.comparison import IDENTICAL, wide
from cases.reductions import extremes
from cases.samples import Workload
from cases.targets import IRREGULAR
from opwire.values.tensors import FLOATS, HALVES


def top_k_inputs(pick, op):
    shape = pick.shape(1)
    length, values = shape[-1], extremes(pick, shape, pick.dtype(op, "input"))
    k = min(pick.choice([2, 1, 10, length // 9, max(length - 1, 0), length, 0]), length)
    return {"input": values, "k": np.int32(k), "index_type": pick.choice(["int32", "int64"])}


def top_k(input, k, sorted=True, index_type="int32"):
    falling = -np.fmax(wide(input), -np.inf) if input.dtype in FLOATS else ~input
    indices = falling.argsort(-1, kind="stable")[..., :k]
    return np.take_along_axis(input, indices, -1), indices.astype(index_type)


def without_nan(pick, arguments):
    values = arguments["input"]
    return arguments | {"input": np.where(values != values, np.ones_like(values), values)}


def numpy_top_k(x, k):
    if 2 * k > x.shape[-1]:
        indices = (-x).argsort()[:, :k]
    else:
        best = x.argpartition(-k)[:, -k:]
        indices = np.take_along_axis(best, (-np.take_along_axis(x, best, 1)).argsort(), 1)
    return np.take_along_axis(x, indices, 1), indices


def top_k_workloads(given):
    x, side = given.x, given.side
    for note, array, k in [
        ("top 5 of each row", x, 5),
        ("top 1 of each row", x, 1),
        ("top 100 of one row", x.reshape(1, -1), min(100, side)),
        ("top 2 of rows of 16", x.reshape(-1, 16), 2),
        ("an eighth of each row", x, side // 8),
        ("nearly all of each row", x[: side // 4], side - 1),
        ("float64, top 5 of each row", x.astype(float), 5),
    ]:
        yield Workload({"input": array, "k": np.int32(k)}, partial(numpy_top_k, array, k), note)


case("TopKV2", top_k_inputs, top_k, top_k_workloads, [IRREGULAR], IDENTICAL, for_tensorflow=without_nan)


def unique_inputs(pick, op):
    shape, dtype = pick.shape(1, 1), pick.dtype(op, "x")
    numbers = pick.rng.integers(0, shape[0] + 1, shape)
    x = (
        pick.values(shape, dtype)
        if pick.flag()
        else (numbers.astype("S") if dtype.kind == "O" else numbers).astype(dtype)
    )
    return {"x": x, "out_idx": pick.choice(["int32", "int64"])}


def unique(x, out_idx="int32"):
    _, firsts, inverse = np.unique(wide(x), return_index=True, return_inverse=True, equal_nan=False)
    return x[np.sort(firsts)], firsts.argsort().argsort()[inverse].astype(out_idx)


def without_negative_half_zeros(pick, arguments):
    x = arguments["x"]
    return arguments | {"x": x + x.dtype.type(0)} if x.dtype in HALVES else arguments


def unique_workloads(given):
    count = given.count // 4
    for note, distinct, dtype in [
        ("100 values", 100, "int32"),
        ("100 values, int64", 100, "int64"),
        ("each value about 50 times, int64", count // 50 + 1, "int64"),
        ("nearly all distinct", 1 << 30, "int32"),
        ("nearly all distinct, float64", 1 << 30, "float64"),
    ]:
        x = given.rng.integers(0, distinct, count).astype(dtype)
        yield Workload({"x": x}, partial(np.unique, x, return_inverse=True), note)


case(
    "Unique",
    unique_inputs,
    unique,
    unique_workloads,
    [IRREGULAR],
    IDENTICAL,
    for_tensorflow=without_negative_half_zeros,
)
