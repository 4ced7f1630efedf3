"""Reads variables from a checkpoint: an index, and shards of raw data."""

import math
import re
from pathlib import Path
from typing import Any, TypeAlias

import google_crc32c
import numpy as np

from opwire.errors import quote
from opwire.values.tensors import UINT8, Array, DType, Shape
from opwire_service.models.files import open_inside
from opwire_service.models.model import ModelError
from opwire_service.models.saved_model import messages, table
from opwire_service.models.saved_model.tensors import Allocate, read_dtype, read_shape, with_valid_bools

Box: TypeAlias = list[range]
"""A part of a tensor: its positions along each axis."""

_PREFIX = "variables/variables"
_PIECE_BYTES = 1 << 20
_EXTENT = re.compile(r"-|([0-9]{1,18}),([0-9]{1,18})")


class Checkpoint:
    """Data is copied into memory, never mapped, so that a loaded model does not depend on its files."""

    def __init__(self, folder: Path, allocate: Allocate) -> None:
        self._folder, self._allocate = folder, allocate
        with open_inside(folder, f"{_PREFIX}.index") as file:
            self._index = table.read_table(file.read(table.MAX_BYTES))
        header = messages.parse("BundleHeader", self._index.get(b"", b""), "the checkpoint's header")
        if header.endianness:
            raise ModelError("the checkpoint was written on a big-endian machine")
        self._shard_count = header.num_shards

    def dtype_number(self, key: bytes) -> int:
        return int(self._entry(key).dtype)

    def read(self, key: bytes, shape_and_slice: bytes = b"") -> Array:
        """A whole tensor, or the part that RestoreV2's `shape_and_slice` names, such as "10 4 0,5:-"."""
        entry, what = self._entry(key), _describe(key)
        dtype, shape = read_dtype(entry.dtype), read_shape(entry.shape, what)
        assert dtype is not None
        whole = [range(size) for size in shape]
        wanted = _read_box(shape_and_slice, shape, what) if shape_and_slice else whole
        pieces = [self._slice(key, stored, shape) for stored in entry.slices] or [(whole, entry)]
        pieces = [(box, piece) for box, piece in pieces if box == wanted or _count(_overlap(box, wanted))]
        if len(pieces) == 1 and pieces[0][0] == wanted:
            return self._read_piece(pieces[0][1], _shape_of(wanted), dtype, what)

        if sum(_count(_overlap(box, wanted)) for box, _ in pieces) != _count(wanted):
            raise ModelError(f"the saved slices of {what} do not make up the whole of it")
        out = self._allocate(_shape_of(wanted), dtype)
        out.fill(0)  # Slices that overlap could leave a gap, which must not show what the memory held before.
        for box, piece in pieces:
            common = _overlap(box, wanted)
            out[_within(common, wanted)] = self._read_piece(piece, _shape_of(box), dtype, what)[_within(common, box)]
        return out

    def _entry(self, key: bytes) -> Any:
        if key not in self._index:
            raise ModelError(f"the checkpoint lacks {_describe(key)}")
        return messages.parse("BundleEntry", self._index[key], f"the checkpoint's entry for {_describe(key)}")

    def _slice(self, key: bytes, stored: Any, shape: Shape) -> tuple[Box, Any]:
        extents = [(extent.start, extent.length if extent.HasField("length") else -1) for extent in stored.extent]
        return _box(extents, shape, _describe(key)), self._entry(slice_key(key, extents))

    def _read_piece(self, entry: Any, shape: Shape, dtype: DType, what: str) -> Array:
        if entry.size != math.prod(shape) * dtype.itemsize or entry.offset < 0:
            raise ModelError(f"the checkpoint's entry for {what} does not fit its shape")
        name = f"{_PREFIX}.data-{entry.shard_id:05}-of-{self._shard_count:05}"
        with open_inside(self._folder, name) as file:
            if file.seek(0, 2) < entry.offset + entry.size:
                raise ModelError(f"{name} is cut short: it ends before {what} does")
            file.seek(entry.offset)
            out, crc = self._allocate(shape, dtype), 0
            target = out.reshape(-1).view(UINT8)
            for start in range(0, target.size, _PIECE_BYTES):
                piece = file.read(min(_PIECE_BYTES, target.size - start))
                crc = google_crc32c.extend(crc, piece)
                target[start : start + len(piece)] = np.frombuffer(piece, UINT8)
        if table.masked(crc) != entry.crc32c:
            raise ModelError(f"{name} is damaged: the checksum of {what} is wrong")
        return with_valid_bools(out)


def _describe(key: bytes) -> str:
    return f"the variable {quote(key.decode(errors='replace'))}"


def _read_box(text: bytes, shape: Shape, what: str) -> Box:
    *sizes, extents = text.decode(errors="replace").split(" ")
    matches = [_EXTENT.fullmatch(extent) for extent in extents.split(":")]
    if sizes != list(map(str, shape)) or not all(matches):
        raise ModelError(f"the graph restores {what} as {quote(text)}, but its saved shape is {list(shape)}")
    return _box([(int(match[1] or 0), int(match[2] or -1)) for match in matches if match], shape, what)


def _box(extents: list[tuple[int, int]], shape: Shape, what: str) -> Box:
    """From a start and a length for each axis. A length of -1 is the whole axis."""
    box = [range(size) if n == -1 else range(at, at + n) for (at, n), size in zip(extents, shape, strict=False)]
    if len(extents) != len(shape) or not all(
        0 <= part.start <= part.stop <= n for part, n in zip(box, shape, strict=True)
    ):
        raise ModelError(f"a slice of {what} lies outside its shape")
    return box


def _overlap(first: Box, second: Box) -> Box:
    return [range(max(a.start, b.start), min(a.stop, b.stop)) for a, b in zip(first, second, strict=True)]


def _within(part: Box, box: Box) -> tuple[slice, ...]:
    return tuple(slice(a.start - b.start, a.stop - b.start) for a, b in zip(part, box, strict=True))


def _shape_of(box: Box) -> Shape:
    return tuple(map(len, box))


def _count(box: Box) -> int:
    return math.prod(map(len, box))


def slice_key(name: bytes, extents: list[tuple[int, int]]) -> bytes:
    """The key of one slice's data, in TensorFlow's OrderedCode: a zero, the name, the rank and the extents."""
    escaped = re.sub(rb"[\x00\xff]", lambda match: match[0] + bytes([match[0][0] ^ 0xFF]), name)
    rank = bytes([1, len(extents)]) if extents else b"\0"
    return b"\0" + escaped + b"\0\1" + rank + b"".join(_ordered(number) for extent in extents for number in extent)


def _ordered(number: int) -> bytes:
    """Two's complement in n bytes, with its first n bits flipped."""
    length = (~number if number < 0 else number).bit_length() // 7 + 1
    return (number % (1 << 8 * length) ^ ((1 << length) - 1) << 7 * length).to_bytes(length, "big")
