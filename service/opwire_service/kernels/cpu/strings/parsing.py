"""StringToNumber. Plain decimals are read here; the C library reads other floats, and those too close to a tie."""

from typing import Any

import numpy as np

from opwire.errors import invalid, quote
from opwire.ops import strings as ops
from opwire.values.strings import StringTensor
from opwire.values.tensors import UINT8, Array, DType, element_path
from opwire_service.kernels.compiler import inline, jit
from opwire_service.kernels.cpu.storage import bits, unsigned
from opwire_service.kernels.cpu.strings.building import reading_cost
from opwire_service.kernels.cpu.strings.bytewise import (
    MINUS,
    PLUS,
    POINT,
    ZERO,
    byte_at,
    is_digit,
    put_byte,
    put_bytes,
    stripped,
)
from opwire_service.kernels.cpu.strings.decimals import MAX_DIGITS, MAX_EXPONENT, scaled
from opwire_service.kernels.numba_internals import c_parse_double, c_parse_float, unlikely
from opwire_service.kernels.registry import CPU
from opwire_service.kernels.workspace import Workspace

_E = ord("e")
_NEARLY_FULL = np.uint64(10**MAX_DIGITS)
"""Below this, another digit cannot overflow a uint64."""
_FULL = 10 ** (MAX_DIGITS - 1)
"""A significand from here on has no room for another digit."""


@CPU.implements(ops.StringToNumber)
def string_to_number(work: Workspace, string_tensor: StringTensor, out_type: DType) -> Array:
    data, bounds, out = string_tensor.data, string_tensor.bounds, work.empty((string_tensor.size,), out_type)

    def parse(part: slice) -> int:
        if out_type.kind == "f":
            scratch = work.empty((int(bounds[part, 1].max(initial=0)) + 1,), UINT8)
            return _parse_floats(data, bounds[part], scratch, out[part])
        is_signed = out_type.kind == "i"
        highest = np.uint64(2 ** (8 * out_type.itemsize - is_signed) - 1)
        return _parse_integers(data, bounds[part], is_signed, highest, bits(out)[part])

    parts = work.parts(out.size, reading_cost(string_tensor, 8))
    for part, count in zip(parts, work.each(parse, parts), strict=True):
        if (bad := part.start + count) < part.stop:
            text = string_tensor.item(bad)[:1000].decode(errors="replace")
            path = element_path("string_tensor", bad, string_tensor.shape)
            raise invalid(path, f"= {quote(text)} cannot be read as {out_type}")
    return out.reshape(string_tensor.shape)


@inline
def _after_sign(data: Array, at: int, stop: int) -> tuple[int, bool]:
    """Also whether it is a minus."""
    byte = byte_at(data, at) if at < stop else 0
    return at + ((byte == PLUS) | (byte == MINUS)), byte == MINUS


@jit
def _parse_integers(data: Array, bounds: Array, is_signed: bool, highest: Any, out: Array) -> int:
    """Returns how many it has read, which is all of them unless one is bad."""
    ten = unsigned(10)
    for i in range(out.size):
        start, stop = stripped(data, bounds, i)
        start, is_negative = _after_sign(data, start, stop)
        if start == stop or (is_negative and not is_signed):
            return i
        number, limit = unsigned(0), highest + unsigned(is_negative)
        for at in range(start, stop):
            digit = unsigned(byte_at(data, at) - ZERO)
            if digit >= ten or (unlikely(number >= _NEARLY_FULL) and number > (limit - digit) // ten):
                return i
            number = number * ten + digit
        if number > limit:
            return i
        out[i] = unsigned(0) - number if is_negative else number
    return out.size


@jit
def _parse_floats(data: Array, bounds: Array, scratch: Array, out: Array) -> int:
    """Returns how many it has read. `scratch` has room for any element and a NUL."""
    for i in range(out.size):
        start, stop = stripped(data, bounds, i)
        if _parse_decimal(data, start, stop, out, i):
            continue
        put_byte(scratch, put_bytes(scratch, 0, data, start, stop), 0)
        if out.itemsize == 4:
            out[i], length = c_parse_float(scratch.ctypes.data)
        else:
            out[i], length = c_parse_double(scratch.ctypes.data)
        if length == 0 or length != stop - start:
            return i
    return out.size


@inline
def _parse_decimal(data: Array, start: int, stop: int, out: Array, i: int) -> bool:
    """Sets `out[i]` and returns True if the text is a decimal number whose rounding is beyond doubt."""
    start, is_negative = _after_sign(data, start, stop)
    at, significand, dropped = _read_digits(data, start, stop, 0)
    digits, exponent = at - start, dropped
    if at < stop and byte_at(data, at) == POINT:
        start = at + 1
        at, significand, dropped = _read_digits(data, start, stop, significand)
        digits, exponent = digits + at - start, exponent - (at - start - dropped)
    if at < stop and byte_at(data, at) | 32 == _E:
        start, is_fraction = _after_sign(data, at + 1, stop)
        at, power, _ = _read_digits(data, start, stop, 0)
        digits, exponent = min(digits, at - start), exponent + (-power if is_fraction else power)
    if at < stop or digits == 0 or abs(exponent) > MAX_EXPONENT:
        return False
    high = float(significand)
    product, correction = scaled(high, float(significand - int(high)), exponent)
    # The doubt covers a second rounding to float32, or digits that were dropped, or else the product's own error.
    doubt = product * (2.0**-50 if out.itemsize == 4 else 1 / high if significand >= _FULL else 2.0**-96)
    sign = -1.0 if is_negative else 1.0
    out[i] = sign * (product + (correction - doubt))
    lower = out[i]
    out[i] = sign * (product + (correction + doubt))
    return bool(out[i] == lower)


@inline
def _read_digits(data: Array, at: int, stop: int, number: int) -> tuple[int, int, int]:
    """Appends digits to a number. Returns where they end, the number, and how many it had no room for."""
    dropped = 0
    while at < stop and is_digit(byte_at(data, at)):
        if number < _FULL:
            number = number * 10 + byte_at(data, at) - ZERO
        else:
            dropped += 1
        at += 1
    return at, number, dropped
