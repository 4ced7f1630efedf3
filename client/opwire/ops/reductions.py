"""Reductions of dense tensors."""

from typing import Annotated

from opwire.errors import invalid
from opwire.schema.attrs import DTypeAttr
from opwire.schema.parameters import Dense, Index, Numbers
from opwire.schema.registry import op
from opwire.schema.results import Result, result
from opwire.schema.shapes import read_axes, read_axis, read_scalar, reduced
from opwire.schema.specs import Spec, is_known
from opwire.values.tensors import BOOL, BY_NAME, INT64, REALS, DType

_POSITIONS = tuple(BY_NAME[name] for name in ("int16", "uint16", "int32", "int64"))


@op(
    {"output": Numbers},
    example=({"input": [[1, 2], [3, 4]], "reduction_indices": [0]}, {"output": [4, 6]}),
    differences=("Floats are added in float64 and rounded once, so long sums are more exact.",),
)
def Sum(
    input: Numbers, reduction_indices: Annotated[Spec, Index(attr="Tidx", static=True)], keep_dims: bool = False
) -> Result:
    """The sum over the axes `reduction_indices`. An empty list reduces nothing; integers wrap."""
    axes = read_axes(reduction_indices, input.ndim, "reduction_indices")
    return result(reduced(input.shape, axes, keep_dims), reduction_indices=axes)


@op(
    {"output": Annotated[Spec, Dense(_POSITIONS, attr="output_type")]},
    example=({"input": [[1, 9, 9], [7, 2, 3]], "dimension": 1}, {"output": [1, 0]}),
    differences=(
        "The lowest finite float beats -Infinity; TensorFlow counts them as equal.",
        "An axis too long for `output_type` is an error.",
    ),
)
def ArgMax(
    input: Annotated[Spec, Dense((BOOL, *REALS))],
    dimension: Annotated[Spec, Index(attr="Tidx", static=True)],
    output_type: Annotated[DType, DTypeAttr(_POSITIONS)] = INT64,
) -> Result:
    """The position of the largest element along an axis; the first, if several tie. NaN counts as -Infinity."""
    axis = read_axis(read_scalar(dimension, "dimension"), input.ndim, "dimension")
    length = input.shape[axis]
    if is_known(length) and length == 0:
        raise invalid(
            "dimension", f"= {axis} is an empty axis of the shape {list(input.shape)}, so it has no largest element"
        )
    if is_known(length) and length > 2 ** (8 * output_type.itemsize - (output_type.kind == "i")):
        raise invalid("output_type", f"= {output_type} cannot number the {length} positions of axis {axis}")
    return result(reduced(input.shape, [axis], keep_dims=False), dimension=axis)
