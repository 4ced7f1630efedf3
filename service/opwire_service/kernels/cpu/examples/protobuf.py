"""Reads the wire format of an Example, in compiled code. The bytes are a caller's, and nothing else checks a bound.

    Example {Features features = 1}          Feature {oneof: BytesList = 1, FloatList = 2, Int64List = 3}
    Features {map<string, Feature> = 1}      each list {repeated value = 1}

Every function reads only `data[at:end]`. One that finds no valid field there returns a position past `end`.
"""

from typing import Any

import numpy as np

from opwire.values.tensors import Array
from opwire_service.kernels.compiler import inline, jit
from opwire_service.kernels.cpu.key_index import load32, span
from opwire_service.kernels.cpu.storage import signed, unsigned

# A tag is a field's number times 8, plus its wire type.
_VARINT, _FIXED64, _DELIMITED, _FIXED32 = 0, 1, 2, 5
_FIRST_FIELD, _SECOND_FIELD = 8 + _DELIMITED, 16 + _DELIMITED
BYTES_LIST, FLOAT_LIST, INT64_LIST = 8 + _DELIMITED, 16 + _DELIMITED, 24 + _DELIMITED
_MAX_VARINT_BYTES = 10


@inline
def _varint(data: Array, at: int, end: int) -> tuple[Any, int]:
    """Its value, and the position after it."""
    value, shift = unsigned(0), 0
    while at < end and shift < 7 * _MAX_VARINT_BYTES:
        byte, at = data[unsigned(at)], at + 1
        value |= unsigned(byte & 0x7F) << unsigned(shift)
        if byte < 0x80:
            return value, at
        shift += 7
    return value, end + 1


@inline
def _count_varints(data: Array, at: int, end: int) -> int:
    """-1 if the last is cut short or any is too long. The loops have no branch, so that they vectorise."""
    count, too_long = 0, np.uint8(0)
    for k in range(at, end):
        count += data[unsigned(k)] < 0x80
    for k in range(at, end - _MAX_VARINT_BYTES):
        common_bits = np.uint8(0x80)
        for offset in range(_MAX_VARINT_BYTES):
            common_bits = np.uint8(common_bits & data[unsigned(k + offset)])
        too_long = np.uint8(too_long | common_bits)
    return -1 if too_long or (at < end and data[unsigned(end - 1)] >= 0x80) else count


@inline
def _delimited(data: Array, at: int, end: int) -> tuple[int, int]:
    """The start and the end of what follows a length."""
    length, start = _varint(data, at, end)
    return start, end + 1 if start > end or length > unsigned(end - start) else start + signed(length)


@jit
def next_features(data: Array, at: int, end: int) -> tuple[int, int]:
    """The start and the end of an Example's next `features`, past any other fields. Empty if it has no more."""
    while at < end:
        tag, at = _varint(data, at, end)
        number, wire_type = signed(tag >> unsigned(3)), signed(tag) & 7
        if not 0 < number < 1 << 29:
            return at, end + 1
        if wire_type == _DELIMITED:
            start, at = _delimited(data, at, end)
            if number == 1:
                return start, at
        elif wire_type == _VARINT:
            at = _varint(data, at, end)[1]
        else:
            at = at + 8 if wire_type == _FIXED64 else at + 4 if wire_type == _FIXED32 else end + 1
    return at, at


@inline
def map_entry(data: Array, at: int, end: int) -> tuple[Any, int, int, int]:
    """The span of the key, the start and the end of the Feature, and the position after the entry. `at < end`."""
    key, start, stop, fields_seen = unsigned(0), 0, 0, 0
    is_entry = data[unsigned(at)] == _FIRST_FIELD
    at, after = _delimited(data, at + 1, end)
    if not is_entry or after > end:
        return key, start, stop, end + 1
    for _ in range(2):  # The key and the Feature, in either order.
        tag = data[unsigned(at)] if at < after else 0
        first, at = _delimited(data, at + 1, after)
        if tag == _FIRST_FIELD:
            key, fields_seen = span(first, at), fields_seen | 1
        elif tag == _SECOND_FIELD:
            start, stop, fields_seen = first, at, fields_seen | 2
    return key, start, stop, after if fields_seen == 3 and at == after else end + 1


@inline
def is_list(tag: int) -> bool:
    return (tag == BYTES_LIST) | (tag == FLOAT_LIST) | (tag == INT64_LIST)


@inline
def read_list(data: Array, at: int, end: int, wide: Array, narrow: Array, place: int) -> int:
    """Counts the values of a Feature that is not empty; -1 if it is malformed.

    Unless `place` is negative, it also writes them from there on: floats to `narrow`, integers and spans to `wide`.
    """
    kind, count = data[unsigned(at)], 0
    at, stop = _delimited(data, at + 1, end)
    if stop != end:
        return -1
    while at < end:
        tag = data[unsigned(at)]
        if tag == _FIRST_FIELD:  # A string, or a packed run of numbers.
            at, stop = _delimited(data, at + 1, end)
        elif kind == FLOAT_LIST and tag == 8 + _FIXED32:
            at, stop = at + 1, at + 5
        elif kind == INT64_LIST and tag == 8 + _VARINT:
            at, stop = at + 1, _varint(data, at + 1, end)[1]
        else:
            return -1
        if stop > end:
            return -1
        if kind == BYTES_LIST:
            if place >= 0:
                wide[unsigned(place + count)] = span(at, stop)
            at, count = stop, count + 1
        elif kind == FLOAT_LIST:
            floats = (stop - at) >> 2
            for k in range(floats if place >= 0 else 0):
                narrow[unsigned(place + count + k)] = load32(data, at + 4 * k)
            at, count = at + 4 * floats, count + floats
        elif place < 0:
            integers = _count_varints(data, at, stop)
            at, count = stop + (integers < 0), count + integers
        else:
            while at < stop:
                wide[unsigned(place + count)], at = _varint(data, at, stop)
                count += 1
        if at != stop:
            return -1
    return count
