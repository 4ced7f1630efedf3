"""Narrowing very wide CSR matrices to the columns that they use, so that scratch for each column stays small."""

import itertools

from opwire.values.sparse import CSRMatrix
from opwire.values.tensors import INT32, INT64, Array
from opwire_service.kernels.compiler import jit
from opwire_service.kernels.cpu.chunks import in_chunks
from opwire_service.kernels.cpu.moving import copy_into
from opwire_service.kernels.cpu.sparse.sorting import sort
from opwire_service.kernels.workspace import Workspace

_SMALL_WIDTH = 1 << 16


def is_mostly_unused(*matrices: CSRMatrix) -> bool:
    """Whether scratch for every column would dwarf the entries."""
    return matrices[0].shape[-1] > max(_SMALL_WIDTH, 4 * sum(matrix.nnz for matrix in matrices))


def drop_empty_columns(work: Workspace, *matrices: CSRMatrix) -> tuple[Array, list[CSRMatrix]]:
    """The columns that hold an entry in any of the matrices, and the matrices with only those columns."""
    ends = list(itertools.accumulate((matrix.nnz for matrix in matrices), initial=0))
    shares, count = list(itertools.starmap(slice, itertools.pairwise(ends))), ends[-1]
    columns = work.empty((count, 1), INT64)
    for matrix, share in zip(matrices, shares, strict=True):
        copy_into(work, columns[share, 0], matrix.col_indices)
    columns, order = sort(work, columns, [matrices[0].shape[-1]])
    used, renumbered, width = work.empty((count,), INT32), work.empty((count,), INT32), 0
    for start, stop in in_chunks(work, 0, count, 64 * count):
        width = _renumber(columns.reshape(-1), order, start, stop, width, used, renumbered)
    return used[:width], [
        CSRMatrix((*old.shape[:-1], width), old.batch_pointers, old.row_pointers, renumbered[share], old.values)
        for old, share in zip(matrices, shares, strict=True)
    ]


@jit
def _renumber(ordered: Array, order: Array, start: int, stop: int, count: int, used: Array, renumbered: Array) -> int:
    """Goes on from `count` distinct columns, and returns how many there are now."""
    for k in range(start, stop):
        count += k == 0 or ordered[k] != ordered[k - 1]
        used[count - 1], renumbered[order[k]] = ordered[k], count - 1
    return count
