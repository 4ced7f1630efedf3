"""How compiled loops see arrays: half floats as numbers, and values that are only moved as plain words."""

from typing import Any

import numpy as np
from numba.extending import overload

from opwire.values.tensors import BFLOAT16, FLOAT16, Array
from opwire_service.kernels import halves, numba_internals
from opwire_service.kernels.compiler import INLINE, inline

signed: Any = np.int64
unsigned: Any = np.uint64
"""Wraps an index in a hot loop: numba tests every signed index for being negative."""

# A record of one field, whose name tells `load` and `store` how to convert.
_RECORDS = {half: np.dtype([(half.name, np.uint16)], align=True) for half in (FLOAT16, BFLOAT16)}


HALF_CONVERSIONS: dict[str, tuple[Any, Any]] = {
    "float16": (numba_internals.widen_float16, numba_internals.narrow_float16)
    if numba_internals.HAS_FLOAT16
    else (inline(halves.widen_float16), inline(halves.narrow_float16)),
    "bfloat16": (inline(halves.widen_bfloat16), inline(halves.narrow_bfloat16)),
}
"""For compiled code: from a half float's bits to float32, and back."""
_WORDS = {size: np.dtype(f"u{min(size, 8)}") for size in (1, 2, 4, 8, 16)}


def numeric(array: Array) -> Array:
    """The array as `load` and `store` take it."""
    record = _RECORDS.get(array.dtype)
    return array if record is None else array.view(record)


def words(array: Array) -> Array:
    """Flat unsigned integers, so that one compiled loop serves all dtypes of a size. complex128 takes two."""
    return array.reshape(-1).view(_WORDS[array.itemsize])


def bits(array: Array) -> Array:
    """The array, in its shape, as unsigned integers of its item size. complex128 has none, and stays as it is."""
    return array if array.itemsize == 16 else array.view(_WORDS[array.itemsize])


def wrapping(array: Array) -> Array:
    """Signed integers as unsigned ones, whose sums and products wrap to the same bits, and anything else as it is."""
    return bits(array) if array.dtype.kind == "i" else array


def read_only(array: Array) -> Array:
    """A view. numba compiles a loop once for inputs that are writeable, and again for those that are not."""
    view = array.view()
    view.setflags(write=False)
    return view


def width(count: int, *also: int) -> Any:
    """Something of length `count`. numba takes a tuple's length as a constant, and unrolls the loops over it.

    Each length is compiled anew, so only 1 to 4 are tuples, and those in `also`.
    """
    return (0,) * count if 0 < count <= 4 or count in also else np.empty(count, bool)


def element_width(array: Array) -> Any:
    """The `width` of one element among the array's `words`."""
    return width(max(array.itemsize // 8, 1))


def load(array: Array, position: int) -> Any:
    """`array[position]`, with a half float as float32. For compiled code only."""
    raise NotImplementedError


def store(array: Array, position: int, value: Any) -> None:
    """`array[position] = value`, rounding to a half float where needed. For compiled code only."""
    raise NotImplementedError


def _half_name(array_type: Any) -> str | None:
    return next(iter(getattr(array_type.dtype, "fields", ())), None)


@overload(load, jit_options=INLINE)
def _load(array, position):  # type: ignore[no-untyped-def]  # numba compares the signatures, annotations included.
    if name := _half_name(array):
        widen = HALF_CONVERSIONS[name][0]
        return lambda array, position: widen(array[unsigned(position)][name])
    return lambda array, position: array[unsigned(position)]


@overload(store, jit_options=INLINE)
def _store(array, position, value):  # type: ignore[no-untyped-def]
    if name := _half_name(array):
        narrow = HALF_CONVERSIONS[name][1]

        def store_half(array, position, value):  # type: ignore[no-untyped-def]
            array[unsigned(position)][name] = narrow(np.float32(value))

        return store_half

    def store_plain(array, position, value):  # type: ignore[no-untyped-def]
        array[unsigned(position)] = value

    return store_plain
