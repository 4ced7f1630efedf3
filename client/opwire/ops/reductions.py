"""Reductions, running sums and softmaxes of dense tensors."""

from typing import Annotated, TypeAlias

from opwire.errors import invalid
from opwire.schema.attrs import DTypeAttr
from opwire.schema.folding import folded
from opwire.schema.parameters import Dense, Floats, Index, Mask, Numbers, Reals
from opwire.schema.registry import op
from opwire.schema.results import Result, result
from opwire.schema.shapes import (
    read_axes,
    read_axis,
    read_scalar,
    reduced,
    require_positions,
    require_rank,
)
from opwire.schema.specs import Spec, is_known
from opwire.values.tensors import BOOL, BY_NAME, INT32, INT64, REALS, DType

Axes: TypeAlias = Annotated[Spec, Index(attr="Tidx", static=True)]
Ordered: TypeAlias = Annotated[Spec, Dense((BOOL, *REALS))]

_POSITIONS = (BY_NAME["int16"], BY_NAME["uint16"], INT32, INT64)
_MATRIX = {"input": [[1, 2], [3, 4]], "reduction_indices": [0]}
_MASK = {"input": [[True, False], [True, True]], "reduction_indices": [1]}
_ADDED_EXACTLY = "Floats are added in float64 and rounded once, so long sums are more exact."
_LONG_AXIS = "An axis too long for `output_type` is an error."
_HALVES_WIDENED = "Half floats are computed in float32 and rounded once."


def _reduction(input: Spec, reduction_indices: Spec, keep_dims: bool) -> Result:
    axes = read_axes(reduction_indices, input.ndim, "reduction_indices")
    return result(reduced(input.shape, axes, keep_dims), reduction_indices=axes)


@op({"output": Numbers}, example=(_MATRIX, {"output": [4, 6]}), differences=(_ADDED_EXACTLY,))
def Sum(input: Numbers, reduction_indices: Axes, keep_dims: bool = False) -> Result:
    """The sum over the axes `reduction_indices`. An empty list reduces nothing; integers wrap."""
    return _reduction(input, reduction_indices, keep_dims)


@op({"output": Numbers}, example=(_MATRIX, {"output": [2, 3]}), differences=(_ADDED_EXACTLY,))
def Mean(input: Numbers, reduction_indices: Axes, keep_dims: bool = False) -> Result:
    """The mean over the axes `reduction_indices`.

    Integers are added in 64 bits, and their mean is rounded towards zero. The mean of no elements is NaN for floats,
    and 0 for integers and complex numbers.
    """
    return _reduction(input, reduction_indices, keep_dims)


@op(
    {"output": Numbers},
    example=(_MATRIX, {"output": [3, 8]}),
    differences=("Floats are multiplied in float64 and rounded once.",),
)
def Prod(input: Numbers, reduction_indices: Axes, keep_dims: bool = False) -> Result:
    """The product over the axes `reduction_indices`. That of no elements is 1; integers wrap."""
    axes = read_axes(reduction_indices, input.ndim, "reduction_indices")
    shape = reduced(input.shape, axes, keep_dims)
    return result(folded(shape, lambda factors: factors.prod(tuple(axes)), input), reduction_indices=axes)


@op({"output": Reals}, example=(_MATRIX, {"output": [3, 4]}))
def Max(input: Reals, reduction_indices: Axes, keep_dims: bool = False) -> Result:
    """The largest element over the axes `reduction_indices`.

    NaN wins. With no elements it is -Infinity, or the lowest integer.
    """
    return _reduction(input, reduction_indices, keep_dims)


@op({"output": Reals}, example=(_MATRIX, {"output": [1, 2]}))
def Min(input: Reals, reduction_indices: Axes, keep_dims: bool = False) -> Result:
    """The smallest element over the axes `reduction_indices`.

    NaN wins. With no elements it is Infinity, or the highest integer.
    """
    return _reduction(input, reduction_indices, keep_dims)


@op({"output": Mask}, example=(_MASK, {"output": [False, True]}))
def All(input: Mask, reduction_indices: Axes, keep_dims: bool = False) -> Result:
    """Whether all elements over the axes `reduction_indices` are true. With no elements it is true."""
    return _reduction(input, reduction_indices, keep_dims)


@op({"output": Mask}, example=(_MASK, {"output": [True, True]}))
def Any(input: Mask, reduction_indices: Axes, keep_dims: bool = False) -> Result:
    """Whether any element over the axes `reduction_indices` is true. With no elements it is false."""
    return _reduction(input, reduction_indices, keep_dims)


def _arg_reduction(input: Spec, dimension: Spec, output_type: DType, wanted: str) -> Result:
    axis = read_axis(read_scalar(dimension, "dimension"), input.ndim, "dimension")
    length = input.shape[axis]
    if is_known(length) and length == 0:
        raise invalid(
            "dimension", f"= {axis} is an empty axis of the shape {list(input.shape)}, so it has no {wanted} element"
        )
    require_positions(output_type, "output_type", length, axis)
    return result(reduced(input.shape, [axis], keep_dims=False), dimension=axis)


@op(
    {"output": Annotated[Spec, Dense(_POSITIONS, attr="output_type")]},
    example=({"input": [[1, 9, 9], [7, 2, 3]], "dimension": 1}, {"output": [1, 0]}),
    differences=("The lowest finite float beats -Infinity; TensorFlow counts them as equal.", _LONG_AXIS),
)
def ArgMax(input: Ordered, dimension: Axes, output_type: Annotated[DType, DTypeAttr(_POSITIONS)] = INT64) -> Result:
    """The position of the largest element along an axis; the first, if several tie. NaN counts as -Infinity."""
    return _arg_reduction(input, dimension, output_type, "largest")


@op(
    {"output": Annotated[Spec, Dense((INT32, INT64), attr="output_type")]},
    example=({"input": [[9, 1, 1], [2, 7, 3]], "dimension": 1}, {"output": [1, 0]}),
    differences=("The highest finite float beats Infinity; TensorFlow counts them as equal.", _LONG_AXIS),
)
def ArgMin(input: Ordered, dimension: Axes, output_type: Annotated[DType, DTypeAttr((INT32, INT64))] = INT64) -> Result:
    """The position of the smallest element along an axis; the first, if several tie. NaN counts as Infinity."""
    return _arg_reduction(input, dimension, output_type, "smallest")


@op(
    {"out": Numbers},
    example=({"x": [1, 2, 3], "axis": 0}, {"out": [1, 3, 6]}),
    differences=("The running sum of floats is kept in float64, so it does not drift.",),
)
def Cumsum(x: Numbers, axis: Axes, exclusive: bool = False, reverse: bool = False) -> Result:
    """The running sums along an axis.

    With `exclusive` each leaves out its own element, and with `reverse` they run from the end. Integers wrap.
    """
    number = read_scalar(axis, "axis")
    return result(x.shape, axis=read_axis(number, x.ndim, "axis") if is_known(number) else number)


@op({"output": Floats}, example=({"t": [1.0, 2.0, 3.0]}, {"output": 7.0}), differences=(_ADDED_EXACTLY,))
def L2Loss(t: Floats) -> Result:
    """Half the sum of the squares of all elements."""
    return result(())


@op(
    {"softmax": Floats},
    example=({"logits": [[3.0, 3.0], [0.0, -1000.0]]}, {"softmax": [[0.5, 0.5], [1.0, 0.0]]}),
    differences=(_HALVES_WIDENED,),
)
def Softmax(logits: Floats) -> Result:
    """`exp(logits)`, scaled to add up to 1 along the last axis. Large logits do not overflow."""
    require_rank(logits.shape, "logits", 1)
    return result(logits.shape)


@op(
    {"logsoftmax": Floats},
    example=({"logits": [0.0, -1000.0]}, {"logsoftmax": [0.0, -1000.0]}),
    differences=(_HALVES_WIDENED,),
)
def LogSoftmax(logits: Floats) -> Result:
    """The logarithm of Softmax, which stays finite where that rounds to 0."""
    require_rank(logits.shape, "logits", 1)
    return result(logits.shape)
