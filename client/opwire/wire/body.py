"""An encoded message that still points at the arrays it was made from."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from opwire.values.tensors import UINT8, Array, blocks

_JOIN_BELOW = 64 * 1024
_STRIP = 32


@dataclass(frozen=True, slots=True)
class Verbatim:
    """A part of a tree that holds no arrays, so that an encoder need not walk it."""

    value: Any


class Body:
    """Text followed by the little-endian, row-major bytes of some arrays."""

    __slots__ = ("_arrays", "_text", "headers", "length", "media_type")

    def __init__(self, media_type: str, text: bytes, arrays: list[Array] | None = None) -> None:
        self.media_type = media_type
        self.headers: list[tuple[bytes, bytes]] = []
        self._text = text
        self._arrays = arrays or []
        self.length = len(text)
        for array in self._arrays:
            self.length += array.nbytes

    def pieces(self, size: int) -> Iterator[bytes | memoryview]:
        """Views of about `size` bytes. An array in another layout is copied, one piece at a time."""
        if self.length >= _JOIN_BELOW:
            return self._views(size)
        return iter([b"".join([self._text, *map(np.ndarray.tobytes, map(_little_endian, self._arrays))])])

    def _views(self, size: int) -> Iterator[memoryview]:
        for start in range(0, len(self._text), size):
            yield memoryview(self._text)[start : start + size]
        for array in self._arrays:
            if array.size:
                whole = array.reshape(-1) if array.flags.c_contiguous else array
                for block in blocks(whole.shape, size // array.itemsize):
                    yield _row_major(_little_endian(whole[block])).reshape(-1).view(UINT8).data

    def __bytes__(self) -> bytes:
        return b"".join(self.pieces(1 << 24))


def _little_endian(array: Array) -> Array:
    return array.astype(array.dtype.newbyteorder("<")) if array.dtype.byteorder == ">" else array


def _row_major(block: Array) -> Array:
    if block.strides[-1] % 1024 or block.size < _STRIP * block.shape[-1]:
        return np.ascontiguousarray(block)
    # Columns a power of two apart compete for one place in the cache; a few at a time, they copy five times faster.
    out = np.empty(block.shape, block.dtype)
    for start in range(0, block.shape[-1], _STRIP):
        out[..., start : start + _STRIP] = block[..., start : start + _STRIP]
    return out
