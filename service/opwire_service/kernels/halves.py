"""Half floats, for which numba has no type, to and from float32 in arithmetic that any processor can vectorise."""

from typing import Any

import numpy as np


def widen_bfloat16(bits: Any) -> Any:
    return np.uint32(np.uint32(bits) << np.uint32(16)).view(np.float32)


def narrow_bfloat16(value: Any) -> Any:
    bits = np.float32(value).view(np.uint32)
    top = np.uint32(bits >> np.uint32(16))
    # Adding just under half a unit, and one more if the last kept bit is odd, rounds to nearest even.
    rounded = np.uint32(np.uint64(bits) + np.uint64(0x7FFF) + np.uint64(top & np.uint32(1))) >> np.uint32(16)
    return np.uint16(rounded if value == value else top | np.uint32(0x40))


def widen_float16(bits: Any) -> Any:
    magnitude = np.int32(np.int32(bits) & 0x7FFF)
    exponent_shift = np.int32((255 - 31) << 23 if magnitude >= 0x7C00 else (127 - 15) << 23)
    normal = np.int32((magnitude << 13) + exponent_shift).view(np.float32)
    value = np.float32(magnitude) * np.float32(2.0**-24) if magnitude < 0x400 else normal
    return -value if bits & 0x8000 else value


def narrow_float16(value: Any) -> Any:
    bits = np.float32(value).view(np.int32)
    magnitude = np.int32(bits & 0x7FFFFFFF)
    finite = np.int32(min(magnitude, np.int32((127 + 16) << 23)))  # From 2**16 on, it rounds to infinity.
    normal = np.int32(finite - ((127 - 15) << 23) + 0xFFF + ((finite >> 13) & 1)) >> 13
    # A subnormal's unit, 2**-24, is that of float32 at 0.5, so the addition does the rounding.
    subnormal = np.int32(np.float32(finite.view(np.float32) + np.float32(0.5)).view(np.int32) - (126 << 23))
    result = subnormal if magnitude < (127 - 14) << 23 else normal
    return np.uint16((0x7E00 if magnitude > 0x7F800000 else result) | ((bits >> 16) & 0x8000))
