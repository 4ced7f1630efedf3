"""Checkpoints in TensorFlow's format, written without TensorFlow."""

import os

import cramjam
import google_crc32c

from opwire_service.models.saved_model.checkpoint import slice_key
from opwire_service.models.saved_model.messages import message_class
from opwire_service.models.saved_model.table import masked

MAGIC = bytes.fromhex("57fb808b247547db")


class Checkpoint:
    def __init__(self):
        self.header = message_class("BundleHeader")(num_shards=1)
        self.entries, self.shards, self.is_compressed = {}, {0: b""}, False

    def add(self, key, array, dtype, slices=(), shard=0):
        """A slice is a start and a length for each axis. A length of -1 is the whole axis."""
        entry = self.entries[key] = message_class("BundleEntry")(dtype=dtype)
        for size in array.shape:
            entry.shape.dim.add(size=size)
        for extents in slices:
            entry.slices.add(extent=[{} if n == -1 else {"start": at, "length": n} for at, n in extents])
            part = array[tuple(slice(at, None if n == -1 else at + n) for at, n in extents)]
            self.add(slice_key(key, extents), part, dtype, shard=shard)
        if not slices:
            data, before = array.tobytes(), self.shards.get(shard, b"")
            entry.shard_id, entry.offset, entry.size = shard, len(before), len(data)
            entry.crc32c, self.shards[shard] = masked(google_crc32c.value(data)), before + data
            self.header.num_shards = max(self.shards) + 1

    def blocks(self):
        """Of two entries each."""
        items = sorted((key, proto.SerializeToString()) for key, proto in ({b"": self.header} | self.entries).items())
        return [block(items[start : start + 2]) for start in range(0, len(items), 2)]

    def save(self, folder):
        (folder / "variables").mkdir(exist_ok=True)
        blocks = [bytes(cramjam.snappy.compress_raw(x)) if self.is_compressed else x for x in self.blocks()]
        (folder / "variables/variables.index").write_bytes(table(blocks, self.is_compressed))
        for number, data in self.shards.items():
            (folder / f"variables/variables.data-{number:05}-of-{self.header.num_shards:05}").write_bytes(data)


def varints(*numbers):
    out = bytearray()
    for number in numbers:
        while number >= 0x80:
            out.append(number & 0x7F | 0x80)
            number >>= 7
        out.append(number)
    return bytes(out)


def block(items):
    data, previous = b"", b""
    for key, value in items:
        shared, previous = len(os.path.commonprefix([previous, key])), key  # noqa: RUF071
        data += varints(shared, len(key) - shared, len(value)) + key[shared:] + value
    return data + bytes([0, 0, 0, 0, 1, 0, 0, 0])  # One restart, at the start.


def table(blocks, compression=0):
    """An index file, with right checksums whatever the blocks hold."""
    data, handles = b"", []
    for number, stored in enumerate(blocks):
        handles.append((b"%05d" % number, varints(len(data), len(stored))))
        data += _with_trailer(stored, compression)
    index = block(handles)
    return data + _with_trailer(index, 0) + varints(0, 0, len(data), len(index)).ljust(40, b"\0") + MAGIC


def _with_trailer(stored, compression):
    stored += bytes([compression])
    return stored + masked(google_crc32c.value(stored)).to_bytes(4, "little")
