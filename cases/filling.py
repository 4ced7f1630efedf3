from functools import partial

import numpy as np

from cases.case import case
from cases.comparison import IDENTICAL
from cases.samples import Workload
from cases.targets import VECTORISED


def fill_workloads(given):
    value = np.float32(1.5)
    yield Workload({"dims": np.int32(given.x.shape), "value": value}, partial(np.full, given.x.shape, value))


case(
    "Fill",
    lambda pick, op: {"dims": np.int32(pick.shape()), "value": pick.values((), pick.dtype(op, "value"))},
    lambda dims, value: np.full(dims.reshape(-1), value.reshape(())),
    fill_workloads,
    [VECTORISED],
    IDENTICAL,
)


def range_inputs(pick, op):
    dtype = pick.dtype(op, "start")
    unit = 1 if dtype.kind == "i" else 0.1
    start, delta = pick.integer(-9, 9), pick.choice([1, -1, 3, -7])
    count = min(pick.size, 3000 if dtype.itemsize == 2 else pick.size) or pick.integer(0, 80)
    limit = start + count * delta + pick.integer(0, 2) * np.sign(delta)
    return {
        name: np.array(n * unit).astype(dtype) for name, n in {"start": start, "limit": limit, "delta": delta}.items()
    }


def range_of(start, limit, delta):
    start, limit, delta = (bound.reshape(()) for bound in (start, limit, delta))
    return start + np.arange(int(np.ceil(float((limit - start) / delta)))).astype(start.dtype) * delta


def range_workloads(given):
    for dtype, start, delta in [("int32", 0, 1), ("int64", 5, 3), ("float32", 1, 0.5)]:
        bounds = np.array([start, start + given.count * delta, delta], dtype)
        arguments = dict(zip(("start", "limit", "delta"), bounds, strict=True))
        yield Workload(arguments, partial(np.arange, *bounds.tolist(), dtype=dtype), dtype)


case("Range", range_inputs, range_of, range_workloads, [VECTORISED])


def one_hot_inputs(pick, op):
    depth, dtype = pick.choice([3, 1, 20] if pick.size else [3, 1, 20, 0]), pick.dtype(op, "on_value")
    shape = pick.shape(0, 3, pick.size // max(depth, 1))
    return {
        "indices": np.asarray(pick.rng.integers(-1, depth + 1, shape)).astype(pick.dtype(op, "indices")),
        "depth": np.int32(depth),
        "on_value": pick.values((), dtype),
        "off_value": pick.values((), dtype),
        "axis": pick.integer(-1, len(shape)),
    }


def one_hot(indices, depth, on_value, off_value, axis=-1):
    return np.moveaxis(np.where(indices[..., None] == np.arange(depth), on_value, off_value), -1, axis)


def one_hot_workloads(given):
    for note, depth, axis in [("many classes", given.side, -1), ("4 classes", 4, -1), ("classes first", 8, 0)]:
        indices = given.rng.integers(0, depth, given.count // depth)
        values = {"on_value": np.float32(1), "off_value": np.float32(0)}
        arguments = {"indices": indices, "depth": np.int32(depth), **values, "axis": axis}
        yield Workload(arguments, partial(one_hot, **arguments), note)


case("OneHot", one_hot_inputs, one_hot, one_hot_workloads, [VECTORISED], IDENTICAL)


def band_inputs(pick, op):
    shape = pick.shape(2)
    lower, upper = (np.int64(pick.choice([-1, 0, pick.integer(0, size)])) for size in shape[-2:])
    return {"input": pick.values(shape, pick.dtype(op, "input")), "num_lower": lower, "num_upper": upper}


def band(input, num_lower, num_upper):
    below = np.subtract.outer(*map(np.arange, input.shape[-2:]))
    is_kept = ((num_lower < 0) | (below <= num_lower)) & ((num_upper < 0) | (-below <= num_upper))
    return np.where(is_kept, input, np.zeros((), input.dtype))


def band_workloads(given):
    for note, x in [("one matrix", given.x), ("8 by 8 matrices", given.x.reshape(-1, 8, 8))]:
        yield Workload({"input": x, "num_lower": np.int64(-1), "num_upper": np.int64(0)}, partial(np.tril, x), note)


case("MatrixBandPart", band_inputs, band, band_workloads, [VECTORISED], IDENTICAL)
