"""AsString. Floats of up to 18 digits are written here; the C library writes longer ones, and ties."""

import math
from typing import Any

import numpy as np

from opwire.ops import strings as ops
from opwire.values.strings import SPAN, StringTensor, check_total_bytes
from opwire.values.tensors import BOOL, FLOAT64, INT64, STRING, UINT8, UINT64, Array, part_dtype
from opwire_service.kernels.compiler import inline, jit
from opwire_service.kernels.cpu.casting import cast
from opwire_service.kernels.cpu.storage import signed, unsigned
from opwire_service.kernels.cpu.strings.building import build, reading_cost, single
from opwire_service.kernels.cpu.strings.bytewise import (
    MINUS,
    PLUS,
    POINT,
    SPACE,
    ZERO,
    byte_at,
    extent,
    is_digit,
    put_byte,
    put_bytes,
    put_repeated,
)
from opwire_service.kernels.cpu.strings.decimals import MAX_DIGITS, MAX_EXPONENT, WHOLE_POWERS, scaled
from opwire_service.kernels.cpu.strings.joining import joined
from opwire_service.kernels.numba_internals import c_format_double
from opwire_service.kernels.registry import CPU
from opwire_service.kernels.workspace import Workspace

_FIXED, _SCIENTIFIC, _SHORTEST = b"feg"
_FALSE_AND_TRUE = StringTensor.from_items([b"false", b"true"])
_UNSIGNED_POWERS = 10 ** np.arange(20, dtype=UINT64)
_TIE_MARGIN = 1e-9
"""Far more than the error of a scaled number of MAX_DIGITS digits."""


@CPU.implements(ops.AsString)
def as_string(
    work: Workspace, input: Any, precision: int, scientific: bool, shortest: bool, width: int, fill: str
) -> StringTensor:
    if input.dtype is STRING:
        return _padded(work, input, width, "" if fill == "0" else fill)
    if input.dtype == BOOL:
        spans = work.empty((input.size,), SPAN)
        false, true = _FALSE_AND_TRUE.spans
        spans.fill(false)
        np.copyto(spans, true, where=input.reshape(-1))
        return StringTensor(_FALSE_AND_TRUE.data, spans.reshape(input.shape))
    plus = ord(fill) if fill in ("+", " ") and input.dtype.kind != "u" else 0
    if input.dtype.kind in "iu":
        return _padded(work, format_integers(work, input, plus), width, fill)
    if input.dtype.kind == "c":
        numbers = input.reshape(-1).view(part_dtype(input.dtype)).reshape(-1, 2)
        text = as_string(work, numbers, precision, scientific, shortest, width, fill)
        real, imaginary = (StringTensor(text.data, _column(work, text.spans, n)) for n in range(2))
        pieces = [single(b"("), real, single(b","), imaginary, single(b")")]
        return joined(work, pieces, single(b""), (input.size,)).reshape(input.shape)
    style = _SCIENTIFIC if scientific else _SHORTEST if shortest else _FIXED
    text = _format_floats(work, input, style, 6 if precision < 0 else precision, plus, fill == "#")
    return _padded(work, text, width, fill)


def _column(work: Workspace, matrix: Array, n: int) -> Array:
    np.copyto(column := work.empty(matrix.shape[:1], matrix.dtype), matrix[:, n])
    return column


def format_integers(work: Workspace, x: Array, plus: int = 0) -> StringTensor:
    """`plus` is the byte to put before a number that is not negative, or 0."""
    is_signed = x.dtype != UINT64
    numbers = (cast(work, x, INT64) if is_signed else x).reshape(-1).view(INT64)
    return build(
        work,
        x.shape,
        100 * x.size,
        lambda part: _integer_lengths(numbers[part], is_signed, plus),
        lambda part, *target: _write_integers(numbers[part], is_signed, plus, *target),
    )


@inline
def _sign_and_magnitude(number: int, is_signed: bool, plus: int) -> tuple[int, Any]:
    is_negative = is_signed & (number < 0)
    return MINUS if is_negative else plus, unsigned(0) - unsigned(number) if is_negative else unsigned(number)


@inline
def _count_digits(number: Any) -> int:
    count = 1
    while count < _UNSIGNED_POWERS.size and number >= _UNSIGNED_POWERS[count]:
        count += 1
    return count


@inline
def _put_digits(out: Array, at: int, number: Any, count: int) -> Any:
    """Writes the number's last `count` digits. Returns what is left of it."""
    for place in range(at + count - 1, at - 1, -1):
        rest = number // unsigned(10)
        put_byte(out, place, ZERO + signed(number - rest * unsigned(10)))
        number = rest
    return number


@inline
def _put_integer(out: Array, at: int, number: Any, least_digits: int) -> int:
    count = max(_count_digits(number), least_digits)
    _put_digits(out, at, number, count)
    return at + count


@jit
def _integer_lengths(numbers: Array, is_signed: bool, plus: int) -> int:
    total = 0
    for i in range(numbers.size):
        sign, magnitude = _sign_and_magnitude(numbers[i], is_signed, plus)
        total += (sign != 0) + _count_digits(magnitude)
    return total


@jit
def _write_integers(numbers: Array, is_signed: bool, plus: int, out: Array, at: int, ends: Array) -> None:
    for i in range(numbers.size):
        sign, magnitude = _sign_and_magnitude(numbers[i], is_signed, plus)
        put_byte(out, at, sign)  # If there is none, the first digit takes its place.
        ends[i] = at = _put_integer(out, at + (sign != 0), magnitude, 1)


def _format_floats(work: Workspace, x: Array, style: int, precision: int, plus: int, keeps_point: bool) -> StringTensor:
    numbers = cast(work, x, FLOAT64).reshape(-1)
    template = np.frombuffer(b"%%%s.%d%c\0" % (b"#" * keeps_point, precision, style), UINT8)
    options = style, precision, plus, keeps_point, template
    return build(
        work,
        x.shape,
        (200 + 16 * precision) * x.size,
        lambda part: _float_room(numbers[part], style, precision),
        lambda part, *target: _write_floats(numbers[part], *options, *target),
    )


@jit
def _float_room(numbers: Array, style: int, precision: int) -> int:
    """Beside the digits come a sign, a point, perhaps an exponent, and the NUL that the C library adds."""
    total = (precision + 10) * numbers.size
    for i in range(numbers.size if style == _FIXED else 0):
        if 1e6 <= abs(numbers[i]) < math.inf:
            total += int(math.log10(abs(numbers[i])))
    return total


@jit
def _write_floats(
    numbers: Array,
    style: int,
    precision: int,
    plus: int,
    keeps_point: bool,
    template: Array,
    out: Array,
    at: int,
    ends: Array,
) -> None:
    for i in range(numbers.size):
        sign, magnitude = MINUS if math.copysign(1.0, numbers[i]) < 0 else plus, abs(numbers[i])
        put_byte(out, at, sign)
        at += sign != 0
        stop = -1 if keeps_point else _put_float(out, at, magnitude, style, precision)
        if stop < 0:
            stop = at + c_format_double(signed(out.ctypes.data) + at, out.size - at, template.ctypes.data, magnitude)
        ends[i] = at = stop


@inline
def _put_float(out: Array, at: int, magnitude: float, style: int, precision: int) -> int:
    """Returns -1 if it leaves the number to the C library."""
    if not magnitude < math.inf:
        return -1
    decimals, exponent = max(precision - 1, 0) if style == _SHORTEST else precision, 0
    if style != _FIXED and magnitude:
        exponent = math.floor(math.log10(magnitude))
    if decimals >= MAX_DIGITS or abs(decimals - exponent) > MAX_EXPONENT:
        return -1
    whole, fraction = _whole_and_fraction(magnitude, decimals - exponent)
    digits = whole + (fraction > 0.5)
    if whole < 0 or abs(fraction - 0.5) < _TIE_MARGIN:
        return -1
    if style != _FIXED and magnitude and (whole < WHOLE_POWERS[decimals] or digits >= WHOLE_POWERS[decimals + 1]):
        return -1  # It is next to a power of ten, and the exponent is off by one.
    has_exponent = style == _SCIENTIFIC or not -4 <= exponent <= decimals
    decimals -= 0 if has_exponent else exponent
    while style == _SHORTEST and decimals and digits % 10 == 0:
        digits, decimals = digits // 10, decimals - 1
    point = at + max(_count_digits(unsigned(digits)) - decimals, 1)
    _put_digits(out, at, _put_digits(out, point + 1, unsigned(digits), decimals), point - at)
    at = put_byte(out, point, POINT) + decimals if decimals else point
    if has_exponent:
        at = put_byte(out, put_byte(out, at, _SCIENTIFIC), MINUS if exponent < 0 else PLUS)
        at = _put_integer(out, at, unsigned(abs(exponent)), 2)
    return at


@inline
def _whole_and_fraction(magnitude: float, exponent: int) -> tuple[int, float]:
    """Of `magnitude * 10**exponent`; the first is -1 if it is too long. Just below an integer counts as that."""
    product, correction = scaled(magnitude, 0.0, exponent)
    if not product < WHOLE_POWERS[MAX_DIGITS]:
        return -1, 0.0
    whole = int(product)
    fraction = product - whole + correction
    carry = math.floor(fraction + _TIE_MARGIN)
    return whole + carry, fraction - carry


def _padded(work: Workspace, x: StringTensor, width: int, fill: str) -> StringTensor:
    if width <= 0:
        return x
    check_total_bytes(width * x.size)
    bounds, options = x.bounds, (width, fill == "-", fill == "0")
    return build(
        work,
        x.shape,
        reading_cost(x) + width * x.size,
        lambda part: _padded_length(bounds[part], width),
        lambda part, *target: _pad(x.data, bounds[part], *options, *target),
    )


@jit
def _padded_length(bounds: Array, width: int) -> int:
    total = 0
    for i in range(len(bounds)):
        total += max(signed(bounds[i, 1]), width)
    return total


@jit
def _pad(
    data: Array, bounds: Array, width: int, on_right: bool, with_zeros: bool, out: Array, at: int, ends: Array
) -> None:
    for i in range(ends.size):
        start, stop = extent(bounds, i)
        missing, filler = width - (stop - start), SPACE
        if with_zeros and is_digit(byte_at(data, stop - 1)):  # Not "inf" or "nan". Zeros come after the sign.
            filler = ZERO
            if byte_at(data, start) == MINUS:
                at, start = put_byte(out, at, MINUS), start + 1
        at = put_bytes(out, put_repeated(out, at, filler, 0 if on_right else missing), data, start, stop)
        ends[i] = at = put_repeated(out, at, filler, missing if on_right else 0)
