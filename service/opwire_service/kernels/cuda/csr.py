"""CSR matrices: checking them, their components, and their product with a dense matrix.

On the GPU a matrix keeps its shape and batch pointers on the host, where the ops' rules read them.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from opwire.ops import csr as ops
from opwire.values.sparse import CSR_PARTS, CSRMatrix, csr_of
from opwire.values.tensors import COMPLEX128, FLOAT64, INT32, INT64, DType, Shape
from opwire_service.kernels import faults
from opwire_service.kernels.cuda import ordering
from opwire_service.kernels.cuda.indexing import first_outside
from opwire_service.kernels.cuda.launching import Launcher
from opwire_service.kernels.cuda.toolkit import (
    MAX_BLOCK_SIZE,
    cuda,
    device_function,
    kernel,
    kernel_factory,
    next_power_of_two,
    sum_lanes,
)
from opwire_service.kernels.device_array import DeviceArray
from opwire_service.kernels.registry import GPU
from opwire_service.kernels.unchecked import UncheckedCsr

StackedRows = tuple[DeviceArray, DeviceArray, DeviceArray]
"""A batch's matrices stacked: where each row starts, and the columns and values."""

_WARP_SIZE = 32
_LONG_ROW = 256
_RUN_LENGTH = 64
"""Terms that a thread adds up before it adds them to its total. In float32, 64 roundings lose at most 4e-6."""


def uploaded(work: Launcher, matrix: CSRMatrix) -> Any:
    return csr_of(matrix.parts() | {name: work.device.upload(getattr(matrix, name)) for name in CSR_PARTS[2:]})


def check(work: Launcher, host: UncheckedCsr) -> Any:
    matrix, slots = uploaded(work, host), work.fault_slots(2)
    pointers, columns, path = matrix.row_pointers, matrix.col_indices, f"{host.path}.col_indices"
    work.launch(_find_bad_pointer, pointers.size, pointers, pointers.size, host.shape[-2] + 1, columns.size, slots)
    if (at := work.read_faults(slots)[0]) is not None:
        raise faults.bad_row_pointer(host, at)
    faults.check_batch_pointers(host)
    if (at := first_outside(work, columns, host.shape[-1])) is not None:
        raise faults.out_of_range(f"{path}[{at}]", host.col_indices[at], host.shape[-1])
    starts = _stacked(work, matrix)[0]
    work.launch(_find_unsorted_column, columns.size, starts, starts.size - 1, columns, columns.size, slots)
    if work.read_faults(slots)[1] is not None:
        ordered, order = ordering.sort(work, _pairs(work, starts, columns, host.shape, flip=False))
        if repeat := ordering.first_repeat(work, ordered, order):
            raise faults.repeated(path, int(host.col_indices[repeat[1]]), *repeat)
        matrix.col_indices, matrix.values = work.take_rows(columns, order), work.take_rows(matrix.values, order)
    return matrix


@kernel
def _find_bad_pointer(pointers: Any, count: int, stride: int, entries: int, slots: Any) -> None:
    for i in range(cuda.grid(1), count, cuda.gridsize(1)):
        if pointers[i] != 0 if i % stride == 0 else not pointers[i - 1] <= pointers[i] <= entries:
            cuda.atomic.min(slots, 0, i)


@device_function
def _row_of(starts: Any, rows: int, entry: int) -> int:
    low, high = 0, rows
    while high - low > 1:
        middle = (low + high) >> 1
        if starts[middle] <= entry:
            low = middle
        else:
            high = middle
    return low


@kernel
def _find_unsorted_column(starts: Any, rows: int, columns: Any, count: int, slots: Any) -> None:
    for k in range(cuda.grid(1) + 1, count, cuda.gridsize(1)):
        if columns[k] <= columns[k - 1] and starts[_row_of(starts, rows, k)] != k:
            slots[1] = 0


def _stacked(work: Launcher, matrix: Any) -> StackedRows:
    starts, batches, rows = matrix.row_pointers, matrix.batch_pointers.size - 1, matrix.shape[-2]
    if batches != 1:
        starts = work.empty((batches * rows + 1,), INT32)
        offsets = work.device.upload(matrix.batch_pointers)
        work.launch(_stack, starts.size, matrix.row_pointers, offsets, batches, rows, starts)
    return starts, matrix.col_indices, matrix.values


@kernel
def _stack(pointers: Any, offsets: Any, batches: int, rows: int, starts: Any) -> None:
    for i in range(cuda.grid(1), batches * rows + 1, cuda.gridsize(1)):
        starts[i] = offsets[batches] if i == batches * rows else offsets[i // rows] + pointers[i + i // rows]


def _pairs(work: Launcher, starts: DeviceArray, columns: DeviceArray, shape: Shape, *, flip: bool) -> DeviceArray:
    """Each entry's stacked row and its column, in the matrix or, with `flip`, in its transpose."""
    pairs = work.empty((columns.size, 2), INT64)
    work.launch(_write_pairs, columns.size, starts, starts.size - 1, columns, columns.size, *shape[-2:], flip, pairs)
    return pairs


@kernel
def _write_pairs(
    starts: Any, stacked: int, columns: Any, count: int, rows: int, width: int, flip: bool, pairs: Any
) -> None:
    for k in range(cuda.grid(1), count, cuda.gridsize(1)):
        row, column = _row_of(starts, stacked, k), np.int64(columns[k])
        pairs[2 * k] = row // rows * width + column if flip else row
        pairs[2 * k + 1] = row % rows if flip else column


def _transposed(work: Launcher, matrix: Any) -> StackedRows:
    starts, columns, values = _stacked(work, matrix)
    pairs, order = ordering.sort(work, _pairs(work, starts, columns, matrix.shape, flip=True))
    starts = work.empty((math.prod(matrix.shape[:-2]) * matrix.shape[-1] + 1,), INT32)
    columns = work.empty(columns.shape, INT32)
    work.launch(_compress, max(starts.size, columns.size), pairs, columns.size, starts, starts.size, columns)
    return starts, columns, work.take_rows(values, order)


@kernel
def _compress(pairs: Any, count: int, starts: Any, pointers: int, columns: Any) -> None:
    for k in range(cuda.grid(1), count, cuda.gridsize(1)):
        columns[k] = pairs[2 * k + 1]
    for row in range(cuda.grid(1), pointers, cuda.gridsize(1)):
        low, high = 0, count
        while low < high:
            middle = (low + high) >> 1
            low, high = (middle + 1, high) if pairs[2 * middle] < row else (low, middle)
        starts[row] = low


@GPU.implements(ops.CSRSparseMatrixComponents)
def csr_sparse_matrix_components(work: Launcher, csr_sparse_matrix: Any, index: int) -> tuple[DeviceArray, ...]:
    matrix, stride = csr_sparse_matrix, csr_sparse_matrix.shape[-2] + 1
    entries = matrix.batch_pointers[index : index + 2].tolist()
    pointers = work.slice(matrix.row_pointers, index * stride, (index + 1) * stride)
    return pointers, work.slice(matrix.col_indices, *entries), work.slice(matrix.values, *entries)


@GPU.implements(ops.SparseMatrixMatMul)
def sparse_matrix_mat_mul(work: Launcher, a: Any, b: DeviceArray, shape: Shape, **flags: Any) -> DeviceArray:
    rows, width = shape[-2:]
    out = work.empty((*shape[:-2], width, rows) if flags["transpose_output"] else shape, b.dtype)
    if not out.size:
        return out
    arrange = _transposed if flags["transpose_a"] else _stacked
    # Rows far longer than the rest are listed once, and each gets a block of its own.
    matrix, long_rows = work.remember(a, arrange.__name__, lambda: _with_long_rows(work, arrange(work, a)))
    stacked, depth = matrix[0].size - 1, b.shape[-1 if flags["transpose_b"] else -2]
    b_steps, out_steps = (
        (1, depth) if flags["transpose_b"] else (width, 1),
        (1, rows) if flags["transpose_output"] else (width, 1),
    )
    conjugates = [flags[name] and b.dtype.kind == "c" for name in ("adjoint_a", "adjoint_b", "conjugate_output")]
    operands = (*matrix, b, out, (rows, depth, width, *b_steps, *out_steps), long_rows)

    # With many columns, neighbouring threads take neighbouring columns; with few, they share a row's entries.
    lanes = next_power_of_two(matrix[1].size // (2 * stacked), _WARP_SIZE) if width < _WARP_SIZE // 2 else 1
    count = stacked * width
    work.launch(_multiply(b.dtype, b.dtype, *conjugates), count * lanes, *operands, False, count, lanes)

    # Only a long row has enough runs for their total to drift, so only it pays for double precision.
    double = COMPLEX128 if b.dtype.kind == "c" else FLOAT64
    count, lanes = long_rows.size * width, MAX_BLOCK_SIZE
    work.launch(_multiply(b.dtype, double, *conjugates), count * lanes, *operands, True, count, lanes)
    return out


def _with_long_rows(work: Launcher, matrix: StackedRows) -> tuple[StackedRows, DeviceArray]:
    starts, entries = matrix[0], matrix[1].size
    found, count = work.empty((entries // _LONG_ROW,), INT32), work.fill((1,), INT32, 0)
    work.launch(_list_long_rows, starts.size - 1 if found.size else 0, starts, starts.size - 1, found, count)
    return matrix, work.slice(found, 0, count.tolist()[0])


@kernel
def _list_long_rows(starts: Any, rows: int, found: Any, count: Any) -> None:
    for row in range(cuda.grid(1), rows, cuda.gridsize(1)):
        if starts[row + 1] - starts[row] >= _LONG_ROW:
            found[cuda.atomic.add(count, 0, 1)] = row


@kernel_factory
def _multiply(
    dtype: DType, total_dtype: DType, conjugate_a: bool, conjugate_b: bool, conjugate_out: bool
) -> Callable[..., None]:
    run_type, total_type = dtype.type, total_dtype.type

    def multiply(
        starts: Any,
        columns: Any,
        values: Any,
        b: Any,
        out: Any,
        layout: Any,
        long_rows: Any,
        long_rows_only: bool,
        count: int,
        lanes: int,
    ) -> None:
        rows, depth, width, b_down, b_across, out_down, out_across = layout
        shared = cuda.shared.array(MAX_BLOCK_SIZE, total_type)
        lane = cuda.threadIdx.x & (lanes - 1)
        for base in range(cuda.blockIdx.x * cuda.blockDim.x, count * lanes, cuda.gridsize(1)):
            item, total, at = (base + cuda.threadIdx.x) // lanes, total_type(0), -1
            if item < count:
                number, column = (item // width, item % width) if width > 1 else (item, 0)
                row = np.int64(long_rows[number]) if long_rows_only else number
                if long_rows_only or starts[row + 1] - starts[row] < _LONG_ROW:
                    batch = row // rows if row >= rows else 0
                    origin = batch * depth * width + column * b_across
                    at = batch * rows * width + (row - batch * rows) * out_down + column * out_across
                    k, end = np.int64(starts[row]) + lane, np.int64(starts[row + 1])
                    while k < end:
                        run, run_end = run_type(0), min(k + _RUN_LENGTH * lanes, end)
                        while k < run_end:
                            x, y = values[k], b[origin + np.int64(columns[k]) * b_down]
                            run += (x.conjugate() if conjugate_a else x) * (y.conjugate() if conjugate_b else y)
                            k += lanes
                        total += run
            if lanes > 1:
                total = sum_lanes(shared, total, lanes)
            if at >= 0 and lane == 0:
                out[at] = total.conjugate() if conjugate_out else total

    return multiply
