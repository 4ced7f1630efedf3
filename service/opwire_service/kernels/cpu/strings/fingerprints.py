"""The hash functions that TensorFlow's models are trained with: FarmHash's Fingerprint64, and SipHash-2-4.

Every word is a uint64, constants included: numba would add a uint64 and a plain integer as floats.
"""

from typing import Any, TypeAlias

import numpy as np

from opwire.values.tensors import Array
from opwire_service.kernels.compiler import inline
from opwire_service.kernels.cpu.storage import unsigned
from opwire_service.kernels.numba_internals import load_unaligned

Word: TypeAlias = Any

_K0, _K1, _K2 = map(np.uint64, (0xC3A5C85C97CB3127, 0xB492B66FBE98F273, 0x9AE16A3B2F90404F))
_CONCATENATION_FACTOR = np.uint64(0xC6A4A7935BD1E995)
_SIP_0, _SIP_1, _SIP_2, _SIP_3 = np.frombuffer(b"somepseudorandomlygeneratedbytes", ">u8")


@inline
def _word(data: Array, position: int) -> Word:
    return load_unaligned(data, position, np.uint64)


@inline
def _rotate_right(x: Word, bits: int) -> Word:
    return x >> bits | x << 64 - bits


@inline
def _shift_mix(x: Word) -> Word:
    return x ^ x >> 47


@inline
def _mix_pair(u: Word, v: Word, factor: Word) -> Word:
    return _shift_mix((v ^ _shift_mix((u ^ v) * factor)) * factor) * factor


@inline
def fingerprint(data: Array, start: int, stop: int) -> Word:
    length = stop - start
    if length <= 16:
        return _fingerprint_short(data, start, stop)
    return _fingerprint_medium(data, start, stop) if length <= 64 else _fingerprint_long(data, start, stop)


@inline
def _fingerprint_short(data: Array, start: int, stop: int) -> Word:
    length = stop - start
    factor = _K2 + unsigned(2 * length)
    if length >= 8:
        a, b = _word(data, start) + _K2, _word(data, stop - 8)
        return _mix_pair(_rotate_right(b, 37) * factor + a, (_rotate_right(a, 25) + b) * factor, factor)
    if length >= 4:
        a, b = unsigned(load_unaligned(data, start, np.uint32)), unsigned(load_unaligned(data, stop - 4, np.uint32))
        return _mix_pair(unsigned(length) + (a << 3), b, factor)
    if length > 0:
        a = unsigned(data[unsigned(start)]) + (unsigned(data[unsigned(start + (length >> 1))]) << 8)
        b = unsigned(length) + (unsigned(data[unsigned(stop - 1)]) << 2)
        return _shift_mix(a * _K2 ^ b * _K0) * _K2
    return _K2


@inline
def _fingerprint_medium(data: Array, start: int, stop: int) -> Word:
    """From 17 to 64 bytes: the outer 32 are mixed first, and then the inner ones, if there are any."""
    has_inner, factor = stop - start > 32, _K2 + unsigned(2 * (stop - start))
    a, b = _word(data, start) * (_K2 if has_inner else _K1), _word(data, start + 8)
    c, d = _word(data, stop - 8) * factor, _word(data, stop - 16) * _K2
    y = _rotate_right(a + b, 43) + _rotate_right(c, 30) + d
    z = _mix_pair(y, a + _rotate_right(b + _K2, 18) + c, factor)
    if not has_inner:
        return z
    e, f = _word(data, start + 16) * factor, _word(data, start + 24)
    g, h = (y + _word(data, stop - 32)) * factor, (z + _word(data, stop - 24)) * factor
    return _mix_pair(_rotate_right(e + f, 43) + _rotate_right(g, 30) + h, e + _rotate_right(f + a, 18) + g, factor)


@inline
def _fingerprint_long(data: Array, start: int, stop: int) -> Word:
    """Blocks of 64 bytes. The last one ends with the string, and so may overlap the one before."""
    seed, weight, factor = unsigned(81), unsigned(1), _K1
    x, y = seed * _K2 + _word(data, start), seed * _K1 + unsigned(113)
    z = _shift_mix(y * _K2 + unsigned(113)) * _K2
    v0 = v1 = w0 = w1 = unsigned(0)
    for at in range(start, stop, 64):
        if stop - at <= 64:
            at, weight, factor = stop - 64, unsigned(9), _K1 + ((z & unsigned(0xFF)) << 1)
            w0 += unsigned((stop - start - 1) & 63)
            v0 += w0
            w0 += v0
        x = _rotate_right(x + y + v0 + _word(data, at + 8), 37) * factor ^ w1 * weight
        y = _rotate_right(y + v1 + _word(data, at + 48), 42) * factor + v0 * weight + _word(data, at + 40)
        z = _rotate_right(z + w0, 33) * factor
        v0, v1 = _mix_half_block(data, at, v1 * factor, x + w0)
        w0, w1 = _mix_half_block(data, at + 32, z + w1, y + _word(data, at + 16))
        x, z = z, x
    return _mix_pair(_mix_pair(v0, w0, factor) + _shift_mix(y) * _K0 + z, _mix_pair(v1, w1, factor) + x, factor)


@inline
def _mix_half_block(data: Array, at: int, a: Word, b: Word) -> tuple[Word, Word]:
    first, last = a + _word(data, at), _word(data, at + 24)
    middle = first + _word(data, at + 8) + _word(data, at + 16)
    return middle + last, _rotate_right(b + first + last, 21) + _rotate_right(middle, 44) + first


@inline
def concatenate(first: Word, second: Word) -> Word:
    """TensorFlow's FingerprintCat64."""
    factor = _CONCATENATION_FACTOR
    return _shift_mix(_shift_mix((first ^ factor ^ _shift_mix(second * factor) * factor) * factor) * factor)


@inline
def sip_hash(data: Array, start: int, stop: int, key: Array) -> Word:
    state = key[0] ^ _SIP_0, key[1] ^ _SIP_1, key[0] ^ _SIP_2, key[1] ^ _SIP_3
    tail = stop - ((stop - start) & 7)
    for at in range(start, tail, 8):
        state = _sip_absorb(state, _word(data, at))
    last = unsigned(stop - start) << 56
    for at in range(tail, stop):
        last |= unsigned(data[unsigned(at)]) << 8 * (at - tail)
    a, b, c, d = _sip_absorb(state, last)
    state = a, b, c ^ unsigned(0xFF), d
    for _ in range(4):
        state = _sip_round(state)
    return state[0] ^ state[1] ^ state[2] ^ state[3]


@inline
def _sip_absorb(state: Any, word: Word) -> Any:
    a, b, c, d = state
    a, b, c, d = _sip_round(_sip_round((a, b, c, d ^ word)))
    return a ^ word, b, c, d


@inline
def _sip_round(state: Any) -> Any:
    """The specification rotates left, by 64 minus these numbers."""
    a, b, c, d = state
    a, c = a + b, c + d
    b, d = _rotate_right(b, 51) ^ a, _rotate_right(d, 48) ^ c
    a, c = _rotate_right(a, 32) + d, c + b
    return a, _rotate_right(b, 47) ^ c, _rotate_right(c, 32), _rotate_right(d, 43) ^ a
