"""Primitives on whole string tensors: packing or broadcasting one, and giving several one buffer."""

import math
from collections.abc import Sequence

import numpy as np

from opwire.values.strings import SPAN, StringTensor, check_total_bytes
from opwire.values.tensors import UINT8, Array, Shape
from opwire_service.kernels.compiler import jit_independent
from opwire_service.kernels.cpu.moving import copy_into
from opwire_service.kernels.cpu.strings.building import ELEMENT_COST, build, sum_of_lengths, total_length
from opwire_service.kernels.cpu.strings.bytewise import copy_bytes
from opwire_service.kernels.workspace import Workspace


def packed(work: Workspace, x: StringTensor) -> StringTensor:
    """The same strings, one after another in a buffer of their own. They are counted before any is copied."""
    if x.ends is not None:
        return x
    spans, bounds, nbytes = x.spans.reshape(-1), x.bounds, total_length(x)
    check_total_bytes(nbytes)
    return build(
        work,
        x.shape,
        ELEMENT_COST * x.size + nbytes,
        lambda part: sum_of_lengths(spans[part]),
        lambda part, *target: _pack(x.data, bounds[part], *target),
    )


@jit_independent
def _pack(source: Array, bounds: Array, out: Array, at: int, ends: Array) -> None:
    for i in range(ends.size):
        at = ends[i] = copy_bytes(source, bounds, i, out, at)


def broadcast(work: Workspace, x: StringTensor, shape: Shape) -> StringTensor:
    """It stays in its own shape if that has as many elements."""
    if x.size == math.prod(shape):
        return x
    return StringTensor(x.data, copy_into(work, work.empty(shape, SPAN), np.broadcast_to(x.spans, shape)))


def with_one_buffer(work: Workspace, tensors: Sequence[StringTensor]) -> tuple[Array, list[Array]]:
    """A buffer that has all the tensors' bytes, and each tensor's spans in it."""
    if len(buffers := _buffers(tensors)) < 2:
        return next(iter(buffers.values()), np.empty(0, UINT8)), [x.spans for x in tensors]
    # Bytes that no element uses any more are left behind, or a loop would carry all that it has ever seen.
    tensors = [x if _is_mostly_used(x) else packed(work, x) for x in tensors]
    buffers = _buffers(tensors)
    total = sum(buffer.size for buffer in buffers.values())
    check_total_bytes(total)
    data, offsets, offset = work.empty((total,), UINT8), {}, 0
    for key, buffer in buffers.items():
        copy_into(work, data[offset : offset + buffer.size], buffer)
        offsets[key], offset = offset, offset + buffer.size
    return data, [_shifted(work, x.spans, offsets.get(id(x.data), 0)) for x in tensors]


def _buffers(tensors: Sequence[StringTensor]) -> dict[int, Array]:
    return {id(x.data): x.data for x in tensors if x.data.size}


def _is_mostly_used(x: StringTensor) -> bool:
    return x.ends is not None or 2 * total_length(x) >= x.data.size


def _shifted(work: Workspace, spans: Array, offset: int) -> Array:
    """The start is a span's low half."""
    return np.add(spans, SPAN.type(offset), out=work.empty(spans.shape, SPAN)) if offset else spans
