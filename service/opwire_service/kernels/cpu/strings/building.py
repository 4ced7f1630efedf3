"""Makes a string tensor whose bytes are counted first and written second."""

import itertools
from collections.abc import Callable

import numpy as np

from opwire.values.strings import SPAN, StringTensor, check_total_bytes
from opwire.values.tensors import INT64, UINT8, Array, Shape
from opwire_service.kernels.compiler import jit, jit_independent
from opwire_service.kernels.workspace import Workspace

ELEMENT_COST = 48
"""What a loop spends on a string apart from its bytes, in the units of `Workspace.parts`."""


def build(
    work: Workspace,
    shape: Shape,
    cost: int,
    room: Callable[[slice], int],
    write: Callable[[slice, Array, int, Array], object],
) -> StringTensor:
    """`room(part)` is enough bytes for those elements.

    `write(part, out, at, ends)` puts them one after another from `out[at]`, and notes in `ends` where each stops.
    """
    spans, ends = work.empty(shape, SPAN), work.empty(shape, INT64)
    flat_spans, flat_ends = spans.reshape(-1), ends.reshape(-1)
    parts = work.parts(ends.size, cost)
    offsets = list(itertools.accumulate(work.each(room, parts), initial=0))
    check_total_bytes(offsets[-1])
    data = work.empty((offsets[-1],), UINT8)

    def fill(n: int) -> int:
        write(parts[n], data, offsets[n], flat_ends[parts[n]])
        return _write_spans(offsets[n], flat_ends[parts[n]], flat_spans[parts[n]])

    *stops, used = work.each(fill, range(len(parts)))
    has_gaps = stops != offsets[1:-1]
    return StringTensor(data[:used], spans, None if has_gaps else ends)


@jit_independent
def _write_spans(offset: int, ends: Array, spans: Array) -> int:
    """Returns where the last element stops."""
    for i in range(ends.size):
        spans[i] = offset | (ends[i] - offset) << 32
        offset = ends[i]
    return offset


def single(text: bytes) -> StringTensor:
    """A scalar, for an attr or a constant."""
    data = np.frombuffer(bytearray(text), UINT8)
    return StringTensor(data, np.array(len(text) << 32, SPAN), np.array(len(text)))


@jit
def sum_of_lengths(spans: Array) -> int:
    total = 0
    for i in range(spans.size):
        total += np.int64(spans[i] >> 32)  # type: ignore[assignment]
    return total


def total_length(x: StringTensor) -> int:
    """It can be far more than the buffer's size, since elements may share bytes."""
    return x.data.size if x.ends is not None else sum_of_lengths(x.spans.reshape(-1))


def reading_cost(x: StringTensor, per_byte: int = 2) -> int:
    return ELEMENT_COST * x.size + per_byte * total_length(x)
