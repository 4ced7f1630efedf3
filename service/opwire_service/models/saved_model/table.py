"""Reads a checkpoint's index, which is a sorted table in LevelDB's format."""

from collections.abc import Iterator

import cramjam
import google_crc32c

from opwire.values.tensors import Array
from opwire_service.models.model import ModelError
from opwire_service.models.saved_model.budget import Budget

_CRC_BLOCK_BYTES = 1 << 18
_MOST_GROWTH = 128
"""How many times the file's size its keys may be once their shared prefixes are written out."""
_MOST_SNAPPY_GROWTH = 22
"""By the format, in which three bytes can stand for 64."""
_ENTRY_OVERHEAD = 160
_FOOTER_BYTES = 48
_MAGIC = (0xDB4775248B80FB57).to_bytes(8, "little")
_TRAILER_BYTES = 5
_PLAIN, _SNAPPY = 0, 1


def extend_crc(crc: int, data: Array) -> int:
    """The library takes only `bytes`, so a little is copied at a time."""
    for start in range(0, data.size, _CRC_BLOCK_BYTES):
        crc = google_crc32c.extend(crc, data[start : start + _CRC_BLOCK_BYTES].tobytes())
    return crc


def masked(crc: int) -> int:
    """A CRC-32C as these files store it."""
    return ((crc >> 15 | crc << 17) + 0xA282EAD8) & 0xFFFFFFFF


def _read_varints(data: bytes, position: int, count: int) -> tuple[list[int], int]:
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


def read_table(data: bytes, budget: Budget) -> dict[bytes, bytes]:
    if len(data) < _FOOTER_BYTES or not data.endswith(_MAGIC):
        raise _damaged("it is cut short, or is not a checkpoint's index")
    (_, _, offset, size), _ = _read_varints(data, len(data) - _FOOTER_BYTES, 4)
    table: dict[bytes, bytes] = {}
    end, bytes_left = 0, _MOST_GROWTH * len(data)

    def entries(offset: int, size: int) -> Iterator[tuple[bytes, bytes]]:
        nonlocal bytes_left
        for key, value in _entries(_block(data, offset, size, budget)):
            budget.check_cancelled()
            budget.reserve(nbytes := len(key) + len(value) + _ENTRY_OVERHEAD)
            if (bytes_left := bytes_left - nbytes) < 0:
                raise _damaged(f"its entries come to more than {_MOST_GROWTH} times its size")
            yield key, value

    for _, handle in entries(offset, size):
        (offset, size), _ = _read_varints(handle, 0, 2)
        if offset < end:
            raise _damaged("its blocks overlap")
        end = offset + size + _TRAILER_BYTES
        table.update(entries(offset, size))
    return table


def _block(data: bytes, offset: int, size: int, budget: Budget) -> bytes:
    stored = data[offset : offset + size + _TRAILER_BYTES]
    if len(stored) != size + _TRAILER_BYTES:
        raise _damaged("a block lies past its end")
    if masked(google_crc32c.value(stored[:-4])) != int.from_bytes(stored[-4:], "little"):
        raise _damaged("a block's checksum is wrong")
    block, compression = stored[:size], stored[size]
    if compression == _PLAIN:
        return block
    if compression != _SNAPPY:
        raise _damaged("a block is compressed in an unknown way")
    (length,), _ = _read_varints(block, 0, 1)
    if length > _MOST_SNAPPY_GROWTH * size:
        raise _damaged("a block cannot be as long as it claims")
    budget.reserve(2 * length)
    try:
        return bytes(cramjam.snappy.decompress_raw(block))
    except cramjam.DecompressionError as error:
        raise _damaged(f"a block cannot be decompressed: {error}") from None


def _entries(block: bytes) -> Iterator[tuple[bytes, bytes]]:
    """Each key is stored as the length that it shares with the one before, and the rest."""
    restarts = int.from_bytes(block[-4:], "little")  # They end the block, and only help a search.
    end, position, key = len(block) - 4 * (restarts + 1), 0, b""
    while position < end:
        (shared, unshared, length), start = _read_varints(block, position, 3)
        position = start + unshared + length
        if shared > len(key) or position > end:
            raise _damaged("an entry does not fit its block")
        key = key[:shared] + block[start : start + unshared]
        yield key, block[start + unshared : position]


def _damaged(cause: str) -> ModelError:
    return ModelError(f"variables/variables.index is damaged: {cause}")
