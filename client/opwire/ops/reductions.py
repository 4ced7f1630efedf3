"""Reductions and products of dense tensors."""

from typing import Annotated

from opwire.errors import invalid
from opwire.schema.op import Derived, op
from opwire.schema.parameters import Dense, DTypeAttr, Index, Numbers
from opwire.schema.shapes import broadcast, product_shape, read_axes, read_axis, read_scalar, reduced, require_rank
from opwire.values.tensors import BOOL, BY_NAME, REALS, Array, DType

_POSITIONS = tuple(BY_NAME[name] for name in ("int16", "uint16", "int32", "int64"))


@op(
    {"output": Numbers},
    example=({"input": [[1, 2], [3, 4]], "reduction_indices": [0]}, {"output": [4, 6]}),
    differences=("Floats are added in float64 and rounded once, so long sums are more exact.",),
)
def Sum(input: Numbers, reduction_indices: Annotated[Array, Index(attr="Tidx")], keep_dims: bool = False) -> Derived:
    """The sum over the axes `reduction_indices`. An empty list reduces nothing; integers wrap."""
    axes = read_axes(reduction_indices, input.ndim, "reduction_indices")
    return {"reduction_indices": axes, "shape": reduced(input.shape, axes, keep_dims)}


@op(
    {"output": Annotated[Array, Dense(_POSITIONS, attr="output_type")]},
    example=({"input": [[1, 9, 9], [7, 2, 3]], "dimension": 1}, {"output": [1, 0]}),
    differences=(
        "The lowest finite float beats -Infinity; TensorFlow counts them as equal.",
        "An axis too long for `output_type` is an error.",
    ),
)
def ArgMax(
    input: Annotated[Array, Dense((BOOL, *REALS))],
    dimension: Annotated[Array, Index(attr="Tidx")],
    output_type: Annotated[DType, DTypeAttr(_POSITIONS)] = "int64",  # type: ignore[assignment]
) -> Derived:
    """The position of the largest element along an axis; the first, if several tie. NaN counts as -Infinity."""
    axis = read_axis(read_scalar(dimension, "dimension"), input.ndim, "dimension")
    length = input.shape[axis]
    if length == 0:
        raise invalid(
            "dimension", f"= {axis} is an empty axis of the shape {list(input.shape)}, so it has no largest element"
        )
    if length > 2 ** (8 * output_type.itemsize - (output_type.kind == "i")):
        raise invalid("output_type", f"= {output_type} cannot number the {length} positions of axis {axis}")
    return {"dimension": axis, "shape": reduced(input.shape, [axis], keep_dims=False)}


@op({"output": Numbers}, example=({"x": [[1, 2], [3, 4]], "y": [[1], [10]]}, {"output": [[21], [43]]}))
def BatchMatMulV2(
    x: Numbers, y: Numbers, adj_x: bool = False, adj_y: bool = False, grad_x: bool = False, grad_y: bool = False
) -> Derived:
    """The matrix products over the last two axes; the axes before them broadcast.

    `adj_x` and `adj_y` take the conjugate transpose first. Half floats accumulate in float32. `grad_x` and `grad_y`
    are hints to TensorFlow's compiler, and change nothing.
    """
    require_rank(x.shape, "x", 2)
    require_rank(y.shape, "y", 2)
    return {"shape": broadcast(x=x.shape[:-2], y=y.shape[:-2]) + product_shape(x.shape, adj_x, y.shape, adj_y, "y")}
