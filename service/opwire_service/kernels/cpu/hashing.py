"""Hashes of numbers, for a table that picks a slot by a hash's top bits."""

import secrets

import numpy as np

from opwire.values.tensors import FLOATS, Array
from opwire_service.kernels.compiler import jit_independent
from opwire_service.kernels.cpu.storage import bits

_FACTORS = np.array([secrets.randbits(64) | 1 for _ in range(3)], np.uint64)
"""Random, so that no caller can choose values that collide; and odd, so that multiplying loses no bits."""


def is_exact(x: Array) -> bool:
    """Whether only the same bits, or zeros of either sign, have the same hash."""
    return x.itemsize <= 4


def hash_into(x: Array, out: Array) -> None:
    """Writes a uint32 for each element."""
    sign = 1 << 8 * x.itemsize - 1 if x.dtype in FLOATS else 0
    _hash(bits(x), bits(x).dtype.type(sign), _FACTORS, out)


@jit_independent
def _hash(words: Array, negative_zero: int, factors: Array, out: Array) -> None:
    first, second = np.uint32(factors[1]), np.uint32(factors[2])
    for i in range(words.size):
        word = np.uint64(0) if words[i] == negative_zero else np.uint64(words[i])
        if words.itemsize == 8:
            word = word * factors[0] >> np.uint64(32)
        mixed = np.uint32(np.uint32(word) * first)
        out[i] = np.uint32(mixed ^ mixed >> np.uint32(16)) * second
