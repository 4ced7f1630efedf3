"""Ops that pick, rearrange or locate the elements of dense tensors."""

from typing import Annotated, TypeAlias

from opwire.errors import invalid
from opwire.ops.declaration import op
from opwire.ops.parameters import Index
from opwire.ops.shape_rules import require_rank
from opwire.tensors import INT32, INT64, Array

Permutation: TypeAlias = Annotated[Array, Index((INT64, INT32), attr="T")]


@op({"y": Permutation}, example=({"x": [3, 4, 0, 2, 1]}, {"y": [2, 4, 3, 0, 1]}))
def InvertPermutation(x: Permutation) -> None:
    """The permutation that undoes `x`: `y[x[i]] = i`.

    `x` holds each of 0 to n - 1 once; the first position that breaks this is named in the error. The result is int32
    for int32, and int64 for any other integers.
    """
    require_rank(x.shape, "x", 1, 1)
    if x.dtype == INT32 and x.size >= 2**31:
        raise invalid("x", f"has {x.size} elements, more than int32 can number; send int64")
