"""Ops on sparse tensors in coordinate form: indices, values and a dense shape."""

from typing import Annotated, Any, TypeAlias

from opwire.errors import invalid, quote
from opwire.ops.declaration import op
from opwire.ops.parameters import Sparse
from opwire.ops.shape_rules import require_rank
from opwire.sparse import SparseTensor
from opwire.tensors import REALS

RealA: TypeAlias = Annotated[SparseTensor, Sparse(REALS, "a_indices", "a_values", "a_shape")]
RealB: TypeAlias = Annotated[SparseTensor, Sparse(REALS, "b_indices", "b_values", "b_shape")]

_EXTREMUM = Sparse(REALS, "output_indices", "output_values", None, rest="a")
_SORTED = "Indices out of order give the result for the sorted input; a repeated index is an error."


def _example(prefix: str, indices: list[list[int]], values: list[Any], shape: list[int]) -> dict[str, Any]:
    return {f"{prefix}indices": indices, f"{prefix}values": values, f"{prefix}shape": shape}


_A_AND_B = _example("a_", [[0], [2]], [5, -1], [4]) | _example("b_", [[1], [2]], [-3, 4], [4])


def _require_same_shape(a: SparseTensor, b: SparseTensor) -> None:
    require_rank(a.shape, "a_shape", 1)
    if a.shape != b.shape:
        raise invalid("b_shape", f"= {quote(list(b.shape))} must equal a_shape = {quote(list(a.shape))}")


@op(
    _EXTREMUM,
    example=(_A_AND_B, {"output_indices": [[0], [1], [2]], "output_values": [0, -3, -1]}),
    differences=(_SORTED,),
)
def SparseSparseMinimum(a: RealA, b: RealB) -> None:
    """The element-wise minimum of two sparse tensors of one shape.

    The result has an entry wherever either input has, in row-major order. A missing entry counts as 0, zeros in the
    result are kept, and NaN wins.
    """
    _require_same_shape(a, b)
