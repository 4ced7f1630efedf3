"""Shape arithmetic: `infer` works out a few integers itself, even if some are unknown, so that no kernel runs."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from opwire.schema.results import Output
from opwire.schema.specs import Spec, is_known, unknown
from opwire.values.tensors import DType, Shape

MAX_FOLDED_ELEMENTS = 64


def folded(shape: Shape, function: Callable[..., Any], *inputs: Spec, dtype: DType | None = None) -> Output:
    """The output's elements if it and the inputs are a few integers, and otherwise just its shape.

    `function` gets arrays of Python integers and unknowns. What it returns wraps around to `dtype`, which by default
    is the first input's.
    """
    dtype = inputs[0].dtype if dtype is None else dtype
    if dtype.kind not in "iu" or not all(map(_is_foldable, inputs)) or not _is_small(shape):
        return shape
    elements = np.asarray(function(*[spec.value.astype(object) for spec in inputs]), object)
    return np.array([_wrapped(number, dtype) for number in elements.flat], object).reshape(shape)


def folded_map(shape: Shape, scalar: Callable[..., int], *inputs: Spec, dtype: DType | None = None) -> Output:
    """`folded` for an element-wise op. `scalar` sees only known integers."""

    def on_elements(*numbers: int) -> int:
        return scalar(*numbers) if is_known(*numbers) else unknown()

    return folded(shape, np.frompyfunc(on_elements, len(inputs), 1), *inputs, dtype=dtype)


def _is_foldable(spec: Spec) -> bool:
    return spec.known_value is not None and spec.dtype.kind in "iu" and _is_small(spec.shape)


def _is_small(shape: Shape) -> bool:
    return len(shape) <= 2 and is_known(*shape) and math.prod(filter(None, shape)) <= MAX_FOLDED_ELEMENTS


def _wrapped(number: int, dtype: DType) -> int:
    if not is_known(number):
        return number
    count = 1 << 8 * dtype.itemsize
    lowest = -count // 2 if dtype.kind == "i" else 0
    return (number - lowest) % count + lowest
