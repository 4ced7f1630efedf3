"""Ops that fill a tensor by a pattern: constants, ranges, one-hot rows and bands."""

import math
from typing import Annotated, Any, TypeAlias

import numpy as np

from opwire.errors import TooLargeError, invalid
from opwire.schema.folding import folded
from opwire.schema.parameters import AnyTensor, Dense, Index, StaticInt32, Tensor
from opwire.schema.regions import Region, extracted
from opwire.schema.registry import op
from opwire.schema.results import Result, result
from opwire.schema.shapes import read_only_element, read_scalar, read_sizes, require_rank, require_shape
from opwire.schema.specs import Spec, is_known, unknown
from opwire.values.tensors import BY_NAME, FLOATS, INT32, INT64, UINT8, DType

_RANGE_DTYPES = (INT32, INT64, *FLOATS)

Bound: TypeAlias = Annotated[Spec, Dense(_RANGE_DTYPES, attr="Tidx", static=True)]
Diagonals: TypeAlias = Annotated[Spec, Index(attr="Tindex", static=True)]


@op({"output": AnyTensor}, example=({"dims": [2, 3], "value": 7}, {"output": [[7, 7, 7], [7, 7, 7]]}))
def Fill(dims: Annotated[Spec, Index(attr="index_type", static=True)], value: AnyTensor) -> Result:
    """A tensor of the shape `dims`, with the scalar `value` in every place."""
    if value.known_shape is not None:
        require_shape(value, "value", (1,) if value.ndim == 1 else (), "a single value")
    region = Region.repeat(read_sizes(dims, "dims", may_be_scalar=True))
    return result(extracted(value, region, region.shape), region=region)


@op(
    {"output": Annotated[Spec, Dense(_RANGE_DTYPES, attr="Tidx")]},
    example=({"start": 3, "limit": 12, "delta": 4}, {"output": [3, 7, 11]}),
)
def Range(start: Bound, limit: Bound, delta: Bound) -> Result:
    """`start`, `start + delta`, `start + 2 * delta` and so on, up to but without `limit`.

    Floats are counted and computed in their own dtype. A `limit` that `delta` leads away from is an error.
    """
    named = {"start": start, "limit": limit, "delta": delta}
    first, end, step = (read_only_element(spec, path) for path, spec in named.items())
    if not is_known(first, end, step):
        return result((unknown(),))
    count = _count_steps(first, end, step, start.dtype)
    elements = folded((count,), lambda *_: list(range(first, end, step)), start, limit, delta)
    return result(elements, start=first, delta=step)


def _count_steps(start: Any, limit: Any, delta: Any, dtype: DType) -> int:
    for path, number in (("start", start), ("limit", limit), ("delta", delta)):
        if not math.isfinite(number):
            raise invalid(path, f"= {number} must be finite")
    if delta == 0:
        raise invalid("delta", "must not be 0")
    if start > limit if delta > 0 else start < limit:
        raise invalid("limit", f"= {limit} is never reached from {start} in steps of {delta}")
    if dtype.kind == "i":
        return int(-((start - limit) // delta))
    with np.errstate(over="ignore"):
        steps = float((dtype.type(limit) - dtype.type(start)) / dtype.type(delta))
    if math.isinf(steps):
        raise TooLargeError(f"the range from {start} to {limit} has more steps of {delta} than {dtype} can count")
    return math.ceil(steps)


@op(
    {"output": AnyTensor},
    example=({"indices": [2, -1], "depth": 3, "on_value": 1, "off_value": 0}, {"output": [[0, 0, 1], [0, 0, 0]]}),
)
def OneHot(
    indices: Annotated[Spec, Index((INT64, INT32, UINT8, BY_NAME["int8"]), attr="TI")],
    depth: StaticInt32,
    on_value: AnyTensor,
    off_value: AnyTensor,
    axis: int = -1,
) -> Result:
    """For each index, `depth` values along the new axis `axis`: `on_value` at that index, the rest `off_value`.

    An index outside [0, depth) gives only `off_value`. The only negative axis is -1, the last.
    """
    require_shape(on_value, "on_value", (), "a single value")
    require_shape(off_value, "off_value", (), "a single value")
    if not -1 <= axis <= indices.ndim:
        raise invalid("axis", f"= {axis} is not in [-1, {indices.ndim}], as indices' rank requires")
    length, axis = read_scalar(depth, "depth"), indices.ndim if axis == -1 else axis
    if is_known(length) and length < 0:
        raise invalid("depth", f"= {length} must be 0 or more")
    return result((*indices.shape[:axis], length, *indices.shape[axis:]), axis=axis)


@op(
    {"band": Tensor},
    example=({"input": [[1, 2], [3, 4]], "num_lower": -1, "num_upper": 0}, {"band": [[1, 0], [3, 4]]}),
)
def MatrixBandPart(input: Tensor, num_lower: Diagonals, num_upper: Diagonals) -> Result:
    """Each matrix in the last two axes, with zeros outside a band around its main diagonal.

    The band has `num_lower` diagonals below that one and `num_upper` above it. A negative number keeps them all.
    """
    require_rank(input.shape, "input", 2)
    rows, columns = input.shape[-2:]
    return result(
        input.shape,
        num_lower=_read_diagonals(num_lower, "num_lower", rows, "rows"),
        num_upper=_read_diagonals(num_upper, "num_upper", columns, "columns"),
    )


def _read_diagonals(spec: Spec, path: str, most: int, unit: str) -> int:
    count = read_scalar(spec, path)
    if not is_known(count, most):
        return unknown()
    if count > most:
        raise invalid(path, f"= {count} is more than the {most} {unit}; a negative number keeps them all")
    return most if count < 0 else count
