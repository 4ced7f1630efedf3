"""Reads a checkpoint's index, which is a sorted table in LevelDB's format."""

from collections.abc import Iterator

import cramjam
import google_crc32c

from opwire_service.models.model import ModelError

MAX_BYTES = 1 << 28
"""Of the file, of its blocks once decompressed, and of its keys once their shared prefixes are written out."""

_FOOTER_BYTES = 48
_MAGIC = (0xDB4775248B80FB57).to_bytes(8, "little")
_TRAILER_BYTES = 5
_PLAIN, _SNAPPY = 0, 1


def masked(crc: int) -> int:
    """A CRC-32C as these files store it."""
    return ((crc >> 15 | crc << 17) + 0xA282EAD8) & 0xFFFFFFFF


def read_varints(data: bytes, position: int, count: int) -> tuple[list[int], int]:
    """The numbers, and the position after them."""
    numbers = []
    for _ in range(count):
        number = 0
        for shift in range(0, 70, 7):
            if position >= len(data):
                raise _damaged("a number is cut short")
            byte, position = data[position], position + 1
            number |= (byte & 0x7F) << shift
            if byte < 0x80:
                break
        numbers.append(number)
    return numbers, position


def read_table(data: bytes) -> dict[bytes, bytes]:
    if len(data) < _FOOTER_BYTES or not data.endswith(_MAGIC):
        raise _damaged("it is cut short, or is not a checkpoint's index")
    (_, _, offset, size), _ = read_varints(data, len(data) - _FOOTER_BYTES, 4)
    table: dict[bytes, bytes] = {}
    end = total = 0
    for _, handle in _entries(_block(data, offset, size)):
        (offset, size), _ = read_varints(handle, 0, 2)
        if offset < end:
            raise _damaged("its blocks overlap")
        end = offset + size + _TRAILER_BYTES
        for key, value in _entries(_block(data, offset, size)):
            table[key] = value
            if (total := total + len(key) + len(value) + 128) > MAX_BYTES:
                raise _damaged(f"it holds more than {MAX_BYTES:,} bytes")
    return table


def _block(data: bytes, offset: int, size: int) -> bytes:
    stored = data[offset : offset + size + _TRAILER_BYTES]
    if len(stored) != size + _TRAILER_BYTES:
        raise _damaged("a block lies past its end")
    if masked(google_crc32c.value(stored[:-4])) != int.from_bytes(stored[-4:], "little"):
        raise _damaged("a block's checksum is wrong")
    block, compression = stored[:size], stored[size]
    if compression == _PLAIN:
        return block
    if compression != _SNAPPY or read_varints(block, 0, 1)[0][0] > MAX_BYTES:
        raise _damaged("a block is compressed in an unknown way, or is too large")
    try:
        return bytes(cramjam.snappy.decompress_raw(block))
    except cramjam.DecompressionError as error:
        raise _damaged(f"a block cannot be decompressed: {error}") from None


def _entries(block: bytes) -> Iterator[tuple[bytes, bytes]]:
    """Each key is stored as the length that it shares with the one before, and the rest."""
    restarts = int.from_bytes(block[-4:], "little")  # They end the block, and only help a search.
    end, position, key, key_bytes = len(block) - 4 * (restarts + 1), 0, b"", 0
    while position < end:
        (shared, unshared, length), start = read_varints(block, position, 3)
        position, key_bytes = start + unshared + length, key_bytes + shared
        if shared > len(key) or position > end or key_bytes > MAX_BYTES:
            raise _damaged("an entry does not fit its block")
        key = key[:shared] + block[start : start + unshared]
        yield key, block[start + unshared : position]


def _damaged(cause: str) -> ModelError:
    return ModelError(f"variables/variables.index is damaged: {cause}")
