"""Filling, copying and taking, on threads and within the budget."""

from typing import Any

import numpy as np

from opwire.tensors import Array, DType, Shape
from opwire_service.kernels.workspace import Workspace


def filled(work: Workspace, shape: Shape, dtype: DType, value: Any) -> Array:
    out = work.empty(shape, dtype)
    flat = out.reshape(-1)
    work.split(lambda part: flat[part].fill(value), flat.size, flat.nbytes)
    return out


def copy_into(work: Workspace, out: Array, source: Array) -> Array:
    """Converts as `astype` does. Both have one shape, of rank 1 or more."""
    work.split(lambda part: np.copyto(out[part], source[part], "unsafe"), len(out), out.nbytes + source.nbytes)
    return out


def take_rows(work: Workspace, source: Array, rows: Array) -> Array:
    """`source[rows]`, for rows that are known to be in range."""
    out = work.empty((rows.size, *source.shape[1:]), source.dtype)
    if out.size:
        # The default mode would check the rows again, and write through a buffer.
        work.split(
            lambda part: source.take(rows[part], 0, out[part], "clip"), rows.size, 32 * rows.size + 2 * out.nbytes
        )
    return out
