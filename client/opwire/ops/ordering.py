"""The largest elements of a tensor, and its distinct ones."""

from typing import Annotated

from opwire.errors import invalid
from opwire.schema.attrs import DTypeAttr
from opwire.schema.parameters import Dense, Index, Reals
from opwire.schema.registry import op
from opwire.schema.results import Result, result
from opwire.schema.shapes import read_scalar, require_positions, require_rank
from opwire.schema.specs import Spec, is_known, unknown
from opwire.values.tensors import BOOL, BY_NAME, INT32, INT64, REALS, STRING, DType

MAX_LENGTH = 2**31 - 1
"""The kernels keep a position in half of a 64-bit word."""

_POSITIONS = (BY_NAME["int16"], INT32, INT64)


def _last_length(spec: Spec, path: str) -> int:
    length = spec.shape[-1]
    if is_known(length) and length > MAX_LENGTH:
        raise invalid(path, f"has {length:,} elements along its last axis; the limit is {MAX_LENGTH:,}")
    return length


@op(
    {"values": Reals, "indices": Annotated[Spec, Dense(_POSITIONS, attr="index_type")]},
    example=({"input": [3, 9, 1, 9], "k": 3}, {"values": [9, 9, 3], "indices": [1, 3, 0]}),
    differences=(
        "NaN counts as -Infinity; in TensorFlow it leaves the order undefined.",
        "The result is sorted even if `sorted` is false.",
        "An axis too long for `index_type` is an error.",
    ),
)
def TopKV2(
    input: Reals,
    k: Annotated[Spec, Index(attr="Tk", static=True)],
    sorted: bool = True,
    index_type: Annotated[DType, DTypeAttr(_POSITIONS)] = INT32,
) -> Result:
    """The `k` largest elements along the last axis, largest first, and their positions. Of ties the earlier wins."""
    count = read_scalar(k, "k")
    require_rank(input.shape, "input", 1)
    length = _last_length(input, "input")
    if is_known(count) and count < 0:
        raise invalid("k", f"= {count} must be 0 or more")
    if is_known(count, length) and count > length:
        raise invalid("k", f"= {count} is more than the {length} elements along the last axis of input")
    require_positions(index_type, "index_type", length, input.ndim - 1)
    shape = (*input.shape[:-1], count)
    return result(shape, shape)


@op(
    {
        "y": Annotated[Spec, Dense((BOOL, *REALS, STRING))],
        "idx": Annotated[Spec, Dense((INT32, INT64), attr="out_idx")],
    },
    example=({"x": [7, 3, 7, 5, 3]}, {"y": [7, 3, 5], "idx": [0, 1, 0, 2, 1]}),
    differences=("0.0 and -0.0 are one value in every dtype; TensorFlow may tell them apart in half floats.",),
)
def Unique(
    x: Annotated[Spec, Dense((BOOL, *REALS, STRING))], out_idx: Annotated[DType, DTypeAttr((INT32, INT64))] = INT32
) -> Result:
    """The distinct elements of a vector, in the order of their first appearance, and where each element is among them.

    So `x[i]` equals `y[idx[i]]`. Each NaN is distinct from all others.
    """
    require_rank(x.shape, "x", 1, 1)
    length = _last_length(x, "x")
    return result((unknown(),), (length,))
