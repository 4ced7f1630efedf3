"""The one segment reduction, and the softmax that is built on it."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from opwire.values.tensors import Array
from opwire_service.kernels import rules
from opwire_service.kernels.compiler import inline, jit, variant
from opwire_service.kernels.cpu.casting import cast, widened
from opwire_service.kernels.cpu.elementwise import DIVIDE, SUBTRACT
from opwire_service.kernels.cpu.moving import filled, scatter_into, take_rows
from opwire_service.kernels.cpu.storage import unsigned, wrapping
from opwire_service.kernels.cpu.summation import Carries, count_term, scatter_sum
from opwire_service.kernels.workspace import Workspace


def segment_sum(work: Workspace, segments: Array, values: Array, count: int) -> Array:
    """The sum of the values of each of `count` segments. `segments` numbers each value's, in any order."""
    terms = widened(work, values)
    add = functools.partial(_reduction(rules.add), segments, wrapping(terms))
    sums = scatter_sum(work, add, terms.size, 32 * terms.size, (count, 1), terms.dtype)
    return cast(work, sums.reshape(count), values.dtype)


def segment_max(work: Workspace, segments: Array, values: Array, count: int) -> Array:
    """Likewise, with 0 for an empty segment."""
    terms = widened(work, values)
    peaks = filled(work, (count,), terms.dtype, 0)
    scatter_into(work, peaks, segments, terms, are_distinct=False)  # Each starts from one of its own values.
    _reduction(rules.maximum)(segments, terms, 0, terms.size, peaks, None)
    return cast(work, peaks, values.dtype)


@functools.cache
def _reduction(rule: Callable[[Any, Any], Any]) -> Callable[[Array, Array, int, int, Array, Carries | None], None]:
    inline(rule)

    def reduce(segments: Array, values: Array, start: int, stop: int, out: Array, carries: Carries | None) -> None:
        for k in range(start, stop):
            segment = segments[unsigned(k)]
            out[unsigned(segment)] = rule(out[unsigned(segment)], values[unsigned(k)])
            count_term(out, segment, 1, carries)

    return jit(variant(reduce, rule))


def softmax(work: Workspace, segments: Array, values: Array, count: int) -> Array:
    logits = widened(work, values)
    out = take_rows(work, segment_max(work, segments, logits, count), segments)
    SUBTRACT.fill(work, (logits, out), out)
    work.split(lambda part: np.exp(out[part], out[part]), out.size, 4 * out.nbytes)
    DIVIDE.fill(work, (out, take_rows(work, segment_sum(work, segments, out, count), segments)), out)
    return cast(work, out, values.dtype)
