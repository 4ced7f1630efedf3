from functools import partial

import numpy as np
from hypothesis import assume

from cases.case import case
from cases.comparison import IDENTICAL
from cases.samples import Workload
from cases.targets import VECTORISED


def concat_inputs(pick, op):
    shape, dtype, values = list(pick.shape(1)), pick.dtype(op, "values"), []
    axis = pick.integer(-len(shape), len(shape) - 1)
    for _ in range(pick.integer(2, 4)):
        values.append(pick.values(tuple(shape), dtype))
        shape[axis] = pick.integer(0, shape[axis] + 1)
    return {"values": values, "axis": np.int32(axis)}


def concat(values, axis):
    return np.concatenate(values, axis.item())


def concat_workloads(given):
    for note, shape, axis in [
        ("rows", (2, -1, given.side), 0),
        ("columns", (2, given.side, -1), 1),
        ("channels", (2, -1, 4), 1),
        ("8 embeddings", (8, -1, min(given.side, 32)), 1),
    ]:
        values = list(given.x.reshape(shape))
        yield Workload({"values": values, "axis": np.int32(axis)}, partial(np.concatenate, values, axis), note)


case("ConcatV2", concat_inputs, concat, concat_workloads, [VECTORISED], IDENTICAL)


def pack_inputs(pick, op):
    shape, dtype = pick.shape(), pick.dtype(op, "values")
    values = [pick.values(shape, dtype) for _ in range(pick.integer(1, 3))]
    return {"values": values, "axis": pick.integer(-len(shape) - 1, len(shape))}


def pack_workloads(given):
    values = list(given.x.reshape(4, -1, given.side))
    for note, axis in [("first axis", 0), ("last axis", 2)]:
        yield Workload({"values": values, "axis": axis}, partial(np.stack, values, axis), note)


case("Pack", pack_inputs, lambda values, axis: np.stack(values, axis), pack_workloads, [VECTORISED], IDENTICAL)


def tile_inputs(pick, op):
    shape = pick.shape(size=pick.size // 4)
    multiples = np.int32([pick.choice([2, 1] if pick.size else [2, 1, 3, 0]) for _ in shape])
    return {"input": pick.values(shape, pick.dtype(op, "input")), "multiples": multiples}


def tile_workloads(given):
    quarter = given.x[: given.side // 4]
    for note, x, multiples in [("blocks", quarter, [2, 2]), ("short rows", quarter.reshape(-1, 2), [1, 4])]:
        yield Workload({"input": x, "multiples": np.int32(multiples)}, partial(np.tile, x, multiples), note)


def tile_for_tensorflow(pick, arguments):
    assume(arguments["input"].dtype != np.uint16)
    return arguments


case(
    "Tile",
    tile_inputs,
    lambda input, multiples: np.tile(input, multiples),
    tile_workloads,
    [VECTORISED],
    IDENTICAL,
    for_tensorflow=tile_for_tensorflow,
)


def pad_inputs(pick, op):
    shape, dtype = pick.shape(), pick.dtype(op, "input")
    paddings = np.int32([pick.choice([1, 0, 2]) for _ in range(2 * len(shape))]).reshape(-1, 2)
    constant = {"constant_values": pick.values((), dtype)} if "constant_values" in op.inputs else {}
    return {"input": pick.values(shape, dtype), "paddings": paddings, **constant}


def pad(input, paddings, constant_values=0):
    out = np.full(np.array(input.shape, int) + paddings.sum(1), constant_values, input.dtype)
    out[tuple(slice(before, before + size) for (before, _), size in zip(paddings, input.shape, strict=True))] = input
    return out


def pad_workloads(given, **constant):
    for note, x, paddings in [
        ("images", given.x.reshape(2, given.side // 2, -1, 4), [[0, 0], [1, 1], [1, 1], [0, 0]]),
        ("channels", given.x.reshape(-1, 4), [[0, 0], [0, 1]]),
    ]:
        arguments = {"input": x, "paddings": np.int32(paddings), **constant}
        yield Workload(arguments, partial(np.pad, x, paddings, **constant), note)


case("Pad", pad_inputs, pad, pad_workloads, [VECTORISED], IDENTICAL)
case("PadV2", pad_inputs, pad, partial(pad_workloads, constant_values=np.float32(1)), [VECTORISED], IDENTICAL)
