"""Ops that pick or locate the elements of dense tensors."""

from typing import Annotated, Literal, TypeAlias

from opwire.errors import invalid, quote
from opwire.schema.folding import folded
from opwire.schema.parameters import Dense, Index, Int64, Tensor
from opwire.schema.registry import op
from opwire.schema.results import Result, result
from opwire.schema.shapes import (
    differ,
    read_axis,
    read_scalar,
    require_rank,
)
from opwire.schema.specs import Spec, is_known, unknown
from opwire.values.tensors import ALL_AND_STRING, INT32, INT64

Permutation: TypeAlias = Annotated[Spec, Index((INT64, INT32), attr="T")]
Params: TypeAlias = Annotated[Spec, Dense(ALL_AND_STRING, attr="Tparams")]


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
    if not batch_dims and indices.is_constant and _are_inside(indices, params.shape[along]):
        elements = folded(shape, lambda source, picks: source.take(picks.astype(INT64), along), params, indices)
        return result(elements, axis=along, batch_dims=0)
    return result(shape, axis=along, batch_dims=batch_dims)


def _are_inside(indices: Spec, length: int) -> bool:
    """If not, the kernel reports the first that is outside."""
    return is_known(length) and bool(((indices.value >= 0) & (indices.value < length)).all())


@op(
    {"output": Params},
    example=({"params": [[1, 2], [3, 4]], "indices": [[1, 0], [0, 1]]}, {"output": [3, 2]}),
    differences=("Takes indices of any length, and an empty `params` if they are in range.",),
)
def GatherNd(
    params: Params,
    indices: Annotated[Spec, Index((INT64, INT32), attr="Tindices")],
    bad_indices_policy: Literal["", "DEFAULT", "ERROR", "IGNORE"] = "",
) -> Result:
    """The elements or slices of `params` that the rows of `indices` name, along its first axes.

    An index that is negative or too large is an error, or gives zeros if `bad_indices_policy` is "IGNORE".
    """
    require_rank(params.shape, "params", 1)
    require_rank(indices.shape, "indices", 1)
    depth = indices.shape[-1]
    if depth > params.ndim:
        raise invalid("indices", f"has rows of {depth} numbers, but params has only {params.ndim} axes")
    return result(indices.shape[:-1] + params.shape[depth:])


@op(
    {"index": Int64},
    example=({"input": [[True, False], [False, True]]}, {"index": [[0, 0], [1, 1]]}),
    differences=("Takes any rank, 0 included.",),
)
def Where(input: Tensor) -> Result:
    """The indices of the elements that are true, or not zero, in row-major order."""
    return result((unknown(), input.ndim))
