"""Reads variables from a checkpoint: an index, and shards of raw data."""

import math
import os
import re
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from opwire.errors import quote
from opwire.values.strings import StringTensor
from opwire.values.tensors import STRING, UINT8, Array, DType, Shape
from opwire_service.models.files import open_inside
from opwire_service.models.model import ModelError
from opwire_service.models.saved_model import messages, table
from opwire_service.models.saved_model.budget import Budget
from opwire_service.models.saved_model.strings import read_saved_strings
from opwire_service.models.saved_model.tensors import read_shape, with_valid_bools

Box: TypeAlias = tuple[range, ...]
"""A part of a tensor: its positions along each axis."""

_PREFIX = "variables/variables"
_READ_BYTES = 1 << 20
_MAX_SLICES = 10_000
_EXTENT = re.compile(r"-|([0-9]{1,18}),([0-9]{1,18})")


class _SavedTensor(NamedTuple):
    dtype_number: int
    shape: Shape
    slices: dict[Box, bytes]
    """The key of each slice's entry. A tensor that was saved whole is one slice."""


class Checkpoint:
    """Data is copied into memory, never mapped, so that a loaded model does not depend on its files."""

    def __init__(self, folder: Path, budget: Budget) -> None:
        self._folder, self._budget = folder, budget
        self._index = table.read_table(budget.read_file(folder, f"{_PREFIX}.index"), budget)
        self._tensors: dict[bytes, _SavedTensor] = {}
        header = messages.parse("BundleHeader", self._index.get(b"", b""), "the checkpoint's header")
        if header.endianness:
            raise ModelError("the checkpoint was written on a big-endian machine")
        self._shard_count = header.num_shards

    def dtype_number(self, key: bytes) -> int:
        return self._tensor(key).dtype_number

    def read(self, key: bytes, shape_and_slice: bytes, dtype: DType) -> Array | StringTensor:
        """A whole tensor, or the part that RestoreV2's `shape_and_slice` names, such as "10 4 0,5:-"."""
        (_, shape, slices), what = self._tensor(key), _describe(key)
        wanted = _read_box(shape_and_slice, shape, what) if shape_and_slice else tuple(map(range, shape))
        if dtype is STRING:
            if wanted not in slices:
                raise ModelError(f"{what} has strings that were saved in other slices than it is restored in")
            return self._read_strings(slices[wanted], _shape_of(wanted), what)
        out = self._budget.allocate(_shape_of(wanted), dtype)
        if wanted in slices:
            return self._read_into(out, slices[wanted], what)

        self._budget.grow_graph(len(slices))
        parts = {box: common for box in slices if _count(common := _overlap(box, wanted))}
        if sum(map(_count, parts.values())) != out.size or _any_overlap(list(parts)):
            raise ModelError(f"the saved slices of {what} do not make up the whole of it")
        for box, common in parts.items():
            target = out[_within(common, wanted)]
            if common == box and target.flags.c_contiguous:
                self._read_into(target, slices[box], what)
            else:
                saved = self._read_into(self._budget.allocate(_shape_of(box), dtype), slices[box], what)
                target[...] = saved[_within(common, box)]
        return out

    def _tensor(self, key: bytes) -> _SavedTensor:
        if key not in self._tensors:
            entry = self._entry(key, what := _describe(key))
            shape = read_shape(entry.shape, what)
            if len(entry.slices) > _MAX_SLICES:
                raise ModelError(f"{what} was saved in more than {_MAX_SLICES:,} slices")
            extents = [
                [(extent.start, extent.length if extent.HasField("length") else -1) for extent in stored.extent]
                for stored in entry.slices
            ]
            self._budget.reserve(len(key) * len(extents))
            slices = {_box(each, shape, what): slice_key(key, each) for each in extents}
            self._tensors[key] = _SavedTensor(entry.dtype, shape, slices or {tuple(map(range, shape)): key})
        return self._tensors[key]

    def _entry(self, key: bytes, what: str) -> Any:
        if key not in self._index:
            raise ModelError(f"the checkpoint lacks {what}")
        return messages.parse("BundleEntry", self._index[key], f"the checkpoint's entry for {what}")

    def _read_into(self, out: Array, key: bytes, what: str) -> Array:
        entry, target = self._entry(key, what), out.reshape(-1).view(UINT8)
        self._read_bytes(entry, target, what)
        self._check_crc(entry, table.extend_crc(0, target), what)
        return with_valid_bools(out)

    def _read_strings(self, key: bytes, shape: Shape, what: str) -> StringTensor:
        entry = self._entry(key, what)
        raw = self._budget.allocate((max(entry.size, 0),), UINT8)
        self._read_bytes(entry, raw, what)
        strings, crc = read_saved_strings(raw, shape, self._budget, what)
        self._check_crc(entry, crc, what)
        return strings

    def _read_bytes(self, entry: Any, target: Array, what: str) -> None:
        if entry.size != target.size or entry.offset < 0:
            raise ModelError(f"the checkpoint's entry for {what} does not fit its shape")
        with open_inside(self._folder, name := self._shard(entry)) as file:
            if file.seek(0, os.SEEK_END) < entry.offset + entry.size:
                raise ModelError(f"{name} is cut short: it ends before {what} does")
            file.seek(entry.offset)
            for start in range(0, target.size, _READ_BYTES):
                self._budget.check_cancelled()
                data = file.read(min(_READ_BYTES, target.size - start))
                target[start : start + len(data)] = np.frombuffer(data, UINT8)

    def _check_crc(self, entry: Any, crc: int, what: str) -> None:
        if table.masked(crc) != entry.crc32c:
            raise ModelError(f"{self._shard(entry)} is damaged: the checksum of {what} is wrong")

    def _shard(self, entry: Any) -> str:
        return f"{_PREFIX}.data-{entry.shard_id:05}-of-{self._shard_count:05}"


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
    if len(extents) == len(shape):
        pairs = list(zip(extents, shape, strict=True))
        if all(length == -1 or 0 <= start <= start + length <= size for (start, length), size in pairs):
            return tuple(range(size) if length == -1 else range(at, at + length) for (at, length), size in pairs)
    raise ModelError(f"a slice of {what} lies outside its shape")


def _overlap(first: Box, second: Box) -> Box:
    return tuple(range(max(a.start, b.start), min(a.stop, b.stop)) for a, b in zip(first, second, strict=True))


def _any_overlap(boxes: list[Box]) -> bool:
    starts = np.array([[axis.start for axis in box] for box in boxes])
    stops = np.array([[axis.stop for axis in box] for box in boxes])
    return any(((starts[:n] < stops[n]) & (starts[n] < stops[:n])).all(1).any() for n in range(1, len(boxes)))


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
