"""A plug-in whose ops have every kind of attr, and lists of inputs and outputs."""

import math
from typing import Annotated, Literal

import numpy as np

from opwire.values.tensors import ALL, UINT8, DType
from opwire_service.plugin import Dense, DTypeAttr, PartialShape, Result, Spec, Tensor, kernel, op, result, unknown

AnyDType = Annotated[DType, DTypeAttr(ALL)]
Mixed = Annotated[Spec, Dense(ALL, "types", count="types")]


@op({"text": Annotated[Spec, Dense((UINT8,), None)]}, example=({"x": 1}, {}))
def ShowAttrs(
    x: Tensor,
    scale: float = math.nan,
    label: str = "",
    mode: Literal["fast", "exact"] = "fast",
    sizes: tuple[int, ...] = (),
    weights: tuple[float, ...] = (),
    labels: tuple[str, ...] = (),
    flags: tuple[bool, ...] = (),
    shape: PartialShape = None,
    shapes: tuple[PartialShape, ...] = (),
    dtype: AnyDType = UINT8,
    dtypes: tuple[AnyDType, ...] = (),
) -> Result:
    """The attrs as the server got them, as text."""
    attrs = {name: repr(value) for name, value in locals().items() if name != "x"}
    return result((unknown(),), text=repr(attrs))


@kernel(ShowAttrs)
def show_attrs(work, x, *, text):
    return np.frombuffer(text.encode(), UINT8)


@op({"parts": Annotated[Spec, Dense(ALL, count="count")], "total": Tensor}, example=({"x": [1, 2]}, {}))
def Deal(x: Tensor, count: int = 2) -> Result:
    """Deals a vector's elements out to `count` parts in turn, and sums them all."""
    return result([((x.size + count - 1 - first) // count,) for first in range(count)], ())


@kernel(Deal)
def deal(work, x, *, count):
    return [x[first::count] for first in range(count)], x.sum(dtype=x.dtype)


@op({"negated": Mixed}, example=({"values": [1]}, {}))
def NegateEach(values: Mixed) -> Result:
    """Each tensor may have a dtype of its own."""
    return result([value.shape for value in values])


@kernel(NegateEach)
def negate_each(work, values):
    return [-value for value in values]
