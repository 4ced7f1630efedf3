"""What compiled loops do with the bytes of a string. Nothing here checks a bound."""

from typing import Any

import numpy as np

from opwire.values.tensors import Array
from opwire_service.kernels.compiler import inline
from opwire_service.kernels.cpu.storage import signed, unsigned
from opwire_service.kernels.numba_internals import load_unaligned, store_unaligned, trailing_zeros

PLUS, MINUS, POINT, ZERO, SPACE = b"+-.0 "
_LOW_BITS, _HIGH_BITS = np.uint64(0x0101010101010101), np.uint64(0x8080808080808080)


@inline
def extent(bounds: Array, element: int) -> tuple[int, int]:
    """Where an element starts and stops."""
    start = signed(bounds[unsigned(element), 0])
    return start, start + signed(bounds[unsigned(element), 1])


@inline
def byte_at(data: Array, position: int) -> Any:
    return signed(data[unsigned(position)])


@inline
def put_byte(out: Array, at: int, byte: int) -> int:
    """Returns where the next byte goes, as do the other functions that write."""
    out[unsigned(at)] = byte
    return at + 1


@inline
def put_repeated(out: Array, at: int, byte: int, count: int) -> int:
    for _ in range(count):
        at = put_byte(out, at, byte)
    return at


@inline
def put_bytes(out: Array, at: int, data: Array, start: int, stop: int) -> int:
    """Most strings are short, so it moves words that may overlap, which takes fewer branches than a loop of bytes."""
    length = stop - start
    if length >= 8:
        done = 0
        while done < length - 8:
            store_unaligned(out, at + done, load_unaligned(data, start + done, np.uint64))
            done += 8
        store_unaligned(out, at + length - 8, load_unaligned(data, stop - 8, np.uint64))
    elif length >= 4:
        store_unaligned(out, at, load_unaligned(data, start, np.uint32))
        store_unaligned(out, at + length - 4, load_unaligned(data, stop - 4, np.uint32))
    elif length > 0:
        put_byte(out, at, byte_at(data, start))
        put_byte(out, at + (length >> 1), byte_at(data, start + (length >> 1)))
        put_byte(out, at + length - 1, byte_at(data, stop - 1))
    return at + length


@inline
def copy_bytes(source: Array, bounds: Array, element: int, out: Array, at: int) -> int:
    """`put_bytes` for a whole element."""
    start, stop = extent(bounds, element)
    return put_bytes(out, at, source, start, stop)


@inline
def find_byte(data: Array, at: int, stop: int, byte: int) -> int:
    """Its first position, or else `stop`. It reads eight bytes at a time, past `stop` if the buffer has them."""
    while at < stop and at + 8 <= data.size:
        word = load_unaligned(data, at, np.uint64) ^ unsigned(byte) * _LOW_BITS
        zeros = (word - _LOW_BITS) & ~word & _HIGH_BITS  # The first byte that is 0 has the lowest bit here.
        if zeros != 0:
            position: int = at + (signed(trailing_zeros(zeros)) >> 3)
            return min(position, stop)
        at += 8
    while at < stop and byte_at(data, at) != byte:
        at += 1
    return min(at, stop)


@inline
def is_space(byte: int) -> bool:
    return (byte == SPACE) | ((byte >= 9) & (byte <= 13))


@inline
def is_digit(byte: int) -> bool:
    return (byte >= ZERO) & (byte <= ZERO + 9)


@inline
def is_continuation(byte: int) -> bool:
    """Whether it is a byte of a UTF-8 sequence other than the first."""
    return byte & 0xC0 == 0x80


@inline
def after_spaces(data: Array, start: int, stop: int) -> int:
    while start < stop and is_space(byte_at(data, start)):
        start += 1
    return start


@inline
def stripped(data: Array, bounds: Array, element: int) -> tuple[int, int]:
    """An element's `extent` without the white space at either end."""
    start, stop = extent(bounds, element)
    start = after_spaces(data, start, stop)
    while start < stop and is_space(byte_at(data, stop - 1)):
        stop -= 1
    return start, stop
