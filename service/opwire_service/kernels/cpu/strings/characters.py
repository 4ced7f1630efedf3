"""Kernels that measure and strip strings, and turn them into lower case."""

import numpy as np

from opwire.errors import invalid
from opwire.ops import strings as ops
from opwire.values.strings import SPAN, StringTensor
from opwire.values.tensors import INT32, UINT8, Array, element_path
from opwire_service.kernels.compiler import jit, jit_independent
from opwire_service.kernels.cpu.strings.buffers import packed
from opwire_service.kernels.cpu.strings.building import ELEMENT_COST, build, reading_cost, single
from opwire_service.kernels.cpu.strings.bytewise import byte_at, extent, is_continuation, put_bytes, stripped
from opwire_service.kernels.cpu.strings.joining import joined
from opwire_service.kernels.registry import CPU
from opwire_service.kernels.workspace import Workspace

_A, _NEWLINE = b"A\n"
_PYTHON_BYTES_PER_BYTE = 24
"""The most that Python holds while it lowers text: 4 for a character before and after, and 12 of scratch space."""


@CPU.implements(ops.StringLength)
def string_length(work: Workspace, input: StringTensor, unit: str) -> Array:
    out, spans, in_bytes = work.empty((input.size,), INT32), input.spans.reshape(-1), unit == "BYTE"
    cost = 2 * spans.nbytes if in_bytes else reading_cost(input)
    if max(work.split(lambda part: _lengths(input.data, spans[part], in_bytes, out[part]), out.size, cost)) >= 2**31:
        path = element_path("input", int(input.lengths.argmax()), input.shape)
        raise invalid(path, "is too long for int32 to measure")
    return out.reshape(input.shape)


@jit_independent
def _lengths(data: Array, spans: Array, in_bytes: bool, out: Array) -> int:
    """Returns the most bytes."""
    longest = np.uint32(0)
    for i in range(out.size):
        out[i], longest = spans[i] >> 32, max(longest, np.uint32(spans[i] >> 32))
    for i in range(0 if in_bytes else out.size):
        start = np.int64(np.uint32(spans[i]))
        for at in range(start, start + np.int64(spans[i] >> 32)):
            out[i] -= is_continuation(byte_at(data, at))
    return int(longest)


@CPU.implements(ops.StringStrip)
def string_strip(work: Workspace, input: StringTensor) -> StringTensor:
    out = StringTensor(input.data, work.empty(input.shape, SPAN))
    bounds, out_bounds = input.bounds, out.bounds
    work.split(lambda part: _strip(input.data, bounds[part], out_bounds[part]), input.size, reading_cost(input, 1))
    return out


@jit_independent
def _strip(data: Array, bounds: Array, out: Array) -> None:
    for i in range(len(bounds)):
        start, stop = stripped(data, bounds, i)
        out[i, 0], out[i, 1] = start, stop - start


@CPU.implements(ops.StringLower)
def string_lower(work: Workspace, input: StringTensor, encoding: str) -> StringTensor:
    x = packed(work, input)
    out = work.empty(x.data.shape, UINT8)
    are_ascii = work.split(lambda part: _lower_ascii(x.data[part], out[part]), out.size, 2 * out.size)
    return _lower_unicode(work, x) if encoding and not all(are_ascii) else StringTensor(out, x.spans, x.ends)


@jit_independent
def _lower_ascii(data: Array, out: Array) -> bool:
    """Returns whether all bytes are ASCII."""
    seen = np.uint8(0)
    for i in range(data.size):
        out[i] = data[i] | 32 if np.uint8(data[i] - _A) < 26 else data[i]
        seen = np.uint8(seen | data[i])
    return bool(seen < 128)


def _lower_unicode(work: Workspace, x: StringTensor) -> StringTensor:
    """Python lowers many strings at once. A newline after each keeps it from affecting its neighbours' letters."""
    lines = packed(work, joined(work, [x, single(b"\n")], single(b""), x.shape))
    bounds, lowered = lines.bounds, {}

    def room(part: slice) -> int:
        start, stop = int(bounds[part.start, 0]), int(bounds[part.stop - 1].sum())
        work.require_room(_PYTHON_BYTES_PER_BYTE * (stop - start))
        text = str(lines.data[start:stop].data, "utf-8", "replace").lower().encode()
        lowered[part.start] = kept = work.empty((len(text),), UINT8)
        kept[:] = np.frombuffer(text, UINT8)
        return len(text) - len(bounds[part])

    def write(part: slice, out: Array, at: int, ends: Array) -> None:
        _cut_lines(lines.data, bounds[part], lowered[part.start], out, at, ends)

    return build(work, x.shape, ELEMENT_COST * x.size + 32 * lines.data.size, room, write)


@jit
def _cut_lines(data: Array, bounds: Array, lowered: Array, out: Array, at: int, ends: Array) -> None:
    """An element of `lowered` has as many newlines as it had before. The last one is left out."""
    position = 0
    for i in range(ends.size):
        start, stop = extent(bounds, i)
        first, newlines = position, 0
        for k in range(start, stop):
            newlines += byte_at(data, k) == _NEWLINE
        while newlines:
            newlines, position = newlines - (byte_at(lowered, position) == _NEWLINE), position + 1
        ends[i] = at = put_bytes(out, at, lowered, first, position - 1)
