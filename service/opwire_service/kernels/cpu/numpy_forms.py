"""Ops on one small array, as plain NumPy calls. At such sizes a kernel's own Python would take most of the time.

A form gets the spec of the op's first input, which has elements, and by name all that a kernel may take. It works out
what it can from those, and returns a function from that input to the output, or to a tuple of outputs.
"""

import math
import operator
from collections.abc import Callable
from functools import partial
from typing import Any, TypeAlias

import numpy as np

from opwire.ops import Op, ordering, reductions, shapes
from opwire.schema.specs import Spec
from opwire.values.tensors import FLOAT32, FLOAT64, FLOATS, HALVES, Array, DType, Shape
from opwire_service.kernels.device import Extremum, Fold
from opwire_service.kernels.ops.reductions import FOLDS
from opwire_service.kernels.precision import accumulator, identity, widest

Function: TypeAlias = Callable[[Array], Any]

_UFUNCS: dict[Fold, Any] = {"sum": np.add, "product": np.multiply, "max": np.maximum, "min": np.minimum}


def _reshape(x: Spec, shape: Shape, **_: Any) -> Function:
    return operator.methodcaller("reshape", shape)


def _transpose(x: Spec, perm: Array, **_: Any) -> Function:
    axes = perm.tolist()
    return lambda array: array.transpose(axes).copy()


def _reduce(x: Spec, fold: Fold, reduction_indices: list[int], keep_dims: bool, **_: Any) -> Function:
    reduce, axes, dtype = _UFUNCS[fold].reduce, tuple(reduction_indices), x.dtype
    wide = accumulator(fold, dtype)
    return lambda array: np.asarray(reduce(array, axes, wide, None, keep_dims), dtype)


def _mean(x: Spec, reduction_indices: list[int], keep_dims: bool, shape: Shape, **_: Any) -> Function:
    axes, dtype, wide, count = tuple(reduction_indices), x.dtype, widest(x.dtype), x.size // math.prod(shape)
    divide: Any = _divide_towards_zero if dtype.kind in "iu" else operator.truediv
    return lambda array: np.asarray(divide(_UFUNCS["sum"].reduce(array, axes, wide, None, keep_dims), count), dtype)


def _divide_towards_zero(totals: Array, count: int) -> Any:
    return (totals - np.fmod(totals, count)) // count


def _l2_loss(x: Spec, **_: Any) -> Function:
    def l2_loss(array: Array) -> Array:
        wide = array.astype(FLOAT64).ravel()
        return np.asarray(wide.dot(wide) / 2, array.dtype)

    return l2_loss


def _arg_reduce(x: Spec, extremum: Extremum, dimension: int, dtype: DType, **_: Any) -> Function:
    search, clean = (np.ndarray.argmax, np.fmax) if extremum == "max" else (np.ndarray.argmin, np.fmin)
    if x.dtype not in FLOATS:
        return lambda array: np.asarray(search(array, dimension), dtype)
    worst = np.asarray(identity(extremum, FLOAT32))
    return lambda array: np.asarray(search(clean(array, worst), dimension), dtype)


def _cumsum(x: Spec, axis: int, exclusive: bool, reverse: bool, **_: Any) -> Function:
    wide, before = accumulator("sum", x.dtype), (slice(None),) * axis
    direction = (*before, slice(None, None, -1 if reverse else 1))
    terms, sums = ((*before, slice(-1)), (*before, slice(1, None))) if exclusive else ((), ())

    def cumsum(array: Array) -> Array:
        out = np.zeros(array.shape, array.dtype)
        out[direction][sums] = np.add.accumulate(array[direction][terms], axis, wide)
        return out

    return cumsum


def _softmax(x: Spec, is_log: bool, **_: Any) -> Function:
    wide = FLOAT32 if x.dtype in HALVES else x.dtype

    def softmax(array: Array) -> Array:
        shifted = array - np.fmax.reduce(array, -1, wide, keepdims=True)
        powers = np.exp(shifted)
        totals = np.add.reduce(powers, -1, keepdims=True)
        return np.asarray(shifted - np.log(totals) if is_log else powers / totals, array.dtype)

    return softmax


def _top_k(x: Spec, shape: Shape, index_type: DType, **_: Any) -> Function:
    is_float, lowest = x.dtype in FLOATS, np.asarray(-np.inf, FLOAT32)
    row_starts = np.arange(0, x.size, x.shape[-1]).reshape((*shape[:-1], 1))

    def top_k(array: Array) -> tuple[Array, Array]:
        falling = -np.fmax(array, lowest) if is_float else ~array
        positions = falling.argsort(kind="stable")[..., : shape[-1]]
        return array.take(positions + row_starts), positions.astype(index_type)

    return top_k


def _unique(x: Spec, out_idx: DType, **_: Any) -> Function:
    def unique(array: Array) -> tuple[Array, Array]:
        numbers: dict[Any, int] = {}  # Each NaN is an object of its own, and so a key of its own.
        positions = [numbers.setdefault(value, len(numbers)) for value in array.tolist()]
        return np.array(list(numbers), array.dtype), np.array(positions, out_idx)

    return unique


FORMS: dict[Op, Callable[..., Function]] = {
    **dict.fromkeys((shapes.Reshape, shapes.ExpandDims, shapes.Squeeze), _reshape),
    shapes.Transpose: _transpose,
    **{op: partial(_reduce, fold=fold) for op, fold in FOLDS.items()},
    reductions.Mean: _mean,
    reductions.L2Loss: _l2_loss,
    reductions.ArgMax: partial(_arg_reduce, extremum="max"),
    reductions.ArgMin: partial(_arg_reduce, extremum="min"),
    reductions.Cumsum: _cumsum,
    reductions.Softmax: partial(_softmax, is_log=False),
    reductions.LogSoftmax: partial(_softmax, is_log=True),
    ordering.TopKV2: _top_k,
    ordering.Unique: _unique,
}
