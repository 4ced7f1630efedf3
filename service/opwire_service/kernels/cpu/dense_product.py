"""Products of dense matrices: BLAS on our own threads, and a loop for integers."""

import functools
import math
from collections.abc import Callable

import numpy as np

from opwire.values.tensors import FLOAT32, HALVES, Array, Shape, blocks
from opwire_service.kernels.compiler import jit_independent, jit_sums
from opwire_service.kernels.cpu.casting import cast, widened
from opwire_service.kernels.cpu.moving import conjugated, filled
from opwire_service.kernels.cpu.storage import bits
from opwire_service.kernels.cpu.summation import FEW_RUNS, RUN, can_drift, count_shares, double_of
from opwire_service.kernels.cpu.transposing import matrix_transposed
from opwire_service.kernels.workspace import Workspace

_PANEL = 64
_THICK = 128
_FEW_PIECES, _MOST_PIECES = 4, 64
_LONGEST_PART = 1 << 33
_PARTIALS = 1 << 18
"""One call of BLAS takes as many runs as give about this many partial sums."""


def multiply(
    work: Workspace, x: Array, y: Array, transpose_x: bool, transpose_y: bool, shape: Shape, *, conjugate: bool = False
) -> Array:
    dtype, depth = x.dtype, x.shape[-2 if transpose_x else -1]
    if not depth or not math.prod(shape):
        return filled(work, shape, dtype, 0)
    out = work.empty(shape, FLOAT32 if dtype in HALVES else dtype)
    is_integer = dtype.kind in "iu"

    def operand(array: Array, transpose: bool) -> Array:
        if is_integer:
            return bits(matrix_transposed(work, array) if transpose else array)
        array = widened(work, array)
        return (conjugated(work, array) if conjugate else array).mT if transpose else array

    x, y, target = operand(x, transpose_x), operand(y, transpose_y), bits(out) if is_integer else out
    if math.prod(y.shape[:-2]) == 1 and x.flags.c_contiguous:  # One tall product beats a batch of short ones.
        x, y, target = x.reshape(-1, depth), y.reshape(y.shape[-2:]), target.reshape(-1, shape[-1])
    x, y = (np.broadcast_to(array, target.shape[:-2] + array.shape[-2:]) for array in (x, y))
    product: Callable[[Array, Array, Array], object] = _integer_product if is_integer else np.matmul
    if can_drift(out.dtype, depth * _terms_a_product(out)):
        product = functools.partial(_product_in_runs, work, max(1, _PARTIALS // out.size))
    cost = out.size * depth * out.itemsize // (4 if is_integer else 32) + x.nbytes + y.nbytes + out.nbytes
    if target.ndim == 2 and shape[-1] > 4 * len(target) and not is_integer:
        step = _thickness(shape[-1], cost)
        work.each(lambda at: product(x, y[:, at : at + step], target[:, at : at + step]), range(0, shape[-1], step))
    else:
        pieces = list(blocks(target.shape[:-1], _rows_a_piece(work, target, cost)))
        work.each(lambda at: product(x[at], y[at[: y.ndim - 2]], target[at]), pieces)
    return cast(work, out, dtype)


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


def _terms_a_product(array: Array) -> int:
    """Each part of a complex product is a sum of two real ones."""
    return 2 if array.dtype.kind == "c" else 1


def _product_in_runs(work: Workspace, runs_a_call: int, x: Array, y: Array, out: Array) -> None:
    """`np.matmul`, a run of the inner axis at a time. BLAS adds hundreds or thousands of terms in single precision."""
    if out.ndim == 2 and out.shape[1] == 1 and out.dtype == FLOAT32 and x.flags.c_contiguous and y.flags.c_contiguous:
        _multiply_vector(x, y[:, 0], out[:, 0])
        return
    # Any other matrix times a vector goes as a batch of dot products, which reads the matrix in order.
    if out.shape[-1] == 1 and x.strides[-1] == x.itemsize:
        x, y, out = x[..., None, :], y[..., None, :, :], out[..., None]
    elif out.shape[-2] == 1 and y.strides[-2] == y.itemsize:
        x, y, out = x[..., None, :, :], y.mT[..., None], out.mT[..., None]
    run = RUN // _terms_a_product(out)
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


@jit_sums
def _multiply_vector(matrix: Array, vector: Array, out: Array) -> None:
    """Adds in double precision, which costs less than a call of BLAS for every run."""
    for row in range(len(matrix)):
        total = 0.0
        for k in range(vector.size):
            total += matrix[row, k] * vector[k]
        out[row] = total


def _integer_product(x: Array, y: Array, out: Array) -> None:
    if math.prod(out.shape[-2:]) * x.shape[-1] < 1 << 14 or out.shape[-1] < 8:
        np.matmul(x, y, out)
        return
    for at in np.ndindex(out.shape[:-2]):
        _multiply_integers(x[at], y[at], out[at])


@jit_independent
def _multiply_integers(x: Array, y: Array, out: Array) -> None:
    """NumPy has no BLAS for integers. Four rows of `y` at a time, in panels that stay in the cache."""
    out[:] = 0
    depth = x.shape[1]
    for top in range(0, depth, _PANEL):
        for row in range(len(x)):
            total, bottom = out[row], min(top + _PANEL, depth)
            for k in range(top, bottom - 3, 4):
                a, b, c, d = x[row, k], x[row, k + 1], x[row, k + 2], x[row, k + 3]
                p, q, r, s = y[k], y[k + 1], y[k + 2], y[k + 3]
                for column in range(total.size):
                    total[column] += a * p[column] + b * q[column] + c * r[column] + d * s[column]
            for k in range(bottom - (bottom - top) % 4, bottom):
                for column in range(total.size):
                    total[column] += x[row, k] * y[k, column]
