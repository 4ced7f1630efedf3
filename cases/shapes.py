import math
from functools import partial

import numpy as np
from hypothesis import assume, reject

from cases.case import case
from cases.comparison import IDENTICAL
from cases.elementwise import unary_inputs
from cases.samples import Workload
from cases.targets import NO_DATA, VECTORISED


def measure_inputs(pick, op):
    return unary_inputs(pick, op) | {"out_type": pick.choice(["int32", "int64"])}


def measure_case(name, inputs, reference):
    case(name, inputs, reference, lambda given: [Workload({"input": given.x}, None)], [NO_DATA])


measure_case("Shape", measure_inputs, lambda input, out_type: np.array(input.shape, out_type))
measure_case("Size", measure_inputs, lambda input, out_type: np.array(input.size, out_type))
measure_case("Rank", unary_inputs, lambda input: np.array(input.ndim, np.int32))


def transpose_inputs(pick, op):
    shape = pick.shape(0, 5)
    perm = pick.rng.permutation(len(shape)) - len(shape) * pick.flag()
    return {"x": pick.values(shape, pick.dtype(op, "x")), "perm": perm}


def transpose_workloads(given):
    for note, x, perm in [("", given.x, [1, 0]), ("channels first", given.x.reshape(4, -1, 2, 4), [0, 3, 1, 2])]:
        yield Workload({"x": x, "perm": np.array(perm)}, x.transpose(perm).copy, note)


case("Transpose", transpose_inputs, lambda x, perm: x.transpose(perm), transpose_workloads, [VECTORISED], IDENTICAL)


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
    [NO_DATA],
    IDENTICAL,
    exempt={"tensorflow_refuses": "TensorFlow takes some shapes that are not flat lists."},
)


def expand_dims_inputs(pick, op):
    shape = pick.shape()
    dim = np.int32(pick.integer(-len(shape) - 1, len(shape)))
    return {"input": pick.values(shape, pick.dtype(op, "input")), "dim": dim}


case(
    "ExpandDims",
    expand_dims_inputs,
    lambda input, dim: np.expand_dims(input, dim.item()),
    lambda given: [Workload({"input": given.x, "dim": np.int32(1)}, None)],
    [NO_DATA],
    IDENTICAL,
)


def squeeze_inputs(pick, op):
    shape = [size for length in pick.shape() for size in ([length, 1] if pick.flag() else [length])]
    axes = [int(axis) for axis in pick.axes(len(shape)) if shape[axis] == 1]
    return {"input": pick.values(tuple(shape), pick.dtype(op, "input")), "squeeze_dims": axes}


case(
    "Squeeze",
    squeeze_inputs,
    lambda input, squeeze_dims: input.squeeze(tuple({axis % input.ndim for axis in squeeze_dims}) or None),
    lambda given: [Workload({"input": given.x[None]}, None)],
    [NO_DATA],
    IDENTICAL,
)


def broadcast_to_inputs(pick, op):
    shape = pick.shape()
    return {"input": pick.values(pick.broadcastable(shape), pick.dtype(op, "input")), "shape": np.array(shape, "int32")}


def broadcast_to_workloads(given):
    flat = given.x.reshape(-1)
    for note, x, shape in [
        ("a row", given.x[0], given.x.shape),
        ("a column", given.x[0][:, None], given.x.shape),
        ("to 4 channels", flat[: given.count // 4, None], (given.count // 4, 4)),
    ]:
        yield Workload({"input": x, "shape": np.array(shape, "int32")}, np.broadcast_to(x, shape).copy, note)


def broadcast_to_for_tensorflow(pick, arguments):
    assume(arguments["shape"].size <= 5)
    return arguments


case(
    "BroadcastTo",
    broadcast_to_inputs,
    lambda input, shape: np.broadcast_to(input, shape),
    broadcast_to_workloads,
    [VECTORISED],
    IDENTICAL,
    for_tensorflow=broadcast_to_for_tensorflow,
)


def gradient_args_inputs(pick, op):
    shape, dtype = pick.shape(), pick.dtype(op, "s0")
    return {name: np.array(pick.broadcastable(shape), dtype) for name in ("s0", "s1")}


def gradient_args(s0, s1):
    rank = max(s0.size, s1.size)
    axes = [np.flatnonzero(np.pad(s, (rank - s.size, 0), constant_values=1) == 1).astype(s0.dtype) for s in (s0, s1)]
    return tuple(found[:0] if np.array_equal(s0, s1) else found for found in axes)


case(
    "BroadcastGradientArgs",
    gradient_args_inputs,
    gradient_args,
    lambda given: [Workload({"s0": np.int32([given.side, 1, 3]), "s1": np.int32([4, 1])}, None)],
    [NO_DATA],
    exempt={"tensorflow_refuses": "TensorFlow takes negative sizes."},
)
