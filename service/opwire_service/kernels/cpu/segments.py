"""The one segment reduction, and the softmax that is built on it."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from opwire.values.tensors import COMPLEX64, COMPLEX128, FLOAT32, FLOAT64, Array
from opwire_service.kernels import rules
from opwire_service.kernels.compiler import inline, jit, variant
from opwire_service.kernels.cpu.casting import cast, widened
from opwire_service.kernels.cpu.elementwise import DIVIDE, SUBTRACT
from opwire_service.kernels.cpu.moving import filled, scatter_into, take_rows
from opwire_service.kernels.cpu.storage import bits, unsigned
from opwire_service.kernels.workspace import Workspace

_DOUBLE = {FLOAT32: FLOAT64, COMPLEX64: COMPLEX128}


def segment_sum(work: Workspace, segments: Array, values: Array, count: int) -> Array:
    """The sum of the values of each of `count` segments. `segments` numbers each value's, in any order."""
    terms = widened(work, values)
    # Where sums can be long, they are also few, so double precision costs little.
    sums = filled(work, (count,), _DOUBLE.get(terms.dtype, terms.dtype) if count < terms.size else terms.dtype, 0)
    work.expect(16 * terms.size)
    _reduction(rules.add)(segments, *(bits(a) if a.dtype.kind == "i" else a for a in (terms, sums)))
    return cast(work, sums, values.dtype)


def segment_max(work: Workspace, segments: Array, values: Array, count: int) -> Array:
    """Likewise, with 0 for an empty segment."""
    terms = widened(work, values)
    peaks = filled(work, (count,), terms.dtype, 0)
    scatter_into(work, peaks, segments, terms, are_distinct=False)  # Each starts from one of its own values.
    _reduction(rules.maximum)(segments, terms, peaks)
    return cast(work, peaks, values.dtype)


@functools.cache
def _reduction(rule: Callable[[Any, Any], Any]) -> Callable[[Array, Array, Array], None]:
    inline(rule)

    def reduce(segments: Array, values: Array, out: Array) -> None:
        for k in range(values.size):
            segment = unsigned(segments[k])
            out[segment] = rule(out[segment], values[k])

    return jit(variant(reduce, rule))


def softmax(work: Workspace, segments: Array, values: Array, count: int) -> Array:
    logits = widened(work, values)
    out = take_rows(work, segment_max(work, segments, logits, count), segments)
    SUBTRACT.fill(work, (logits, out), out)
    work.split(lambda part: np.exp(out[part], out[part]), out.size, 4 * out.nbytes)
    DIVIDE.fill(work, (out, take_rows(work, segment_sum(work, segments, out, count), segments)), out)
    return cast(work, out, values.dtype)
