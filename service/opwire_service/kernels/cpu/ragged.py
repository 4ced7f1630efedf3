"""Kernels for ragged tensors. Each goes through the row splits, from the outermost axis inward."""

from typing import Any

import numpy as np

from opwire.errors import invalid
from opwire.ops import ragged as ops
from opwire.values.tensors import INT64, Array, DType, count_bytes
from opwire_service.kernels import faults
from opwire_service.kernels.compiler import inline, jit, jit_independent
from opwire_service.kernels.cpu import row_splits
from opwire_service.kernels.cpu.patterns import arange
from opwire_service.kernels.cpu.storage import signed, unsigned, width, words
from opwire_service.kernels.registry import CPU
from opwire_service.kernels.workspace import Workspace

_ROW_COST = 64


@CPU.implements(ops.RaggedRange)
def ragged_range(
    work: Workspace, starts: Array, limits: Array, deltas: Array, rows: int, Tsplits: DType
) -> tuple[Array, Array]:
    bounds = starts.reshape(-1), limits.reshape(-1), deltas.reshape(-1)
    splits, most = work.empty((rows + 1,), Tsplits), 2 ** (8 * Tsplits.itemsize - 1) - 1
    if (row := _count_ranges(*bounds, starts.dtype.kind == "i", most, splits)) < rows:
        start, limit, delta = (bound[min(row, bound.size - 1)] for bound in bounds)
        if not delta:
            raise invalid(f"deltas[{row}]" if deltas.ndim else "deltas", "must not be 0")
        raise invalid(
            f"limits[{row}]" if limits.ndim else "limits",
            f"= {limit}, from {start} in steps of {delta}, does not give a number of values that {Tsplits} can count",
        )
    values = work.empty((splits.item(rows),), starts.dtype)
    parts = row_splits.balanced_parts(work, splits, 2 * values.itemsize, _ROW_COST)
    work.each(lambda part: _fill_ranges(bounds[0], bounds[2], splits, part.start, part.stop, values), parts)
    return splits, values


@jit
def _count_ranges(starts: Array, limits: Array, deltas: Array, are_integers: bool, most: int, splits: Array) -> int:
    """Returns the first row that cannot be counted, or else the number of rows. A vector of one stands for all rows."""
    splits[0] = 0
    for row in range(splits.size - 1):
        start, limit = starts[min(row, starts.size - 1)], limits[min(row, limits.size - 1)]
        delta = deltas[min(row, deltas.size - 1)]
        if delta == 0:
            return row
        count = _count_integers(start, limit, delta) if are_integers else _count_floats(start, limit, delta)
        if count > unsigned(most - splits[row]):
            return row
        splits[row + 1] = splits[row] + signed(count)
    return splits.size - 1


@inline
def _count_integers(start: Any, limit: Any, delta: Any) -> Any:
    low, high = (start, limit) if delta > 0 else (limit, start)
    distance = unsigned(signed(high)) - unsigned(signed(low))  # Unsigned, it cannot overflow.
    return (distance - unsigned(1)) // unsigned(abs(signed(delta))) + unsigned(1) if low < high else unsigned(0)


@inline
def _count_floats(start: Any, limit: Any, delta: Any) -> Any:
    """NaN and infinity give more than any splits can count."""
    steps = np.ceil((limit - start) / delta)
    return unsigned(max(steps, 0.0) if steps < 2.0**63 else 2.0**63)


@jit
def _fill_ranges(starts: Array, deltas: Array, splits: Array, first: int, last: int, out: Array) -> None:
    for row in range(first, last):
        value, delta = starts[min(row, starts.size - 1)], deltas[min(row, deltas.size - 1)]
        for k in range(splits[row], splits[row + 1]):
            out[unsigned(k)] = value
            value += delta


def _longest(work: Workspace, splits: Array) -> int:
    return int(row_splits.lengths(work, splits).max(initial=0))


@CPU.implements(ops.RaggedTensorToSparse)
def ragged_tensor_to_sparse(
    work: Workspace, rt_nested_splits: list[Array], rt_dense_values: Array
) -> tuple[Array, Array, Array]:
    totals = [splits.size - 1 for splits in rt_nested_splits[1:]] + [len(rt_dense_values)]
    for axis, (splits, total) in enumerate(zip(rt_nested_splits, totals, strict=True)):
        row_splits.check(work, splits, total, f"rt_nested_splits.{axis}")
    rows, element = rt_nested_splits[0].size - 1, rt_dense_values.shape[1:]
    shape = np.array([rows, *(_longest(work, splits) for splits in rt_nested_splits), *element], INT64)
    if not rt_dense_values.size:
        return work.empty((0, shape.size), INT64), rt_dense_values.reshape(-1), shape
    indices = arange(work, rows, INT64, 0, 1)[:, None]
    for splits in rt_nested_splits:
        indices = _with_axis(work, indices, splits)
    for size in element:
        indices = _with_axis(work, indices, arange(work, len(indices) + 1, INT64, 0, size))
    return indices, rt_dense_values.reshape(-1), shape


def _with_axis(work: Workspace, parents: Array, splits: Array) -> Array:
    """From the index of each row, that of each of its items."""
    out = work.empty((splits.item(-1), parents.shape[1] + 1), INT64)
    arrays = parents.reshape(-1), width(parents.shape[1]), splits, out.reshape(-1)
    parts = row_splits.balanced_parts(work, splits, 16 * out.shape[1], _ROW_COST)
    work.each(lambda part: _append_axis(*arrays, part.start, part.stop), parts)
    return out


@jit
def _append_axis(parents: Array, axes: Any, splits: Array, out: Array, first: int, last: int) -> None:
    rank = len(axes)
    for row in range(first, last):
        begin = splits[unsigned(row)]
        for k in range(begin, splits[unsigned(row + 1)]):
            for axis in range(rank):
                out[unsigned(k * (rank + 1) + axis)] = parents[unsigned(row * rank + axis)]
            out[unsigned(k * (rank + 1) + rank)] = k - begin


def _as_splits(work: Workspace, tensors: list[Array], types: tuple[str, ...], values: int) -> list[Array]:
    """Checks the partitions, each against the one before and the last against the number of values."""
    nested, rows = [], tensors[0].size - 1
    for position, (tensor, kind) in enumerate(zip(tensors, types, strict=True)):
        path = f"row_partition_tensors.{position}"
        if kind == "FIRST_DIM_SIZE":
            if (rows := tensor.item()) < 0:
                raise faults.negative(path, rows)
            continue
        if kind == "VALUE_ROWIDS":
            tensor = row_splits.from_ids(work, tensor, rows, path)
        elif tensor.size == rows + 1:
            row_splits.check(work, tensor, tensor.item(-1), path)
        else:
            raise invalid(path, f"has {tensor.size} splits, but the partition before it makes {rows} rows")
        nested.append(tensor)
        rows = tensor.item(-1)
    if rows != values:
        raise invalid(path, f"covers {rows} values, but there are {values}")
    return nested


@CPU.implements(ops.RaggedTensorToTensor)
def ragged_tensor_to_tensor(
    work: Workspace,
    values: Array,
    default_value: Array,
    row_partition_tensors: list[Array],
    row_partition_types: tuple[str, ...],
    sizes: list[int],
) -> Array:
    nested = _as_splits(work, row_partition_tensors, row_partition_types, len(values))
    rows, element = nested[0].size - 1, values.shape[1:]
    inner = [_longest(work, splits) if size < 0 else size for size, splits in zip(sizes[1:], nested, strict=True)]
    outer = rows if sizes[0] < 0 else sizes[0], *inner
    if not count_bytes((*outer, *element), values.dtype, "the result"):
        return work.empty((*outer, *element), values.dtype)
    # For each row of the result so far, the ragged row that it is made from. A number out of range is for padding.
    sources = arange(work, outer[0], INT64, 0, 1)
    for splits, size in zip(nested[:-1], inner, strict=False):
        sources = _padded(work, sources, splits, arange(work, splits.item(-1), INT64, 0, 1), size, np.array(-1))
    padding = work.empty(element, values.dtype)
    padding[...] = default_value
    return _padded(work, sources, nested[-1], values, inner[-1], padding).reshape(*outer, *element)


def _padded(work: Workspace, rows: Array, splits: Array, items: Array, length: int, padding: Array) -> Array:
    """These rows, one after another, each cut or padded to `length` items."""
    out = work.empty((rows.size * length * padding.size,), items.dtype)
    arrays = rows, splits, words(items), length, words(padding), width(words(padding).size), words(out)
    work.split(
        lambda part: _pad_rows(*arrays, part.start, part.stop), rows.size, 2 * out.nbytes + _ROW_COST * rows.size
    )
    return out


@jit_independent
def _pad_rows(
    rows: Array, splits: Array, items: Array, length: int, padding: Array, unit: Any, out: Array, start: int, stop: int
) -> None:
    size = len(unit)
    for at in range(start, stop):
        for item in range(at * length, (at + 1) * length):
            for word in range(size):
                out[unsigned(item * size + word)] = padding[word]
        row = rows[unsigned(at)]
        if 0 <= row < splits.size - 1:
            begin, end = splits[unsigned(row)], splits[unsigned(row + 1)]
            for word in range(min(end - begin, length) * size):
                out[unsigned(at * length * size + word)] = items[unsigned(begin * size + word)]
