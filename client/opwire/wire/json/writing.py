"""Trees as JSON text. Large arrays are written a piece at a time, so that other threads run in between."""

import itertools
import operator
import sys
from collections.abc import Iterator
from typing import Any

import numpy as np
import orjson

from opwire.errors import TooLargeError
from opwire.values.checkpoints import Checkpoint, never_stop, with_checkpoints
from opwire.values.sparse import CSRMatrix
from opwire.values.strings import StringTensor
from opwire.values.tensors import FLOAT32, FLOAT64, FLOATS, HALVES, NAMES, UINT8, Array, as_parts
from opwire.wire.body import Body
from opwire.wire.json.strings import nested_strings

MEDIA_TYPE = "application/json"

_PIECE_ELEMENTS = 1 << 15
_NON_FINITE = np.array([b'"NaN"', b'"Infinity"', b'"-Infinity"'], object)
# The one float32 (with its negative) whose shortest digits, read as float64 and rounded again, give its neighbour.
_MISREAD = np.uint32(0x15AE43FD).view(FLOAT32)
# Marks the place of a large array's data. JSON has this byte nowhere else.
_GAP = b"\0"


def encode(tree: Any, *, flat: bool = False, checkpoint: Checkpoint = never_stop) -> Body:
    """Strict JSON, with each array as a typed tensor."""
    large: list[Array | StringTensor] = []
    written_elements = 0

    def expand(value: Any) -> Any:
        nonlocal written_elements
        if isinstance(value, CSRMatrix):
            return value.parts()
        array = value.reshape(-1) if flat else value
        if _is_one_piece(array) and written_elements < _PIECE_ELEMENTS:  # Nothing can stop the work in here.
            data = _write(array)
            written_elements += array.size
        else:
            data = _GAP
            large.append(array)
        return {"dtype": NAMES[value.dtype], "shape": value.shape, "data": orjson.Fragment(data)}

    text = orjson.dumps(tree, default=expand)
    if not large:
        return Body(MEDIA_TYPE, text)
    start, *between = text.split(_GAP)

    def pieces() -> Iterator[bytes]:
        for array, following in zip(large, between, strict=True):
            yield from _write_pieces(array)
            yield following

    return Body(MEDIA_TYPE, start, [np.frombuffer(piece, UINT8) for piece in with_checkpoints(pieces(), checkpoint)])


def write_data(
    array: Array | StringTensor, *, flat: bool, limit: int = sys.maxsize, checkpoint: Checkpoint = never_stop
) -> orjson.Fragment:
    """The elements of a contiguous array, for a reply of another form. It is an error if they pass `limit` bytes."""
    array = array.reshape(-1) if flat else array
    text = _write(array) if _is_one_piece(array) else b"".join(with_checkpoints(_write_pieces(array), checkpoint))
    check_length(len(text), limit, "the reply")
    return orjson.Fragment(text)


def _is_one_piece(array: Array | StringTensor) -> bool:
    # At worst, each element has a list of its own at every level.
    return array.size * array.ndim <= _PIECE_ELEMENTS


def _write_pieces(array: Array | StringTensor) -> Iterator[bytes]:
    if _is_one_piece(array):
        yield _write(array)
        return
    rows = _PIECE_ELEMENTS // (array[0].size * array.ndim)
    for start in range(0, array.shape[0], rows or 1):
        separator = b"," if start else b"["
        if rows:
            yield separator + memoryview(_write(array[start : start + rows]))[1:-1]
        else:
            yield separator
            yield from _write_pieces(array[start])
    yield b"]"


def _write(array: Array | StringTensor) -> bytes:
    """The elements of a contiguous array, in the fewest digits that read back exactly."""
    if not array.size:
        text = b"[]"
        for size in reversed(array.shape[: array.shape.index(0)]):
            text = b"[%b%b]" % (text, (b"," + text) * (size - 1))
        return text
    if isinstance(array, StringTensor):
        return orjson.dumps(nested_strings(array))
    if array.dtype.kind == "c":
        array = as_parts(array)
    if array.dtype in HALVES:
        array = array.astype(FLOAT32)
    if array.dtype == FLOAT32 and np.count_nonzero(np.abs(array) == _MISREAD):
        array = array.astype(FLOAT64)
    text = orjson.dumps(array[()], option=orjson.OPT_SERIALIZE_NUMPY)
    if array.dtype in FLOATS and np.count_nonzero(finite := np.isfinite(array)) < array.size:
        # orjson writes these as null.
        special = array[~finite]
        text = text.replace(b"null", b"%b") % tuple(_NON_FINITE[(special > 0) + 2 * (special < 0)].tolist())
    return text


def least_length(tree: Any, *, flat: bool = False) -> int:
    """A lower bound on the encoded length, found without encoding: even an empty tensor can nest millions of lists."""
    if isinstance(tree, StringTensor):
        return least_length(tree.spans, flat=flat) + tree.size + tree.data.size
    if isinstance(tree, np.ndarray):
        lists = 0 if flat else sum(itertools.accumulate(tree.shape[:-1], operator.mul))
        return 2 * lists + tree.size * (2 if tree.dtype.kind in "iu" else 4)
    children = tree.parts() if isinstance(tree, CSRMatrix) else tree
    if isinstance(children, dict):
        children = list(children.values())
    return sum(least_length(child, flat=flat) for child in children) if isinstance(children, list) else 0


def check_length(length: int, limit: int, what: str) -> None:
    if length > limit:
        raise TooLargeError(
            f"{what} takes at least {length:,} bytes of JSON, and the limit is {limit:,}; "
            "send and accept large tensors in the binary format, application/x-safetensors"
        )
