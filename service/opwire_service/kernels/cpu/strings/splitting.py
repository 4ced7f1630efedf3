"""StringSplitV2. The pieces are spans of the input's buffer, so no byte is copied."""

from typing import Any

from opwire.ops import strings as ops
from opwire.values.strings import SPAN, StringTensor
from opwire.values.tensors import INT64, Array
from opwire_service.kernels.compiler import inline, jit, jit_independent
from opwire_service.kernels.cpu.storage import unsigned
from opwire_service.kernels.cpu.strings.building import reading_cost
from opwire_service.kernels.cpu.strings.bytewise import after_spaces, byte_at, extent, find_byte, is_space
from opwire_service.kernels.cpu.strings.rows import accumulate_counts, indices_and_shape
from opwire_service.kernels.registry import CPU
from opwire_service.kernels.workspace import Workspace


@CPU.implements(ops.StringSplitV2)
def string_split(work: Workspace, input: StringTensor, sep: StringTensor, maxsplit: int) -> tuple[Any, ...]:
    start, length = sep.bounds[0].tolist()
    separator, borders = sep.data[start : start + length], work.empty((length,), INT64)
    _find_borders(separator, borders)
    bounds, splits = input.bounds, work.empty((input.size + 1,), INT64)
    parts = work.parts(input.size, reading_cost(input, 8))

    def split(rows: Array, spans: Array) -> None:
        work.each(lambda part: _split(input.data, bounds[part], separator, borders, maxsplit, rows[part], spans), parts)

    split(splits[1:], work.empty((0,), SPAN))
    indices, shape = indices_and_shape(work, splits, accumulate_counts(splits))
    spans = work.empty((len(indices),), SPAN)
    if spans.size:
        split(splits[:-1], spans)
    return indices, StringTensor(input.data, spans), shape


@jit
def _find_borders(separator: Array, borders: Array) -> None:
    """The table of Knuth, Morris and Pratt, with which a search never goes back in the text."""
    matched = 0
    for i in range(separator.size):
        matched = _advance(separator, borders, matched, separator[i]) if i else 0
        borders[i] = matched


@inline
def _advance(separator: Array, borders: Array, matched: int, byte: int) -> int:
    """How much of the separator is matched after one more byte."""
    while matched and separator[unsigned(matched)] != byte:
        matched = borders[unsigned(matched - 1)]
    return matched + 1 if separator[unsigned(matched)] == byte else 0


@jit_independent
def _split(
    data: Array, bounds: Array, separator: Array, borders: Array, maxsplit: int, rows: Array, spans: Array
) -> None:
    """Without `spans`, it counts each string's pieces into `rows`. With them, `rows` says where those go."""
    for i in range(rows.size):
        start, stop = extent(bounds, i)
        first = rows[i] if spans.size else 0
        if separator.size or maxsplit == 0:
            last = _split_at_separator(data, start, stop, separator, borders, maxsplit, spans, first)
        else:
            last = _split_at_spaces(data, start, stop, maxsplit, spans, first)
        if not spans.size:
            rows[i] = last


@inline
def _add_piece(spans: Array, piece: int, start: int, stop: int) -> int:
    if spans.size:
        spans[unsigned(piece)] = start | (stop - start) << 32
    return piece + 1


@inline
def _split_at_separator(
    data: Array, start: int, stop: int, separator: Array, borders: Array, cuts: int, spans: Array, piece: int
) -> int:
    at, matched = start, 0
    while at < stop and cuts != 0:
        at = at if matched else find_byte(data, at, stop, separator[0])
        if at == stop:
            break
        matched, at = _advance(separator, borders, matched, data[unsigned(at)]), at + 1
        if matched == separator.size:
            piece = _add_piece(spans, piece, start, at - matched)
            start, matched, cuts = at, 0, cuts - (cuts > 0)
    return _add_piece(spans, piece, start, stop)


@inline
def _split_at_spaces(data: Array, start: int, stop: int, cuts: int, spans: Array, piece: int) -> int:
    start = after_spaces(data, start, stop)
    while start < stop and cuts != 0:
        at = start + 1
        while at < stop and not is_space(byte_at(data, at)):
            at += 1
        piece = _add_piece(spans, piece, start, at)
        start, cuts = after_spaces(data, at, stop), cuts - (cuts > 0)
    return _add_piece(spans, piece, start, stop) if cuts == 0 else piece
