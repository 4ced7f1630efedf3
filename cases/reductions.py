from functools import partial

import numpy as np
import scipy.special

from cases.case import case
from cases.comparison import HALF_SUMS, Tolerance, wide
from cases.samples import Workload
from cases.targets import VECTORISED
from opwire.values.tensors import FLOATS, INTEGERS

QUOTIENT = Tolerance("A complex quotient may be a product with the reciprocal.", relative=2, kinds="c")
LONG_SUM = Tolerance("TensorFlow adds in the result's dtype, and divides half floats twice.", relative=16, absolute=4)
SOFTMAX = Tolerance(
    "exp, the sum and the quotient each round, and exp magnifies the shift's rounding.", relative=8, floor=1e-13
)
LOG_SOFTMAX = Tolerance("As for Softmax; the logarithm of a sum near 1 is near 0.", relative=4, absolute=4, floor=1e-13)


def layouts(x):
    """Each axis of a square, of short rows and of rows of middling length."""
    for suffix, array in [("", x), (" of 4", x.reshape(-1, 4)), (" of 64", x.reshape(-1, 64))]:
        yield f"rows{suffix}", array, 1
        yield f"columns{suffix and ', rows' + suffix}", array, 0


def reduction_inputs(pick, op, values):
    shape, dtype = pick.shape(0, 5), pick.dtype(op, "input")
    return {"input": values(pick, shape, dtype), "reduction_indices": pick.axes(len(shape)), "keep_dims": pick.flag()}


def terms(pick, shape, dtype):
    return pick.values(shape, dtype, special=dtype in INTEGERS)


def factors(pick, shape, dtype):
    """Odd integers, whose products never wrap to 0; or units and a few twos, whose products are exact."""
    if dtype in INTEGERS:
        return np.asarray(pick.values(shape, dtype) | 1)
    units = pick.rng.choice([1, -1, 1j, -1j] if dtype.kind == "c" else [1, -1], shape)
    return np.asarray(units * np.where(pick.rng.random(shape) * units.size < 3, 2, 1)).astype(dtype)


def extremes(pick, shape, dtype):
    """Either many ties and special values, or one clear winner."""
    if dtype in FLOATS and pick.flag():
        return np.asarray(pick.rng.standard_normal(shape)).astype(dtype)
    return pick.values(shape, dtype)


def flags(pick, shape, dtype):
    """So few exceptions that long rows come out both ways."""
    return np.asarray((pick.rng.random(shape) * pick.choice([2, *shape]) < 1) ^ pick.flag())


def reduction(name, values, function, peer, data=lambda given: given.x, **more):
    def reference(input, reduction_indices, keep_dims=False):
        return np.asarray(function(input, tuple(reduction_indices.ravel()), keep_dims)).astype(input.dtype)

    def workloads(given):
        x = data(given)
        yield Workload({"input": x, "reduction_indices": np.array([0, 1])}, partial(peer, x), "all")
        for note, array, axis in layouts(x):
            yield Workload({"input": array, "reduction_indices": np.array([axis])}, partial(peer, array, axis), note)

    case(name, partial(reduction_inputs, values=values), reference, workloads, [VECTORISED], **more)


def mean(x, axes, keep_dims):
    count, totals = int(np.prod([x.shape[axis] for axis in axes])), np.asarray(wide(x).sum(axes, keepdims=keep_dims))
    if x.dtype in INTEGERS:
        return (totals - np.fmod(totals, max(count, 1))) // max(count, 1)
    return totals / (count if x.dtype in FLOATS else max(count, 1))


def limits(dtype):
    return (np.iinfo(dtype).min, np.iinfo(dtype).max) if dtype in INTEGERS else (-np.inf, np.inf)


reduction(
    "Sum", terms, lambda x, axes, keep: wide(x).sum(axes, keepdims=keep), np.ndarray.sum, tensorflow_tolerance=HALF_SUMS
)
reduction("Mean", terms, mean, np.ndarray.mean, tolerance=QUOTIENT, tensorflow_tolerance=LONG_SUM)
reduction(
    "Prod",
    factors,
    lambda x, axes, keep: wide(x).prod(axes, keepdims=keep),
    np.ndarray.prod,
    lambda given: 1 + given.x / 4096,
)
reduction(
    "Max", extremes, lambda x, axes, keep: wide(x).max(axes, keepdims=keep, initial=limits(x.dtype)[0]), np.ndarray.max
)
reduction(
    "Min", extremes, lambda x, axes, keep: wide(x).min(axes, keepdims=keep, initial=limits(x.dtype)[1]), np.ndarray.min
)
reduction("All", flags, lambda x, axes, keep: x.all(axes, keepdims=keep), np.ndarray.all, lambda given: given.x < 9)
reduction("Any", flags, lambda x, axes, keep: x.any(axes, keepdims=keep), np.ndarray.any, lambda given: given.x > 9)


def any_axis(pick, shape):
    return np.int32(pick.integer(-len(shape), len(shape) - 1))


def arg_inputs(pick, op):
    shape, dtype = tuple(max(n, 1) for n in pick.shape(1)), pick.dtype(op, "input")
    values, dimension = extremes(pick, shape, dtype), any_axis(pick, shape)
    return {"input": values, "dimension": dimension, "output_type": pick.choice(["int64", "int32"])}


def arg_reduction(name, function, worst):
    def reference(input, dimension, output_type="int64"):
        numbers = np.where(input != input, worst, wide(input)) if input.dtype in FLOATS else input
        return function(numbers, dimension).astype(output_type)

    def workloads(given):
        for note, array, axis in layouts(given.x):
            yield Workload({"input": array, "dimension": np.int32(axis)}, partial(function, array, axis), note)

    case(name, arg_inputs, reference, workloads, [VECTORISED])


arg_reduction("ArgMax", np.ndarray.argmax, -np.inf)
arg_reduction("ArgMin", np.ndarray.argmin, np.inf)


def cumsum_inputs(pick, op):
    shape = pick.shape(1)
    x = terms(pick, shape, pick.dtype(op, "x"))
    return {"x": x, "axis": any_axis(pick, shape), "exclusive": pick.flag(), "reverse": pick.flag()}


def cumsum(x, axis, exclusive=False, reverse=False):
    flip = partial(np.flip, axis=axis) if reverse else np.asarray
    return (flip(flip(wide(x)).cumsum(axis)) - (wide(x) if exclusive else 0)).astype(x.dtype)


def cumsum_workloads(given):
    for note, array, axis in [("one row", given.x.reshape(-1), 0), *layouts(given.x)]:
        # Whole numbers, on which TensorFlow's sums in float32 do not drift.
        yield Workload({"x": array.round(), "axis": np.int32(axis)}, partial(array.cumsum, axis), note)


case("Cumsum", cumsum_inputs, cumsum, cumsum_workloads, [VECTORISED], tensorflow_tolerance=HALF_SUMS)

case(
    "L2Loss",
    lambda pick, op: {"t": terms(pick, pick.shape(), pick.dtype(op, "t"))},
    lambda t: ((wide(t) ** 2).sum() / 2).astype(t.dtype),
    lambda given: [Workload({"t": given.x}, lambda: np.vdot(given.x, given.x) / 2)],
    [VECTORISED],
    tensorflow_tolerance=HALF_SUMS,
)


def softmax_inputs(pick, op):
    """Logits far from 0 would overflow if they were not shifted, and -Infinity is the usual mask."""
    shape, dtype = pick.shape(1), pick.dtype(op, "logits")
    logits = wide(terms(pick, shape, dtype)) + pick.choice([0, 1000, -1000])
    return {"logits": np.where(pick.rng.random(shape) < 0.1, -np.inf, logits).astype(dtype)}


def log_softmax(logits):
    shifted = wide(logits) - wide(logits).max(-1, keepdims=True, initial=-np.inf)
    return shifted - np.log(np.exp(shifted).sum(-1, keepdims=True))


def softmax_workloads(given, peer):
    for note, length in [("rows", given.side), ("rows of 4", 4), ("rows of 64", 64), ("one row", given.count)]:
        logits = given.x.reshape(-1, length)
        yield Workload({"logits": logits}, partial(peer, logits, -1), note)


case(
    "Softmax",
    softmax_inputs,
    lambda logits: np.exp(log_softmax(logits)).astype(logits.dtype),
    partial(softmax_workloads, peer=scipy.special.softmax),
    [VECTORISED],
    SOFTMAX,
)
case(
    "LogSoftmax",
    softmax_inputs,
    lambda logits: log_softmax(logits).astype(logits.dtype),
    partial(softmax_workloads, peer=scipy.special.log_softmax),
    [VECTORISED],
    LOG_SOFTMAX,
)
