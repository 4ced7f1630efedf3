"""The inner step of segment reductions and scatters: one row combined into another, a vector at a time."""

from numba.extending import overload
from numba.np.numpy_support import as_dtype

from opwire.values.tensors import Array, part_dtype
from opwire_service.kernels import scalars
from opwire_service.kernels.compiler import INLINE, inline
from opwire_service.kernels.cpu.storage import load, numeric, unsigned
from opwire_service.kernels.numba_internals import ADD, MAX, MIN, REPLACE, combine_vectors, prefetch

_CACHE_LINE, _MOST_LINES = 64, 8
_ONE, _TWO, _FOUR, _EIGHT = (0,) * 1, (0,) * 2, (0,) * 4, (0,) * 8


def numbers(array: Array) -> Array:
    """Flat, as `load` and `store` take it, and with the parts of complex numbers side by side."""
    return numeric(array.reshape(-1).view(part_dtype(array.dtype)) if array.dtype.kind == "c" else array.reshape(-1))


def combine_row(how: int, out: Array, at: int, source: Array, row: int, size: int) -> None:
    """Combines `source[row]` into `out[at]`, for flat arrays of rows of `size`. For compiled code only.

    `how` is ADD, MAX, MIN or REPLACE. It must be a constant, so that the compiler drops the others.
    """
    raise NotImplementedError


@inline
def _combine_elements(how: int, out: Array, to: int, source: Array, start: int, count: int) -> None:
    for i in range(count):
        old, new = out[unsigned(to + i)], load(source, start + i)
        if how == ADD:
            out[unsigned(to + i)] = old + new
        elif how == MAX:
            out[unsigned(to + i)] = scalars.maximum(old, new)
        elif how == MIN:
            out[unsigned(to + i)] = scalars.minimum(old, new)
        elif how == REPLACE:
            out[unsigned(to + i)] = new


@overload(combine_row, jit_options=INLINE)
def _combine_row(how, out, at, source, row, size):  # type: ignore[no-untyped-def]
    if out.dtype != source.dtype:
        return lambda how, out, at, source, row, size: _combine_elements(how, out, at * size, source, row * size, size)

    def by_vectors(how, out, at, source, row, size):  # type: ignore[no-untyped-def]
        to, start = at * size, row * size
        for vector in range(size >> 3):
            combine_vectors(how, out, to + 8 * vector, source, start + 8 * vector, 8, _EIGHT)
        if size & 4:
            combine_vectors(how, out, to + (size & -8), source, start + (size & -8), 4, _FOUR)
        _combine_elements(how, out, to + (size & -4), source, start + (size & -4), size & 3)

    return by_vectors


@inline
def fold_sixteen(how: int, lanes: Array) -> None:
    """Combines 16 elements into the first."""
    combine_vectors(how, lanes, 0, lanes, 8, 8, _EIGHT)
    combine_vectors(how, lanes, 0, lanes, 4, 4, _FOUR)
    combine_vectors(how, lanes, 0, lanes, 2, 2, _TWO)
    combine_vectors(how, lanes, 0, lanes, 1, 1, _ONE)


def prefetch_row(array: Array, row: int, size: int) -> None:
    """Of a long row only the start, as the processor then sees the pattern. For compiled code only."""
    raise NotImplementedError


@overload(prefetch_row, jit_options=INLINE)
def _prefetch_row(array, row, size):  # type: ignore[no-untyped-def]
    step = _CACHE_LINE // as_dtype(array.dtype).itemsize  # In the loop, `array.itemsize` would not be a constant.

    def by_lines(array, row, size):  # type: ignore[no-untyped-def]
        prefetch(array, row * size)
        if size > 1:
            for line in range(1, min((size + step - 1) // step, _MOST_LINES)):
                prefetch(array, row * size + line * step)
            prefetch(array, row * size + size - 1)  # A row need not start where a line does.

    return by_lines
