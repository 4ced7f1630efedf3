"""Changing dtypes, as TensorFlow's Cast does. The casts that a map cannot do are here: checked, or truncating."""

import functools
from typing import Any

import numpy as np

from opwire.ops import elementwise as ops
from opwire.values.tensors import FLOAT32, HALVES, Array, DType, element_path, part_dtype
from opwire_service.kernels import faults
from opwire_service.kernels.compiler import compile_for, jit_independent
from opwire_service.kernels.cpu import maps
from opwire_service.kernels.cpu.background import Compilation
from opwire_service.kernels.cpu.storage import bits, load, numeric
from opwire_service.kernels.maps import is_checked_cast, truncated_bits
from opwire_service.kernels.precision import integer_range
from opwire_service.kernels.workspace import Workspace

_BLOCK = 1 << 16
"""NumPy takes this many elements through several steps while they are in the cache."""
_WORTH_COMPILING = 1024


def widened(work: Workspace, array: Array) -> Array:
    """Half floats as float32, and anything else as it is."""
    return cast(work, array, FLOAT32) if array.dtype in HALVES else array


def cast(work: Workspace, x: Array, dtype: DType, *, truncate: bool = False) -> Array:
    if x.dtype == dtype:
        return x
    if is_checked_cast(x.dtype, dtype):
        return _to_integers(work, x, dtype)
    if truncate and (count := truncated_bits(x.dtype, dtype)):
        x = _truncated(work, x, count)
    return maps.apply(work, ops.Cast, x, attrs={"DstT": dtype})


def _blocks(part: slice) -> list[slice]:
    return [slice(start, min(start + _BLOCK, part.stop)) for start in range(part.start, part.stop, _BLOCK)]


def _to_integers(work: Workspace, x: Array, dtype: DType) -> Array:
    out = work.empty(x.shape, dtype)
    source, target = x.reshape(-1), out.reshape(-1)
    source.flags.writeable = False  # Of this view alone. numba would compile again for a writeable one.
    below, above = integer_range(dtype, FLOAT32 if x.dtype in HALVES else part_dtype(x.dtype))
    is_compiled = x.size >= _WORTH_COMPILING and _compilation(x.dtype, dtype).poll() is not None

    def first_unfit(part: slice) -> int:
        if is_compiled and _convert_if_all_fit(numeric(source[part]), below, above, target[part]):
            return x.size
        for block in _blocks(part):
            values = source[block].real.astype(below.dtype, copy=False)
            if not (fits := (values > below) & (values < above)).all():
                return int(block.start + fits.argmin())
            target[block] = values
        return x.size

    if (first := min(work.split(first_unfit, x.size, x.nbytes + out.nbytes))) < x.size:
        raise faults.not_castable(element_path("x", first, x.shape), source[first], dtype)
    return out


@jit_independent
def _convert_if_all_fit(values: Array, below: Any, above: Any, out: Array) -> bool:
    outside = np.int32(0)
    for i in range(values.size):
        value = load(values, i).real
        outside = np.int32(outside | (not ((value > below) & (value < above))))
        out[i] = value
    return not outside


@functools.cache
def _compilation(source: DType, target: DType) -> Compilation[Any]:
    def build() -> Any:
        values, out = numeric(np.empty(0, source)), np.empty(0, target)
        values.flags.writeable = False
        limit = part_dtype(FLOAT32 if source in HALVES else source).type(0)
        return compile_for(_convert_if_all_fit, values, limit, limit, out)

    return Compilation(build)


def _truncated(work: Workspace, x: Array, count: int) -> Array:
    """`x` with the last `count` bits of each mantissa cleared."""
    out = work.empty(x.shape, x.dtype)
    source, target = (array.reshape(-1).view(part_dtype(x.dtype)) for array in (x, out))

    def truncate(part: slice) -> None:
        for block in _blocks(part):
            cut = (bits(source[block]) >> count << count).view(source.dtype)
            target[block] = np.where(np.isnan(source[block]), source[block], cut)  # A NaN must stay one.

    work.split(truncate, source.size, 4 * x.nbytes)
    return out
