"""The inner step of a sparse-by-dense product, as one vector instruction where the rows are short."""

from typing import Any

import numba
from numba.extending import overload

from opwire.values.tensors import Array
from opwire_service.kernels.compiler import INLINE
from opwire_service.kernels.cpu.storage import unsigned
from opwire_service.kernels.numba_internals import add_scaled_vector


def add_scaled(out: Array, at: int, scale: Any, dense: Array, row: int, unit: Any) -> None:
    """`out[at] += scale * dense[row]`, for flat arrays of rows as long as `unit`. For compiled code only."""
    raise NotImplementedError


@overload(add_scaled, jit_options=INLINE)
def _add_scaled(out, at, scale, dense, row, unit):  # type: ignore[no-untyped-def]
    if isinstance(unit, numba.types.UniTuple) and len(unit) > 1 and isinstance(out.dtype, numba.types.Float):
        return lambda out, at, scale, dense, row, unit: add_scaled_vector(out, at, scale, dense, row, unit)

    def as_loop(out, at, scale, dense, row, unit):  # type: ignore[no-untyped-def]
        for column in range(len(unit)):
            out[unsigned(at * len(unit) + column)] += scale * dense[unsigned(row * len(unit) + column)]

    return as_loop
