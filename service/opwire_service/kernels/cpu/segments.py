"""The one segment reduction, and the softmax that is built on it."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from opwire.ops.elementwise import RealDiv, Sub
from opwire.values.tensors import Array
from opwire_service.kernels import scalars
from opwire_service.kernels.compiler import jit, variant
from opwire_service.kernels.cpu.casting import cast, widened
from opwire_service.kernels.cpu.chunks import in_chunks
from opwire_service.kernels.cpu.maps import apply
from opwire_service.kernels.cpu.moving import filled, scatter_into, take_rows
from opwire_service.kernels.cpu.storage import unsigned, wrapping
from opwire_service.kernels.cpu.summation import Carries, count_term, scatter_sum
from opwire_service.kernels.workspace import Workspace


def segment_sum(work: Workspace, segments: Array, values: Array, count: int) -> Array:
    """The sum of the values of each of `count` segments. `segments` numbers each value's, in any order."""
    terms = widened(work, values)
    add = functools.partial(_reduction(scalars.add), segments, wrapping(terms))
    sums = scatter_sum(work, add, terms.size, 32 * terms.size, (count, 1), terms.dtype)
    return cast(work, sums.reshape(count), values.dtype)


def segment_max(work: Workspace, segments: Array, values: Array, count: int) -> Array:
    """Likewise, with 0 for an empty segment."""
    terms = widened(work, values)
    peaks = filled(work, (count,), terms.dtype, 0)
    scatter_into(work, peaks, segments, terms, are_distinct=False)  # Each starts from one of its own values.
    for start, stop in in_chunks(work, 0, terms.size, 32 * terms.size):
        _reduction(scalars.maximum)(segments, terms, start, stop, peaks, None)
    return cast(work, peaks, values.dtype)


@functools.cache
def _reduction(scalar: Callable[[Any, Any], Any]) -> Callable[[Array, Array, int, int, Array, Carries | None], None]:
    def reduce(segments: Array, values: Array, start: int, stop: int, out: Array, carries: Carries | None) -> None:
        for k in range(start, stop):
            segment = segments[unsigned(k)]
            out[unsigned(segment)] = scalar(out[unsigned(segment)], values[unsigned(k)])
            count_term(out, segment, 1, carries)

    return jit(variant(reduce, scalar))


def softmax(work: Workspace, segments: Array, values: Array, count: int) -> Array:
    logits = widened(work, values)
    out = take_rows(work, segment_max(work, segments, logits, count), segments)
    apply(work, Sub, logits, out, out=out)
    work.split(lambda part: np.exp(out[part], out[part]), out.size, 4 * out.nbytes)
    apply(work, RealDiv, out, take_rows(work, segment_sum(work, segments, out, count), segments), out=out)
    return cast(work, out, values.dtype)
