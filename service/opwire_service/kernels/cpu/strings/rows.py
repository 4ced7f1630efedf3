"""The indices of a sparse matrix whose rows are filled from the left, as those of splits and crosses are."""

import numpy as np

from opwire.values.tensors import INT64, Array
from opwire_service.kernels.compiler import jit, jit_independent
from opwire_service.kernels.cpu.storage import unsigned
from opwire_service.kernels.workspace import Workspace


@jit
def accumulate_counts(splits: Array) -> int:
    """Turns the count of each row, in `splits[1:]`, into row splits. Returns the largest count."""
    splits[0] = largest = total = 0
    for row in range(1, splits.size):
        largest, total = max(largest, splits[row]), total + splits[row]
        splits[row] = total
    return largest


def with_edges(splits: Array, rows: slice) -> Array:
    """The start of each of these rows, and the end of the last."""
    return splits[rows.start : rows.stop + 1]


def indices_and_shape(work: Workspace, splits: Array, widest: int) -> tuple[Array, Array]:
    rows, indices = splits.size - 1, work.empty((int(splits[-1]), 2), INT64)
    work.split(lambda part: _write_indices(with_edges(splits, part), part.start, indices), rows, indices.nbytes)
    return indices, np.array([rows, widest], INT64)


@jit_independent
def _write_indices(splits: Array, first_row: int, indices: Array) -> None:
    for row in range(splits.size - 1):
        entry = start = splits[row]
        while entry < splits[row + 1]:
            indices[unsigned(entry), 0], indices[unsigned(entry), 1] = first_row + row, entry - start
            entry += 1
