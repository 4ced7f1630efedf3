"""Trees as safetensors files: tensors under their dotted paths, and the rest as JSON in the metadata.

Tensors are read and written as views, which the `safetensors` package cannot do.
"""

import functools
import math
from typing import Any

import numpy as np
import orjson
import pydantic_core

from opwire.errors import MalformedRequestError, quote
from opwire.values.checkpoints import Checkpoint, never_stop
from opwire.values.long_lists import LongList
from opwire.values.sparse import CSRMatrix
from opwire.values.strings import StringTensor, check_ends
from opwire.values.tensors import (
    BOOL,
    BY_NAME,
    COMPLEX128,
    FLOAT64,
    INT64,
    MAX_RANK,
    UINT8,
    Array,
    DType,
    Shape,
    count_bytes,
)
from opwire.wire import json
from opwire.wire.body import Body, Verbatim
from opwire.wire.trees import Allocate, place, sort_in_pieces, view_as

MEDIA_TYPE = "application/x-safetensors"
ALIGNMENT = 64
_SHORT_HEADER = 1024
"""Headers tend to repeat, and one takes as long to read or write as a small op, so those under this are cached."""
_ENTRY_LENGTH = 64

_DTYPES = {
    "BOOL": BOOL,
    "BF16": BY_NAME["bfloat16"],
    "C64": BY_NAME["complex64"],
    **{f"I{bits}": BY_NAME[f"int{bits}"] for bits in (8, 16, 32, 64)},
    **{f"U{bits}": BY_NAME[f"uint{bits}"] for bits in (8, 16, 32, 64)},
    **{f"F{bits}": BY_NAME[f"float{bits}"] for bits in (16, 32, 64)},
}
_CODES = {dtype: code for code, dtype in _DTYPES.items()}

Metadata = tuple[tuple[str, str], ...]
Entry = tuple[int, int, str, DType, tuple[int, ...]]
"""A tensor's first byte, its end, and its name, dtype and shape."""


def to_json(tree: dict[str, Any]) -> str:
    """For a tree that holds no arrays."""
    return pydantic_core.to_json(tree, inf_nan_mode="constants").decode()


def encode(tree: dict[str, Any], more_json: str = "", metadata: Metadata = ()) -> Body:
    """`more_json` is an object with further keys, for a caller that sends them often and has them encoded already."""
    tensors: dict[str, Array] = {}
    rest = {name: left for name, node in tree.items() if (left := _take_tensors(node, name, tensors)) is not _TAKEN}
    rest_json = to_json(rest) if rest else ""
    whole_json = f"{rest_json[:-1]},{more_json[1:]}" if rest_json and more_json else rest_json or more_json
    # Widest first, so that every tensor is aligned without padding, which the format forbids.
    if len(tensors) > 1:
        tensors = dict(sorted(tensors.items(), key=lambda item: -item[1].itemsize))
    forms = [(name, array.dtype, array.shape) for name, array in tensors.items()]
    is_short = len(whole_json) + len("".join(tensors)) + _ENTRY_LENGTH * len(forms) < _SHORT_HEADER
    write_header = _write_short_header if is_short else _write_header
    return Body(MEDIA_TYPE, write_header(whole_json, metadata, *forms), [*tensors.values()])


def _write_header(json_text: str, more_metadata: Metadata, *forms: tuple[str, DType, Shape]) -> bytes:
    """All that comes before the tensors' bytes."""
    metadata = dict(more_metadata) | ({"json": json_text} if json_text else {})
    header: dict[str, Any] = {}
    pairs, end = [], 0
    for name, given_dtype, given_shape in forms:
        dtype, shape = given_dtype if given_dtype.isnative else given_dtype.newbyteorder(), given_shape
        if dtype == COMPLEX128:
            pairs.append(name)
            dtype, shape = FLOAT64, (*shape, 2)
        start, end = end, end + math.prod(shape) * dtype.itemsize
        header[name] = {"dtype": _CODES[dtype], "shape": shape, "data_offsets": (start, end)}
    if pairs:
        metadata["complex128"] = ",".join(pairs)
    if metadata:
        header["__metadata__"] = metadata
    text = orjson.dumps(header)
    text += b" " * (-(8 + len(text)) % ALIGNMENT)
    return len(text).to_bytes(8, "little") + text


_write_short_header = functools.lru_cache(256)(_write_header)
_TAKEN = object()


def _take_tensors(node: Any, path: str, tensors: dict[str, Array]) -> Any:
    """Moves the arrays under `node` to `tensors`, and returns what is left."""
    if isinstance(node, np.ndarray):
        tensors[path] = node
        return _TAKEN
    if isinstance(node, dict):
        taken = ((key, _take_tensors(child, f"{path}.{key}", tensors)) for key, child in node.items())
        rest = {key: child for key, child in taken if child is not _TAKEN}
        return _TAKEN if node and not rest else rest
    if isinstance(node, list | LongList):
        items = [_take_tensors(child, f"{path}.{i}", tensors) for i, child in enumerate(node)]
        return [None if item is _TAKEN else item for item in items]
    if isinstance(node, StringTensor):
        return _take_tensors(node.wire_parts(), path, tensors)
    if isinstance(node, CSRMatrix):
        return _take_tensors(node.parts(), path, tensors)
    return node.value if isinstance(node, Verbatim) else node


def header_length(start: Any) -> int:
    """The length of the JSON header, from a file's first bytes."""
    return int.from_bytes(start[:8], "little")


def decode(body: Array, allocate: Allocate = np.empty) -> dict[str, Any]:
    """The tree in a writable array of bytes, as a client returns it.

    Tensors are disjoint views of it, but for unaligned ones, and for strings, which are object arrays of `bytes`.
    """
    text, tensors = split(body, allocate)
    return build_tree(text, {name: t.to_objects() if type(t) is StringTensor else t for name, t in tensors.items()})


def build_tree(text: str | None, tensors: dict[str, Any], checkpoint: Checkpoint = never_stop) -> dict[str, Any]:
    """From what `split` gives."""
    tree = {} if text is None else json.decode(text, '__metadata__["json"]', checkpoint)
    place(tree, tensors, checkpoint)
    return tree


def split(
    body: Array, allocate: Allocate = np.empty, checkpoint: Checkpoint = never_stop, named_by_user: str | None = None
) -> tuple[str | None, dict[str, Any]]:
    """The JSON of all that is not a tensor, and the tensors by name.

    `named_by_user` is the path of an object in which "bytes" and "ends" are just two more names.
    """
    view = body.data
    data_start = 8 + header_length(view)
    if data_start > body.size:
        raise MalformedRequestError(
            f"the body is not a safetensors file: its {body.size:,} bytes end before the header that they announce"
        )
    text = bytes(view[8:data_start])
    rest, entries, length = _read_short_header(text) if len(text) < _SHORT_HEADER else _read_header(text, checkpoint)
    if data_start + length != body.size:
        raise MalformedRequestError(
            f"the header describes {length:,} bytes of tensors, but {body.size - data_start:,} follow it"
        )
    tensors = {
        name: view_as(body, data_start + begin, dtype, shape, allocate) for begin, _, name, dtype, shape in entries
    }
    _join_strings(tensors, allocate, named_by_user)
    return rest, tensors


def _join_strings(tensors: dict[str, Any], allocate: Allocate, named_by_user: str | None) -> None:
    """Replaces each `x.bytes` and `x.ends` with the string tensor `x`."""
    for name in [name.removesuffix(".ends") for name in tensors if name.endswith(".ends")]:
        data, ends = tensors.get(f"{name}.bytes"), tensors[f"{name}.ends"]
        if name == named_by_user:
            continue
        if name in tensors or data is None or (data.dtype, data.ndim, ends.dtype) != (UINT8, 1, INT64):
            continue  # Whatever reads the tree refuses these.
        check_ends(ends, data.size, name[:60])
        del tensors[f"{name}.bytes"], tensors[f"{name}.ends"]
        tensors[name] = StringTensor.from_ends(data, ends, allocate)


def _read_header(text: bytes, checkpoint: Checkpoint = never_stop) -> tuple[str | None, list[Entry], int]:
    """The JSON in the metadata, the tensors in the order of their bytes, and the length of those."""
    header = json.decode(text, "the safetensors header", checkpoint)
    metadata = header.pop("__metadata__", None) or {}
    if not isinstance(metadata, dict) or not all(isinstance(text, str) for text in metadata.values()):
        raise MalformedRequestError("the safetensors __metadata__ must be an object of strings")
    pairs = set(filter(None, metadata.get("complex128", "").split(",")))
    if unknown := [name for name in pairs if name not in header]:
        raise MalformedRequestError(f'__metadata__["complex128"] names no tensor: {quote(min(unknown))}')

    # Popped one by one, as freeing a long header all at once would keep other threads waiting.
    unsorted = (_read_entry(name, header.pop(name), name in pairs) for name in list(header))
    entries = list(sort_in_pieces(unsorted, checkpoint))
    covered = 0
    for begin, end, name, _, _ in entries:
        if begin != covered:
            raise MalformedRequestError(
                f"tensor {quote(name)} starts at byte {begin}, but the one before ends at {covered}; "
                "tensors must fill the data with no gap or overlap, each under a name of its own"
            )
        covered = end
    return metadata.get("json"), entries, covered


_read_short_header = functools.lru_cache(256)(_read_header)


def _read_entry(name: str, entry: Any, is_pairs: bool) -> Entry:
    match entry:
        case {"dtype": str(code), "shape": list(shape), "data_offsets": [begin, end]} if all(
            type(number) is int and number >= 0 for number in (*shape, begin, end)
        ):
            pass
        case _:
            raise MalformedRequestError(f"tensor {quote(name)} needs a dtype, a shape and two data_offsets")
    if code not in _DTYPES:
        raise MalformedRequestError(
            f"tensor {quote(name)} has the dtype {quote(code)}; use one of {', '.join(_DTYPES)}"
        )
    dtype = _DTYPES[code]
    if is_pairs:
        if dtype != FLOAT64 or shape[-1:] != [2]:
            raise MalformedRequestError(f"complex128 tensor {quote(name)} must be F64 with a last axis of 2")
        dtype, shape = COMPLEX128, shape[:-1]
    if len(shape) <= MAX_RANK and end - begin != math.prod(shape) * dtype.itemsize:
        raise MalformedRequestError(f"tensor {quote(name)} is {code}{shape}, which its {end - begin} bytes do not fit")
    count_bytes(shape, dtype, name[:60])
    return begin, end, name, dtype, tuple(shape)
