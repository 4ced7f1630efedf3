"""Ops that pick, rearrange or locate the elements of dense tensors."""

from typing import Annotated, TypeAlias

from opwire.errors import invalid, quote
from opwire.schema.parameters import Dense, Index, Int64, Tensor
from opwire.schema.registry import op
from opwire.schema.results import Result, result
from opwire.schema.shapes import (
    differ,
    read_axes,
    read_axis,
    read_scalar,
    read_sizes,
    require_rank,
    require_shape,
    reshaped,
)
from opwire.schema.specs import Spec, is_known, unknown
from opwire.values.tensors import ALL, INT32, INT64

Permutation: TypeAlias = Annotated[Spec, Index((INT64, INT32), attr="T")]
Params: TypeAlias = Annotated[Spec, Dense(ALL, attr="Tparams")]


@op({"y": Permutation}, example=({"x": [3, 4, 0, 2, 1]}, {"y": [2, 4, 3, 0, 1]}))
def InvertPermutation(x: Permutation) -> Result:
    """The permutation that undoes `x`: `y[x[i]] = i`.

    `x` holds each of 0 to n - 1 once; the first position that breaks this is named in the error. The result is
    int32 for int32, and int64 for any other integers.
    """
    require_rank(x.shape, "x", 1, 1)
    if x.dtype == INT32 and is_known(x.size) and x.size >= 2**31:
        raise invalid("x", f"has {x.size} elements, more than int32 can number; send int64")
    return result(x.shape)


@op(
    {"output": Params},
    example=({"params": [[1, 2], [3, 4], [5, 6]], "indices": [2, 0], "axis": 0}, {"output": [[5, 6], [1, 2]]}),
    differences=("An index out of range is an error even when the result is empty.",),
)
def GatherV2(
    params: Params,
    indices: Annotated[Spec, Index((INT64, INT32), attr="Tindices")],
    axis: Annotated[Spec, Index(attr="Taxis", static=True)],
    batch_dims: int = 0,
) -> Result:
    """The slices of `params` along `axis` that `indices` name. A negative index is an error.

    The first `batch_dims` dimensions of the two inputs are matched, so that each batch has its own indices.
    """
    along = read_axis(read_scalar(axis, "axis"), params.ndim, "axis")
    if not -indices.ndim <= batch_dims <= indices.ndim:
        raise invalid(
            "batch_dims",
            f"= {quote(batch_dims)} is not in [{-indices.ndim}, {indices.ndim}], as indices' rank requires",
        )
    batch_dims += indices.ndim if batch_dims < 0 else 0
    if batch_dims > along:
        raise invalid("batch_dims", f"= {batch_dims} must not be more than axis = {along}")
    if differ(params.shape[:batch_dims], indices.shape[:batch_dims]):
        raise invalid(
            "indices",
            f"has the shape {list(indices.shape)}, but must start with params' {list(params.shape[:batch_dims])}",
        )
    shape = params.shape[:along] + indices.shape[batch_dims:] + params.shape[along + 1 :]
    return result(shape, axis=along, batch_dims=batch_dims)


@op({"y": Tensor}, example=({"x": [[1, 2, 3], [4, 5, 6]], "perm": [1, 0]}, {"y": [[1, 4], [2, 5], [3, 6]]}))
def Transpose(x: Tensor, perm: Annotated[Spec, Index(attr="Tperm", static=True)]) -> Result:
    """`x` with its axes in the order `perm`. Negative axes count from the end."""
    require_shape(perm, "perm", (x.ndim,), "one entry for each axis of x")
    axes = read_axes(perm, x.ndim, "perm")
    return result(tuple(x.shape[axis] for axis in axes), perm=axes)


@op({"output": Tensor}, example=({"tensor": [1, 2, 3, 4], "shape": [2, -1]}, {"output": [[1, 2], [3, 4]]}))
def Reshape(tensor: Tensor, shape: Annotated[Spec, Index(attr="Tshape", static=True)]) -> Result:
    """The same elements, in row-major order, in another shape. One size may be -1, to be worked out."""
    sizes = read_sizes(shape if shape.ndim else Spec(shape.dtype, (1,), shape.value.reshape(1)), "shape", least=-1)
    new_shape = reshaped((unknown(),) if tensor.known_shape is None else tensor.shape, sizes, "shape")
    return result(new_shape, shape=new_shape)


@op(
    {"index": Int64},
    example=({"input": [[True, False], [False, True]]}, {"index": [[0, 0], [1, 1]]}),
    differences=("Takes any rank, 0 included.",),
)
def Where(input: Tensor) -> Result:
    """The indices of the elements that are true, or not zero, in row-major order."""
    return result((unknown(), input.ndim))
