"""Primitives on whole string tensors: packing one, and giving several one buffer."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from opwire.values.strings import MAX_BYTES, SPAN, StringTensor, check_total_bytes
from opwire.values.tensors import INT64, UINT8, Array
from opwire_service.kernels.compiler import inline, jit_independent
from opwire_service.kernels.cpu.moving import copy_into
from opwire_service.kernels.cpu.storage import unsigned
from opwire_service.kernels.workspace import Workspace

_ELEMENT_COST = 64


def packed(work: Workspace, x: StringTensor) -> StringTensor:
    """The same strings, one after another in a buffer of their own. They are counted before any is copied."""
    if x.ends is not None:
        return x
    bounds = x.bounds
    parts = work.parts(x.size, min(reading_cost(x), MAX_BYTES))
    offsets = np.cumsum([0, *work.each(lambda part: int(bounds[part, 1].sum(dtype=INT64)), parts)]).tolist()
    check_total_bytes(offsets[-1])
    data, ends = work.empty((offsets[-1],), UINT8), work.empty(x.shape, INT64)
    flat_ends = ends.reshape(-1)
    work.each(lambda n: _pack(x.data, bounds[parts[n]], offsets[n], data, flat_ends[parts[n]]), range(len(parts)))
    return StringTensor.from_ends(data, ends, work.empty)


@jit_independent
def _pack(source: Array, bounds: Array, offset: int, data: Array, ends: Array) -> None:
    for i in range(ends.size):
        offset = ends[i] = copy_bytes(source, bounds, i, data, offset)


@inline
def copy_bytes(source: Array, bounds: Array, i: int, data: Array, offset: int) -> Any:
    """Copies string `i` to `offset` in `data`, and returns where it ends there."""
    start, length = np.int64(bounds[i, 0]), np.int64(bounds[i, 1])
    for k in range(length):
        data[unsigned(offset + k)] = source[unsigned(start + k)]
    return offset + length


def reading_cost(x: StringTensor) -> int:
    """Of reading each string once. Spans may overlap, so this can be far more than the tensor's size."""
    return _ELEMENT_COST * x.size + int(x.lengths.sum(dtype=INT64))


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
    return x.ends is not None or 2 * int(x.lengths.sum(dtype=INT64)) >= x.data.size


def _shifted(work: Workspace, spans: Array, offset: int) -> Array:
    """The start is a span's low half."""
    return np.add(spans, SPAN.type(offset), out=work.empty(spans.shape, SPAN)) if offset else spans
