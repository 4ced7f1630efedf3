"""Kernels that join strings, element by element."""

import math
from collections.abc import Sequence

from opwire.ops import strings as ops
from opwire.ops.elementwise import Add
from opwire.values.strings import StringTensor, check_total_bytes
from opwire.values.tensors import Array, Shape
from opwire_service.kernels.compiler import jit, jit_independent
from opwire_service.kernels.cpu.strings.buffers import broadcast
from opwire_service.kernels.cpu.strings.building import ELEMENT_COST, build, single, sum_of_lengths, total_length
from opwire_service.kernels.cpu.strings.bytewise import copy_bytes
from opwire_service.kernels.registry import CPU, ON_STRINGS
from opwire_service.kernels.workspace import Workspace


def joined(work: Workspace, columns: Sequence[StringTensor], separator: StringTensor, shape: Shape) -> StringTensor:
    """Each column broadcasts to the shape."""
    size = math.prod(shape)
    if total_length(separator):
        columns = [piece for column in columns for piece in (separator, column)][1:]
    nbytes = sum(total_length(column) * (size // max(column.size, 1)) for column in columns)
    check_total_bytes(nbytes)
    work.require_room(nbytes)
    columns = [column if column.size == 1 else broadcast(work, column, shape) for column in columns]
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
        for data, bounds in pieces:
            _append(data, bounds, out, ends)

    return build(work, shape, ELEMENT_COST * size * len(columns) + nbytes, room, write)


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
        ends[i] = copy_bytes(data, bounds, i * step, out, ends[i])


@CPU.implements(ops.StringJoin)
def string_join(work: Workspace, inputs: list[StringTensor], separator: str, shape: Shape) -> StringTensor:
    return joined(work, inputs, single(separator.encode()), shape)


@ON_STRINGS.implements(Add)
def add(work: Workspace, x: StringTensor, y: StringTensor, shape: Shape) -> StringTensor:
    return joined(work, [x, y], single(b""), shape)
