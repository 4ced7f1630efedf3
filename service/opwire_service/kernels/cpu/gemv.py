"""Products of a float32 matrix and a vector, as fast as the matrix can be read, and without BLAS's drift."""

import numpy as np

from opwire.values.tensors import FLOAT64, Array
from opwire_service.kernels.compiler import jit, jit_sums
from opwire_service.kernels.cpu import simd
from opwire_service.kernels.cpu.storage import read_only
from opwire_service.kernels.cpu.summation import RUN, count_shares
from opwire_service.kernels.workspace import Workspace

_UNIT = (0,) * 4
_MOST_SHARES = 16
_LEAST_SHARE_ROWS = 128


def multiply(work: Workspace, matrix: Array, vector: Array, out: Array) -> None:
    """`out = matrix @ vector`. The matrix, or its transpose, is contiguous."""
    vector, cost = read_only(vector), matrix.nbytes // 3
    if matrix.flags.c_contiguous:
        rows = read_only(matrix)
        work.split(lambda part: _dot_rows(rows[part], vector, out[part]), len(out), cost)
        return
    rows = read_only(matrix.T)
    shares = count_shares(cost, min(len(rows) // _LEAST_SHARE_ROWS, _MOST_SHARES))
    totals = work.empty((shares, len(out)), FLOAT64)

    def add_share(share: int) -> None:
        part = slice(len(rows) * share // shares, len(rows) * (share + 1) // shares)
        _add_rows(rows[part], vector[part], totals[share])

    work.each(add_share, range(shares))
    out[...] = totals.sum(0) if shares > 1 else totals[0]


@jit
def _dot_rows(matrix: Array, vector: Array, out: Array) -> None:
    """Each lane adds up a run of its own."""
    zero, lanes, depth = simd.zeros(matrix, _UNIT), simd.lanes(matrix, _UNIT), len(vector)
    for row in range(len(matrix)):
        total = 0.0
        for first in range(0, depth, RUN * lanes):
            sums = zero
            for k in range(first, min(first + RUN * lanes, depth), lanes):
                values = simd.load(matrix, row * depth + k, depth - k, zero)
                sums = simd.multiply_add(values, simd.load(vector, k, depth - k, zero), sums)
            total += simd.total(sums)
        out[row] = total


@jit_sums
def _add_rows(rows: Array, scales: Array, totals: Array) -> None:
    """Eight rows at a time in single precision, which makes the additions in double precision cheap."""
    for column in range(len(totals)):
        totals[column] = 0
    whole = len(rows) - len(rows) % 8
    for first in range(0, whole, 8):
        for column in range(len(totals)):
            partial = np.float32(0)
            for k in range(8):
                partial += scales[first + k] * rows[first + k, column]
            totals[column] += partial
    for row in range(whole, len(rows)):
        for column in range(len(totals)):
            totals[column] += scales[row] * rows[row, column]
