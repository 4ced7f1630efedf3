"""Products of dense matrices. BLAS does them, except for large ones in integers or with long float32 sums."""

import functools
import itertools
import math
from collections.abc import Callable

import numpy as np

from opwire.values.tensors import FLOAT32, HALVES, Array, Shape, blocks
from opwire_service.kernels.cpu import gemm, gemv
from opwire_service.kernels.cpu.casting import cast, widened
from opwire_service.kernels.cpu.moving import conjugated, filled
from opwire_service.kernels.cpu.storage import wrapping
from opwire_service.kernels.cpu.summation import FEW_RUNS, RUN, can_drift, count_shares, double_of
from opwire_service.kernels.cpu.transposing import matrix_transposed
from opwire_service.kernels.layout import is_small_product
from opwire_service.kernels.workspace import Workspace

_THICK = 128
_FEW_PIECES, _MOST_PIECES = 4, 64
_LONGEST_PART = 1 << 33
_PARTIALS = 1 << 18
"""One call of BLAS takes as many runs as give about this many partial sums."""
_LEAST_TILED = 1 << 18
"""So many multiplications repay the Python around a call of `gemm`, against BLAS in runs."""


def multiply(
    work: Workspace, x: Array, y: Array, transpose_x: bool, transpose_y: bool, shape: Shape, *, conjugate: bool = False
) -> Array:
    dtype = x.dtype
    if not x.size or not y.size:
        return filled(work, shape, dtype, 0)
    if dtype in HALVES:
        return cast(work, multiply(work, widened(work, x), widened(work, y), transpose_x, transpose_y, shape), dtype)
    out = work.empty(shape, dtype)
    if transpose_x:
        x = (conjugated(work, x) if conjugate else x).mT
    if transpose_y:
        y = (conjugated(work, y) if conjugate else y).mT
    if not is_small_product(dtype, x.size, y.size, out.size):
        _multiply_large(work, wrapping(x), wrapping(y), wrapping(out))
    elif _can_drift(x, y):
        _product_in_runs(work, max(1, _PARTIALS // out.size), x, y, out)
    else:
        np.matmul(x, y, out)
    return out


def _multiply_large(work: Workspace, x: Array, y: Array, out: Array) -> None:
    depth = x.shape[-1]
    if math.prod(y.shape[:-2]) == 1 and x.flags.c_contiguous:  # One tall product beats a batch of short ones.
        x, y, out = x.reshape(-1, depth), y.reshape(y.shape[-2:]), out.reshape(-1, out.shape[-1])
    rows, columns = out.shape[-2:]
    drifts = _can_drift(x, y)
    if out.dtype == FLOAT32 and drifts and out.size == max(rows, columns):
        matrix, vector = (x, y) if columns == 1 else (y.mT, x)
        gemv.multiply(work, matrix.reshape(matrix.shape[-2:]), vector.reshape(-1), out.reshape(-1))
    elif _suits_tiles(x, out, drifts):
        _multiply_in_tiles(work, x, y, out)
    else:
        _multiply_with_numpy(work, x, y, out, drifts)


def _suits_tiles(x: Array, out: Array, drifts: bool) -> bool:
    columns = int(out.shape[-1])
    multiplications: int = math.prod(x.shape[-2:]) * columns
    if out.dtype.kind == "u":  # NumPy has no BLAS for integers.
        return columns >= 4 and multiplications >= _LEAST_TILED // 16
    return out.dtype == FLOAT32 and drifts and columns > 1 and multiplications >= _LEAST_TILED


def _multiply_in_tiles(work: Workspace, x: Array, y: Array, out: Array) -> None:
    """`gemm` reads its left operand in any order, but needs the right one contiguous."""
    if not y.flags.c_contiguous and x.size + out.size < y.size:  # Then it copies less to multiply the transposes.
        flipped = work.empty(out.mT.shape, out.dtype)
        _multiply_in_tiles(work, y.mT, _contiguous(work, x.mT), flipped)
        out[...] = flipped.mT
        return
    x, y = _broadcast(x, _contiguous(work, y), out)
    positions = list(itertools.product(*map(range, out.shape[:-2])))

    def multiply_some(part: slice) -> None:
        for at in positions[part]:
            gemm.multiply(work, gemm.View.of(x[at]), y[at], out[at], range(out.shape[-1]))

    work.split(multiply_some, len(positions), out.nbytes * x.shape[-1] // 32)


def _contiguous(work: Workspace, matrices: Array) -> Array:
    return matrices if matrices.flags.c_contiguous else matrix_transposed(work, matrices.mT)


def _broadcast(x: Array, y: Array, out: Array) -> list[Array]:
    batch = out.shape[:-2]
    return [
        array if array.shape[:-2] == batch else np.broadcast_to(array, batch + array.shape[-2:]) for array in (x, y)
    ]


def _multiply_with_numpy(work: Workspace, x: Array, y: Array, out: Array, drifts: bool) -> None:
    x, y = _broadcast(x, y, out)
    (rows, columns), is_integer = out.shape[-2:], out.dtype.kind == "u"
    product: Callable[[Array, Array, Array], object] = np.matmul
    if drifts:
        product = functools.partial(_product_in_runs, work, max(1, _PARTIALS // out.size))
    cost = out.nbytes * x.shape[-1] // (1 if is_integer else 32) + x.nbytes + y.nbytes + out.nbytes
    if count_shares(cost, 2) == 1:
        product(x, y, out)
    elif out.ndim == 2 and columns > 4 * rows:
        step = _thickness(columns, cost)
        work.each(lambda at: product(x, y[:, at : at + step], out[:, at : at + step]), range(0, columns, step))
    else:
        pieces = list(blocks(out.shape[:-1], _rows_a_piece(work, out, cost)))
        work.each(lambda at: product(x[at], y[at[: y.ndim - 2]], out[at]), pieces)


def _thickness(length: int, cost: int) -> int:
    """How many of a result's `length` rows or columns make one piece of work.

    BLAS rounds differently for different shapes, so this must not depend on the threads. Each piece packs its operands
    anew, so pieces are thick; but short enough to notice a caller who has gone.
    """
    most = min(max(length // _THICK, _FEW_PIECES), _MOST_PIECES)
    return -(-length // (count_shares(cost, most) * (1 + cost // _LONGEST_PART)))


def _rows_a_piece(work: Workspace, out: Array, cost: int) -> int:
    matrices, rows = math.prod(out.shape[:-2]), int(out.shape[-2])
    if (thickness := _thickness(rows, cost // matrices)) < rows:
        return thickness
    return rows * -(-matrices // len(work.parts(matrices, cost)))  # Whole matrices round alike in any grouping.


def _longest_run(x: Array, y: Array) -> int:
    """How many terms BLAS may add up in one call, in single precision.

    It adds those of a matrix product one after another, but spreads a dot product over four SIMD lanes at least.
    """
    is_dot = 1 in (x.shape[-2], y.shape[-1]) and x.strides[-1] == y.strides[-2] == x.itemsize
    run = 4 * RUN if is_dot else RUN
    return run // 2 if x.dtype.kind == "c" else run  # Each part of a complex product is a sum of two real ones.


def _can_drift(x: Array, y: Array) -> bool:
    return can_drift(x.dtype, 2 * x.shape[-1]) and x.shape[-1] > _longest_run(x, y)


def _product_in_runs(work: Workspace, runs_a_call: int, x: Array, y: Array, out: Array) -> None:
    """`np.matmul`, a run of the inner axis at a time."""
    # A matrix times a vector goes as a batch of dot products, which reads the matrix in order.
    if out.shape[-1] == 1 and x.strides[-1] == x.itemsize:
        x, y, out = x[..., None, :], y[..., None, :, :], out[..., None]
    elif out.shape[-2] == 1 and y.strides[-2] == y.itemsize:
        x, y, out = x[..., None, :, :], y.mT[..., None], out.mT[..., None]
    run = _longest_run(x, y)
    runs = (x.shape[-1] - 1) // run  # All but the last, which may be shorter.
    x_runs = x[..., : runs * run].reshape(*x.shape[:-1], runs, run).swapaxes(-2, -3)
    y_runs = y[..., : runs * run, :].reshape(*y.shape[:-2], runs, run, y.shape[-1])
    partials = work.empty((*out.shape[:-2], min(runs, runs_a_call), *out.shape[-2:]), out.dtype)

    totals = out if runs < FEW_RUNS else work.empty(out.shape, double_of(out.dtype))
    totals[...] = np.matmul(x[..., runs * run :], y[..., runs * run :, :], out)
    for first in range(0, runs, runs_a_call):
        work.check_cancelled()
        count = min(runs_a_call, runs - first)
        some = np.s_[..., first : first + count, :, :]
        sums = np.matmul(x_runs[some], y_runs[some], partials[..., :count, :, :])
        totals += sums.sum(-3, totals.dtype) if count > 1 else sums.squeeze(-3)
    out[...] = totals
