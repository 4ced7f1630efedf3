"""Ops that read a tensor's shape, or give its elements another."""

import itertools
from typing import Annotated, TypeAlias

import numpy as np

from opwire.errors import invalid, quote
from opwire.schema.attrs import DTypeAttr
from opwire.schema.folding import folded
from opwire.schema.parameters import AnyTensor, Dense, Index, Int32
from opwire.schema.regions import Region, extracted
from opwire.schema.registry import op
from opwire.schema.results import Result, integers, result
from opwire.schema.shapes import (
    broadcast,
    differ,
    read_axes,
    read_axis,
    read_only_element,
    read_sizes,
    require_shape,
    reshaped,
)
from opwire.schema.specs import Spec, is_known, unknown
from opwire.values import tensors
from opwire.values.tensors import ALL_AND_STRING, INT32, INT64, Array, DType

Measured: TypeAlias = Annotated[Spec, Dense(ALL_AND_STRING, shape_only=True)]
Sizes: TypeAlias = Annotated[Spec, Dense((INT32, INT64), attr="out_type")]
SizeDType: TypeAlias = Annotated[DType, DTypeAttr((INT32, INT64))]
Operand: TypeAlias = Annotated[Spec, Index((INT64, INT32), attr="T", static=True)]
Axes: TypeAlias = Annotated[Spec, Dense((INT64, INT32))]

_MATRIX = [[1, 2, 3], [4, 5, 6]]


def _sizes(sizes: tensors.Shape, out_type: DType) -> Array:
    if out_type == INT32 and any(is_known(size) and size >= 2**31 for size in sizes):
        raise invalid("out_type", f"= int32 cannot hold {quote(list(sizes))}; use int64")
    return integers(sizes)


@op({"output": Sizes}, example=({"input": _MATRIX}, {"output": [2, 3]}))
def Shape(input: Measured, out_type: SizeDType = INT32) -> Result:
    """The length of each axis."""
    return result(_sizes(input.shape, out_type))


@op({"output": Sizes}, example=({"input": _MATRIX}, {"output": 6}))
def Size(input: Measured, out_type: SizeDType = INT32) -> Result:
    """The number of elements."""
    return result(_sizes((input.size,), out_type).reshape(()))


@op({"output": Int32}, example=({"input": _MATRIX}, {"output": 2}))
def Rank(input: Measured) -> Result:
    """The number of axes."""
    return result(np.array(input.ndim))


def _same_elements(x: Spec, shape: tensors.Shape) -> Result:
    return result(folded(shape, np.ravel, x))


@op({"output": AnyTensor}, example=({"tensor": [1, 2, 3, 4], "shape": [2, -1]}, {"output": [[1, 2], [3, 4]]}))
def Reshape(tensor: AnyTensor, shape: Annotated[Spec, Index(attr="Tshape", static=True)]) -> Result:
    """The same elements, in row-major order, in another shape. One size may be -1, to be worked out."""
    sizes = read_sizes(shape, "shape", least=-1, may_be_scalar=True)
    new_shape = reshaped((unknown(),) if tensor.known_shape is None else tensor.shape, sizes, "shape")
    return _same_elements(tensor, new_shape)


@op({"output": AnyTensor}, example=({"input": [1, 2], "dim": -1}, {"output": [[1], [2]]}))
def ExpandDims(input: AnyTensor, dim: Annotated[Spec, Index(attr="Tdim", static=True)]) -> Result:
    """`input` with a new axis of length 1, which is the result's axis `dim`."""
    axis = read_axis(read_only_element(dim, "dim"), input.ndim + 1, "dim")
    return _same_elements(input, (*input.shape[:axis], 1, *input.shape[axis:]))


@op({"output": AnyTensor}, example=({"input": [[1], [2]]}, {"output": [1, 2]}))
def Squeeze(input: AnyTensor, squeeze_dims: tuple[int, ...] = ()) -> Result:
    """`input` without the axes `squeeze_dims`, which must have length 1. By default, without any of length 1."""
    gone = set() if squeeze_dims else {axis for axis, size in enumerate(input.shape) if size == 1}
    for position, given in enumerate(squeeze_dims):
        gone.add(axis := read_axis(given, input.ndim, path := f"squeeze_dims[{position}]"))
        if differ((input.shape[axis],), (1,)):
            raise invalid(path, f"= {given} must name an axis of length 1 in the shape {list(input.shape)}")
    return _same_elements(input, tuple(size for axis, size in enumerate(input.shape) if axis not in gone))


@op({"y": AnyTensor}, example=({"x": _MATRIX, "perm": [1, 0]}, {"y": [[1, 4], [2, 5], [3, 6]]}))
def Transpose(x: AnyTensor, perm: Annotated[Spec, Index(attr="Tperm", static=True)]) -> Result:
    """`x` with its axes in the order `perm`. Negative axes count from the end."""
    require_shape(perm, "perm", (x.ndim,), "one entry for each axis of x")
    region = Region.whole(x.shape).transpose(read_axes(perm, x.ndim, "perm"))
    return result(extracted(x, region, region.shape), region=region)


@op(
    {"output": AnyTensor},
    example=({"input": [1, 2], "shape": [2, 2]}, {"output": [[1, 2], [1, 2]]}),
    differences=("Takes any rank.",),
)
def BroadcastTo(input: AnyTensor, shape: Annotated[Spec, Index(attr="Tidx", static=True)]) -> Result:
    """`input`, repeated along new first axes and along its axes of length 1, so that it has this shape."""
    sizes = tuple(read_sizes(shape, "shape"))
    if input.known_shape is None or not is_known(*input.shape):
        return result(sizes)
    own = Region.whole((1,) * (len(sizes) - input.ndim) + input.shape)
    if input.ndim > len(sizes) or differ(broadcast(shape=sizes, input=input.shape), sizes):
        raise invalid("input", f"has the shape {list(input.shape)}, which does not broadcast to {quote(list(sizes))}")
    strides = tuple(0 if size == 1 else stride for size, stride in zip(own.shape, own.strides, strict=True))
    region = Region(sizes, 0, strides)
    return result(extracted(input, region, sizes), region=region)


@op(
    {"r0": Axes, "r1": Axes},
    example=({"s0": [5, 1, 3], "s1": [4, 1]}, {"r0": [1], "r1": [0, 2]}),
    differences=("A negative size is an error.",),
)
def BroadcastGradientArgs(s0: Operand, s1: Operand) -> Result:
    """For each of two shapes, the axes over which a gradient is summed to undo their broadcast.

    Those are the axes of the broadcast shape that it lacks or has with length 1; or none, if the shapes are equal.
    """
    shapes = tuple(read_sizes(s0, "s0")), tuple(read_sizes(s1, "s1"))
    rank = len(broadcast(s0=shapes[0], s1=shapes[1]))
    if not differ(*shapes) and shapes[0] == shapes[1]:
        return result(integers([]), integers([]))
    padded = [itertools.chain((1,) * (rank - len(shape)), shape) for shape in shapes]
    return result(*[integers([axis for axis, size in enumerate(sizes) if size == 1]) for sizes in padded])
