"""A hash table that finds the position of a key among strings or integers.

It is open addressing. A slot is 0, or has the low half of a key's hash above the key's position plus 1. Compiled code
takes keys as `data` and `words`: a string tensor's bytes and spans, or None and the integers.
"""

import secrets
from typing import Any

import numpy as np

from opwire.errors import TooLargeError
from opwire.values.strings import StringTensor
from opwire.values.tensors import INT64, UINT64, Array
from opwire_service.kernels.compiler import inline, jit
from opwire_service.kernels.cpu.chunks import in_chunks
from opwire_service.kernels.cpu.moving import filled
from opwire_service.kernels.cpu.storage import read_only, signed, unsigned, words
from opwire_service.kernels.numba_internals import load_unaligned, prefetch
from opwire_service.kernels.workspace import Workspace

SEED = secrets.randbits(63)
"""Random, so that no caller can choose keys that collide."""

_MAX_KEYS = 1 << 30
_KEY_COST = 128
_CACHED_SLOTS = 1 << 16
"""A table of up to this size is kept emptier, since a collision costs more than a read from the cache."""
_BLOCK = 32
"""The slots of this many keys are fetched from memory together."""


def index_keys(work: Workspace, keys: Array | StringTensor) -> tuple[Array, Array]:
    """The slots, and for each key the position where it occurs last."""
    if keys.size > _MAX_KEYS:
        raise TooLargeError(f"a table may have {_MAX_KEYS:,} keys, not {keys.size:,}")
    least = max(2 * keys.size, min(8 * keys.size, _CACHED_SLOTS), 16)
    slots = filled(work, (1 << (least - 1).bit_length(),), UINT64, 0)
    positions, parts = work.empty((keys.size,), INT64), key_parts(keys)
    for start, stop in in_chunks(work, 0, keys.size, _cost(keys)):
        _insert(slots, SEED, *parts, keys.size - stop, keys.size - start, positions)
    return slots, positions


def find_keys(work: Workspace, slots: Array, known: Array | StringTensor, keys: Array | StringTensor) -> Array:
    """The position of each key among the `known` ones, or -1; flat."""
    out, arguments = work.empty((keys.size,), INT64), (read_only(slots), SEED, *key_parts(known), *key_parts(keys))
    work.split(lambda part: _find_all(*arguments, part.start, part.stop, out), keys.size, _cost(keys))
    return out


def key_parts(keys: Array | StringTensor) -> tuple[Any, Array]:
    if isinstance(keys, StringTensor):
        return read_only(keys.data), read_only(keys.spans.reshape(-1))
    return None, read_only(words(keys))


def _cost(keys: Array | StringTensor) -> int:
    return _KEY_COST * keys.size + (total_length(keys) if isinstance(keys, StringTensor) else 0)


def total_length(strings: StringTensor) -> int:
    return int(strings.lengths.sum(dtype=INT64)) if strings.ends is None else strings.data.size


@inline
def span(start: int, stop: int) -> Any:
    return unsigned(start) | unsigned(stop - start) << unsigned(32)


@inline
def unpack_span(word: Any) -> tuple[int, int]:
    """Its start and its length."""
    return signed(word & unsigned(0xFFFFFFFF)), signed(word >> unsigned(32))


@inline
def load32(data: Array, at: int) -> Any:
    _ = data[unsigned(at + 3)]  # Costs nothing, and lets NUMBA_BOUNDSCHECK see the load.
    return unsigned(load_unaligned(data, at, np.uint32))


@inline
def _load64(data: Array, at: int) -> Any:
    _ = data[unsigned(at + 7)]
    return load_unaligned(data, at, np.uint64)


@inline
def _last_piece(data: Array, word: Any) -> Any:
    """A string's last 8 bytes, or all that it has, as one word."""
    start, length = unpack_span(word)
    if length >= 8:
        return _load64(data, start + length - 8)
    if length >= 4:
        return load32(data, start) | load32(data, start + length - 4) << unsigned(32)
    if not length:
        return unsigned(0)
    ends = unsigned(data[unsigned(start)]) | unsigned(data[unsigned(start + length - 1)]) << unsigned(8)
    return ends | unsigned(data[unsigned(start + (length >> 1))]) << unsigned(16)


@inline
def _mix(word: Any) -> Any:
    word *= unsigned(0x9E3779B97F4A7C15)
    word = (word ^ word >> unsigned(32)) * unsigned(0xD6E8FEB86659FD93)
    return word ^ word >> unsigned(32)


@inline
def hash_key(seed: int, data: Any, word: Any) -> Any:
    if data is None:
        return _mix(word ^ unsigned(seed))
    start, length = unpack_span(word)
    state = unsigned(seed) * unsigned(2 * length + 1)
    while length > 8:
        state = _mix(state ^ _load64(data, start))
        start, length = start + 8, length - 8
    return _mix(state ^ _last_piece(data, word))


@inline
def _are_equal(data: Any, word: Any, other_data: Any, other_word: Any) -> Any:
    if data is None:
        return word == other_word
    (start, length), (other_start, other_length) = unpack_span(word), unpack_span(other_word)
    if length != other_length:
        return False
    while length > 8:
        if _load64(data, start) != _load64(other_data, other_start):
            return False
        start, other_start, length = start + 8, other_start + 8, length - 8
    return _last_piece(data, word) == _last_piece(other_data, other_word)


@inline
def _first_slot(slots: Array, hashed: Any) -> Any:
    return hashed >> unsigned(32) & unsigned(slots.size - 1)


@inline
def probe(slots: Array, known_data: Any, known_words: Array, data: Any, word: Any, hashed: Any) -> tuple[int, Any]:
    """A key's position and its slot; or -1 and the empty slot where it belongs."""
    at = _first_slot(slots, hashed)
    while slots[at]:
        position, tag = unpack_span(slots[at])
        if tag == unpack_span(hashed)[0] and _are_equal(known_data, known_words[unsigned(position - 1)], data, word):
            return position - 1, at
        at = at + unsigned(1) & unsigned(slots.size - 1)
    return -1, at


@inline
def _hash_block(slots: Array, seed: int, data: Any, words: Array, start: int, stop: int, out: Array) -> None:
    for i in range(start, stop):
        hashed = hash_key(seed, data, words[unsigned(i)])
        out[unsigned(i)] = signed(hashed)
        prefetch(slots, signed(_first_slot(slots, hashed)))


@jit
def _insert(slots: Array, seed: int, data: Any, words: Array, start: int, stop: int, out: Array) -> None:
    """Backwards, so that the last of equal keys gets the slot."""
    for end in range(stop, start, -_BLOCK):
        _hash_block(slots, seed, data, words, max(end - _BLOCK, start), end, out)
        for i in range(end - 1, max(end - _BLOCK, start) - 1, -1):
            hashed = unsigned(out[i])
            out[i], at = probe(slots, data, words, data, words[i], hashed)
            if out[i] < 0:
                out[i], slots[at] = i, hashed << unsigned(32) | unsigned(i + 1)


@jit
def _find_all(
    slots: Array, seed: int, known_data: Any, known: Array, data: Any, words: Array, start: int, stop: int, out: Array
) -> None:
    for first in range(start, stop, _BLOCK):
        _hash_block(slots, seed, data, words, first, min(first + _BLOCK, stop), out)
        for i in range(first, min(first + _BLOCK, stop)):
            out[unsigned(i)] = probe(slots, known_data, known, data, words[unsigned(i)], unsigned(out[unsigned(i)]))[0]
