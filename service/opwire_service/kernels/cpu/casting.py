"""Changing dtypes, as TensorFlow's Cast does."""

from typing import Any

import numpy as np

from opwire.values.tensors import FLOAT32, HALVES, INTEGERS, Array, DType, element_path, part_dtype
from opwire_service.kernels import faults, rules
from opwire_service.kernels.compiler import jit_independent
from opwire_service.kernels.cpu.mapping import Elementwise
from opwire_service.kernels.cpu.storage import bits
from opwire_service.kernels.plans import extra_mantissa_bits, integer_range
from opwire_service.kernels.workspace import Workspace

_BLOCK_BYTES = 1 << 19
"""A cast with several steps takes a block through all of them while it is in the cache."""
_HALF_CAST = Elementwise(rules.identity)


def widened(work: Workspace, array: Array) -> Array:
    """Half floats as float32, and anything else as it is."""
    return cast(work, array, FLOAT32) if array.dtype in HALVES else array


def cast(work: Workspace, x: Array, dtype: DType, *, truncate: bool = False) -> Array:
    if x.dtype == dtype:
        return x
    out = work.empty(x.shape, dtype)
    source, target = x.reshape(-1), out.reshape(-1)
    is_checked = dtype in INTEGERS and x.dtype.kind not in "biu"
    has_steps = truncate or (FLOAT32 not in (x.dtype, dtype) and (x.dtype in HALVES or dtype in HALVES))
    step = _BLOCK_BYTES // max(x.itemsize, dtype.itemsize) if has_steps or x.dtype.kind == "c" else max(x.size, 1)

    def cast_part(part: slice) -> int:
        for start in range(part.start, part.stop, step):
            block = slice(start, min(start + step, part.stop))
            if (unfit := _cast_block(source[block], target[block], is_checked, truncate)) >= 0:
                return start + unfit
        return x.size

    if (first := min(work.split(cast_part, x.size, x.nbytes + out.nbytes))) < x.size:
        raise faults.not_castable(element_path("x", first, x.shape), source[first], dtype)
    return out


def _cast_block(source: Array, target: Array, is_checked: bool, truncate: bool) -> int:
    """Returns the position of the first value that no integer of the target stands for, or -1."""
    if source.dtype.kind == "c" and target.dtype.kind != "c":
        source = np.ascontiguousarray(source.real)
    if source.dtype in HALVES:
        wide = target if target.dtype == FLOAT32 else np.empty(source.size, FLOAT32)
        _HALF_CAST.run_compiled(source, wide)
        source = wide
    if is_checked:
        return _to_integers(source, *integer_range(target.dtype, source.dtype), target)
    if truncate and source.dtype.kind in "fc" and target.dtype.kind not in "biu":
        source = _truncated(source, target.dtype)
    if target.dtype in HALVES:
        _HALF_CAST.run_compiled(source.astype(FLOAT32, copy=False), target)
    elif source is not target:
        np.copyto(target, source, "unsafe")
    return -1


@jit_independent
def _to_integers(values: Array, below: Any, above: Any, out: Array) -> int:
    outside = np.int32(0)
    for i in range(values.size):
        outside = np.int32(outside | (not ((values[i] > below) & (values[i] < above))))
        out[i] = values[i]
    for i in range(values.size if outside else 0):
        if not below < values[i] < above:
            return i
    return -1


def _truncated(source: Array, dtype: DType) -> Array:
    parts, extra = source.view(part_dtype(source.dtype)), extra_mantissa_bits(source.dtype, dtype)
    cut = (bits(parts) >> extra << extra).view(parts.dtype)
    return np.where(np.isnan(parts), parts, cut).view(source.dtype)  # A NaN must not lose the bits that make it one.
