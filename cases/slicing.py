from functools import partial

import numpy as np

from cases.case import case
from cases.comparison import IDENTICAL
from cases.samples import Workload
from cases.targets import VECTORISED

MASKS = ("begin_mask", "end_mask", "ellipsis_mask", "new_axis_mask", "shrink_axis_mask")


def slice_inputs(pick, op):
    shape = pick.shape()
    begin = [pick.integer(0, n // 8 if pick.size else n) for n in shape]
    size = [pick.choice([-1, pick.integer((n - b) // 2, n - b)]) for n, b in zip(shape, begin, strict=True)]
    return {"input": pick.values(shape, pick.dtype(op, "input")), "begin": np.int32(begin), "size": np.int32(size)}


def slice_of(input, begin, size):
    return input[..., *(slice(b, None if n == -1 else b + n) for b, n in zip(begin, size, strict=True))]


def slice_workloads(given):
    for note, x, begin in [("a block", given.x, [1, 2]), ("3 of 4 channels", given.x.reshape(-1, 4), [0, 1])]:
        arguments = {"input": x, "begin": np.int32(begin), "size": np.int32([-1, -1])}
        yield Workload(arguments, slice_of(**arguments).copy, note)


case("Slice", slice_inputs, slice_of, slice_workloads, [VECTORISED], IDENTICAL)


def random_index(pick, shape):
    def entry(length):
        if length and pick.integer(0, 4) == 4:
            return pick.integer(-length, length - 1)
        step = pick.choice([1, -1, 2, -3])
        if pick.size:
            return slice(None, None, step)
        return slice(*(pick.choice([None, pick.integer(-length - 2, length + 2)]) for _ in range(2)), step)

    index = [entry(length) for length in shape]
    skipped = pick.integer(0, len(index))
    if pick.flag():
        index[skipped : pick.integer(skipped, len(index))] = [...]
    else:
        del index[skipped:]
    for _ in range(pick.integer(0, 2)):
        index.insert(pick.integer(0, len(index)), None)
    return tuple(index)


def encoded(index):
    """A NumPy index as StridedSlice's arguments."""
    slices = [
        entry if isinstance(entry, slice) else slice(entry if isinstance(entry, int) else 0, 0) for entry in index
    ]
    flags = (
        [entry.start is None for entry in slices],
        [entry.stop is None for entry in slices],
        [entry is ... for entry in index],
        [entry is None for entry in index],
        [isinstance(entry, int) for entry in index],
    )
    return {
        "begin": np.int32([entry.start or 0 for entry in slices]),
        "end": np.int32([entry.stop or 0 for entry in slices]),
        "strides": np.int32([entry.step or 1 for entry in slices]),
    } | {mask: sum(flag << bit for bit, flag in enumerate(bits)) for mask, bits in zip(MASKS, flags, strict=True)}


def decoded(begin, end, strides, **masks):
    def entry(bit, start, stop, step):
        no_start, no_stop, ellipsis, new_axis, shrink = (masks[mask] >> bit & 1 for mask in MASKS)
        if ellipsis or new_axis or shrink:
            return ... if ellipsis else None if new_axis else start
        return slice(None if no_start else start, None if no_stop else stop, step)

    index = [entry(bit, *bounds) for bit, bounds in enumerate(zip(begin, end, strides, strict=True))]
    return tuple(index) if any(entry is ... for entry in index) else (*index, ...)


def strided_slice_inputs(pick, op):
    shape = pick.shape()
    return {"input": pick.values(shape, pick.dtype(op, "input")), **encoded(random_index(pick, shape))}


def indexed_samples(given):
    yield "every other column", given.x, np.s_[:, ::2]
    yield "every other row", given.x, np.s_[::2, 1:]
    yield "one channel", given.x.reshape(-1, 2, 4), np.s_[..., 1]


def strided_slice_workloads(given):
    for note, x, index in indexed_samples(given):
        yield Workload({"input": x, **encoded(index)}, x[index].copy, note)


case(
    "StridedSlice",
    strided_slice_inputs,
    lambda input, **index: input[decoded(**index)],
    strided_slice_workloads,
    [VECTORISED],
    IDENTICAL,
)


def grad_inputs(pick, op):
    shape = pick.shape()
    index = encoded(random_index(pick, shape))
    dy = pick.values(np.empty(shape, bool)[decoded(**index)].shape, pick.dtype(op, "dy"))
    return {"shape": np.int32(shape), "dy": dy, **index}


def in_zeros(shape, index, dy):
    out = np.zeros(shape, dy.dtype)
    out[index] = dy
    return out


def grad_workloads(given):
    for note, x, index in indexed_samples(given):
        dy = x[index].copy()
        arguments = {"shape": np.int32(x.shape), "dy": dy, **encoded(index)}
        yield Workload(arguments, partial(in_zeros, x.shape, index, dy), note)


case(
    "StridedSliceGrad",
    grad_inputs,
    lambda shape, dy, **index: in_zeros(shape, decoded(**index), dy),
    grad_workloads,
    [VECTORISED],
    IDENTICAL,
)


def reverse_inputs(pick, op):
    shape = pick.shape()
    return {"tensor": pick.values(shape, pick.dtype(op, "tensor")), "axis": pick.axes(len(shape))}


def reverse(tensor, axis):
    return np.asarray(np.flip(tensor, tuple(axis)), tensor.dtype)


def reverse_workloads(given):
    pixels = given.x.reshape(given.side, -1, 4)
    for note, x, axis in [
        ("rows", given.x, 0),
        ("columns", given.x, 1),
        ("pixels", pixels, 1),
        ("channels", pixels, 2),
    ]:
        yield Workload({"tensor": x, "axis": np.int32([axis])}, np.flip(x, axis).copy, note)


case("ReverseV2", reverse_inputs, reverse, reverse_workloads, [VECTORISED], IDENTICAL)


def with_axis(pick, op, length):
    """A value and one of its axes, whose length is `length` of what it would have been."""
    shape = list(pick.shape(1))
    axis = pick.integer(-len(shape), len(shape) - 1)
    shape[axis] = length(shape[axis])
    return pick.values(tuple(shape), pick.dtype(op, "value")), axis


def copies(views):
    return lambda: [view.copy() for view in views]


def split_inputs(pick, op):
    count = pick.integer(1, 4)
    value, axis = with_axis(pick, op, lambda length: length + -length % count)
    return {"split_dim": np.int32(axis), "value": value, "num_split": count}


def split_workloads(given):
    for note, x in [("columns", given.x), ("channels", given.x.reshape(-1, 8))]:
        yield Workload({"split_dim": np.int32(1), "value": x, "num_split": 4}, copies(np.split(x, 4, 1)), note)


case(
    "Split",
    split_inputs,
    lambda split_dim, value, num_split: np.split(value, num_split, split_dim),
    split_workloads,
    [VECTORISED],
    IDENTICAL,
)


def split_v_inputs(pick, op):
    value, axis = with_axis(pick, op, int)
    cuts = sorted(pick.integer(0, value.shape[axis]) for _ in range(pick.integer(0, 3)))
    sizes = np.diff([0, *cuts, value.shape[axis]])
    if cuts and pick.flag():
        sizes[pick.integer(0, len(cuts))] = -1
    return {"value": value, "size_splits": sizes, "split_dim": np.int32(axis), "num_split": sizes.size}


def split_v(value, size_splits, split_dim, num_split):
    axis = split_dim.item()
    sizes = np.where(size_splits == -1, value.shape[axis] - size_splits.sum() - 1, size_splits)
    return np.split(value, sizes.cumsum()[:-1], axis)


def split_v_workloads(given):
    sizes = np.array([1, given.side // 4, -1])
    arguments = {"value": given.x, "size_splits": sizes, "split_dim": np.int32(1), "num_split": 3}
    yield Workload(arguments, copies(split_v(**arguments)))


case(
    "SplitV",
    split_v_inputs,
    split_v,
    split_v_workloads,
    [VECTORISED],
    IDENTICAL,
    exempt={"tensorflow_accepts": "TensorFlow refuses -1 as the size of a lone piece."},
)


def unpack_inputs(pick, op):
    value, axis = with_axis(pick, op, lambda length: min(max(length, 1), 17))
    return {"value": value, "num": value.shape[axis], "axis": axis}


def unpack(value, num, axis):
    return [np.asarray(piece, value.dtype) for piece in np.moveaxis(value, axis, 0)]


def unpack_workloads(given):
    for note, x in [("the middle axis", given.x.reshape(given.side, 4, -1)), ("channels", given.x.reshape(-1, 4))]:
        yield Workload({"value": x, "num": 4, "axis": 1}, copies(unpack(x, 4, 1)), note)


case("Unpack", unpack_inputs, unpack, unpack_workloads, [VECTORISED], IDENTICAL)
