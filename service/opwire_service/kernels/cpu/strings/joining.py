"""Kernels that join strings, element by element."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from opwire.ops import strings as ops
from opwire.ops.elementwise import Add, AddV2
from opwire.values.checkpoints import with_checkpoints
from opwire.values.strings import SPAN, StringTensor, check_total_bytes
from opwire.values.tensors import STRING, Array, Shape
from opwire_service.kernels.compiler import jit, jit_independent
from opwire_service.kernels.cpu.maps import apply
from opwire_service.kernels.cpu.strings.building import ELEMENT_COST, build, single, sum_of_lengths, total_length
from opwire_service.kernels.cpu.strings.bytewise import extent, put_bytes
from opwire_service.kernels.registry import CPU
from opwire_service.kernels.workspace import Workspace


def joined(work: Workspace, columns: Sequence[StringTensor], separator: StringTensor, shape: Shape) -> StringTensor:
    """Each column broadcasts to the shape."""
    size = math.prod(shape)
    if total_length(separator):
        columns = [piece for column in columns for piece in (separator, column)][1:]
    nbytes = sum(total_length(column) * (size // max(column.size, 1)) for column in columns)
    check_total_bytes(nbytes)
    work.require_room(nbytes)
    columns = [column if column.size in (1, size) else _broadcast(work, column, shape) for column in columns]
    sources = [(column.data, column.spans.reshape(-1), column.bounds) for column in columns]

    def room(part: slice) -> int:
        count = part.stop - part.start
        if count == size:
            return nbytes
        return sum(sum_of_lengths(s[part]) if s.size > 1 else count * sum_of_lengths(s) for _, s, _ in sources)

    def write(part: slice, out: Array, at: int, ends: Array) -> None:
        pieces = [(data, bounds[part] if spans.size > 1 else bounds) for data, spans, bounds in sources]
        ends.fill(0)
        for _, bounds in pieces:
            _add_lengths(bounds, ends)
        _lengths_to_starts(ends, at)
        for data, bounds in with_checkpoints(pieces, work.check_cancelled):
            _append(data, bounds, out, ends)

    return build(work, shape, ELEMENT_COST * size * len(columns) + nbytes, room, write)


def _broadcast(work: Workspace, x: StringTensor, shape: Shape) -> StringTensor:
    np.copyto(spans := work.empty(shape, SPAN), x.spans)
    return StringTensor(x.data, spans)


@jit_independent
def _add_lengths(bounds: Array, lengths: Array) -> None:
    """A single row of `bounds` stands for every element, here and in `_append`."""
    if len(bounds) == 1:
        for i in range(lengths.size):
            lengths[i] += bounds[0, 1]
    else:
        for i in range(lengths.size):
            lengths[i] += bounds[i, 1]


@jit
def _lengths_to_starts(lengths: Array, at: int) -> None:
    for i in range(lengths.size):
        lengths[i], at = at, at + lengths[i]


@jit_independent
def _append(data: Array, bounds: Array, out: Array, ends: Array) -> None:
    step = len(bounds) > 1
    for i in range(ends.size):
        start, stop = extent(bounds, i * step)
        ends[i] = put_bytes(out, ends[i], data, start, stop)


@CPU.implements(ops.StringJoin)
def string_join(work: Workspace, inputs: list[StringTensor], separator: str, shape: Shape) -> StringTensor:
    return joined(work, inputs, single(separator.encode()), shape)


@CPU.implements(Add, instant=lambda dtype, *_: dtype is not STRING)
def add(work: Workspace, x: Any, y: Any, shape: Shape) -> Any:
    return joined(work, [x, y], single(b""), shape) if x.dtype is STRING else apply(work, AddV2, x, y)
