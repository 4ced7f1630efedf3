"""Trees as JSON, with typed tensors as `{"dtype", "shape", "data"}`."""

import itertools
import math
import operator
import re
from typing import Any

import numpy as np
import orjson
import pydantic_core

from opwire.errors import InvalidArgumentError, MalformedRequestError, TooLargeError, invalid, quote, suggest
from opwire.values.literals import Literal
from opwire.values.sparse import CSRMatrix
from opwire.values.tensors import (
    FLOAT32,
    FLOAT64,
    FLOATS,
    HALVES,
    NAMES,
    Array,
    DType,
    as_parts,
    count_bytes,
    dtype_named,
    element_path,
    part_dtype,
)
from opwire.wire.body import Body

MEDIA_TYPE = "application/json"

_NON_FINITE = np.array([b'"NaN"', b'"Infinity"', b'"-Infinity"'], object)
_TENSOR_KEYS = ("dtype", "shape", "data")
# The one float32 (with its negative) whose shortest digits, read as float64 and rounded again, give its neighbour.
_MISREAD = np.uint32(0x15AE43FD).view(FLOAT32)


_STRING_OR_INFINITY = re.compile(rb'"(?:[^"\\]++|\\.)*+"?|(-?Infinity)')


class JsonLiteral(Literal):
    """A literal from `parse`, where an infinite float can only come from a number that is too large, such as 1e400."""

    __slots__ = ()

    def to_flat_array(self, dtype: DType) -> Array:
        try:
            array = super().to_flat_array(dtype)
        except InvalidArgumentError:
            self._refuse_infinite_floats(dtype)
            raise
        if dtype.kind not in "biu" and np.isinf(array).any():
            self._refuse_infinite_floats(dtype)
        return array

    def _refuse_infinite_floats(self, dtype: DType) -> None:
        for infinity in (math.inf, -math.inf):
            if infinity in self.items:
                path = element_path(self.path, self.items.index(infinity), self.shape)
                raise invalid(path, f'overflows {dtype}: it is past 1.8e308; write "Infinity" for an infinity')


def parse(text: bytes | str, what: str) -> Any:
    """Bare `Infinity` and `-Infinity` come back as the strings, which mean the same: see `JsonLiteral`."""
    text = text.encode() if isinstance(text, str) else text
    if b"I" in text:
        text = _STRING_OR_INFINITY.sub(lambda match: b'"%b"' % match[1] if match[1] else match[0], text)
    try:
        # Unlike orjson, this parser takes bare NaN and keeps integers past 64 bits exact.
        return pydantic_core.from_json(text, cache_strings="keys")
    except ValueError as error:
        raise MalformedRequestError(f"{what} is not valid JSON: {error}") from None


def decode(text: bytes | str, what: str = "the body") -> dict[str, Any]:
    """The object in `text`. Typed tensors stay objects until `read_tensor` is asked for them."""
    tree = parse(text, what)
    if not isinstance(tree, dict):
        raise MalformedRequestError(f"{what} must be a JSON object of named values, not {quote(tree)}")
    return tree


def read_tensor(node: dict[str, Any], path: str) -> Array:
    """The array that a typed tensor describes."""
    for key in node:
        if key not in _TENSOR_KEYS:
            raise invalid(path, f"has the unknown key {quote(key)}; {suggest(key, _TENSOR_KEYS)}")
    if "dtype" not in node or "data" not in node:
        raise invalid(path, 'must have both "dtype" and "data" to be a typed tensor')
    dtype = dtype_named(node["dtype"], f"{path}.dtype")
    data = JsonLiteral(node["data"], path)
    nesting = data.shape
    if dtype.kind == "c" and data.items:
        if nesting[-1:] != (2,):
            raise invalid(f"{path}.data", f"must end in [re, im] pairs for {dtype}, not have shape {list(nesting)}")
        nesting = nesting[:-1]
    shape = nesting if node.get("shape") is None else read_shape(node["shape"], f"{path}.shape")
    count_bytes(shape, dtype, path)
    # Nested lists end at the first empty level, so `[]` can stand for the shape [0, 3].
    written = shape[: shape.index(0) + 1] if 0 in shape else shape
    if nesting not in (written, (math.prod(shape),)):
        raise invalid(f"{path}.data", f"has the shape {list(nesting)}, which is neither {list(shape)} nor that, flat")
    return data.to_flat_array(part_dtype(dtype)).view(dtype).reshape(shape)


def read_shape(data: Any, path: str) -> tuple[int, ...]:
    shape = Literal(data, path).to_array(np.dtype("int64"))
    if shape.ndim != 1 or (shape < 0).any():
        raise invalid(path, f"= {quote(data)} must be a list of sizes, none negative")
    return tuple(shape.tolist())


def encode(tree: Any, *, flat: bool = False) -> Body:
    """Strict JSON, with each array as a typed tensor."""

    def expand(value: Any) -> Any:
        if isinstance(value, CSRMatrix):
            return value.parts()
        return {"dtype": NAMES[value.dtype], "shape": value.shape, "data": write_data(value, flat=flat)}

    return Body(MEDIA_TYPE, orjson.dumps(tree, default=expand))


def write_data(array: Array, *, flat: bool) -> orjson.Fragment:
    """The elements of a contiguous array, in the fewest digits that read back exactly."""
    if flat:
        array = array.reshape(-1)
    if not array.size:
        text = b"[]"
        for size in reversed(array.shape[: array.shape.index(0)]):
            text = b"[%b%b]" % (text, (b"," + text) * (size - 1))
        return orjson.Fragment(text)
    if array.dtype.kind == "c":
        array = as_parts(array)
    if array.dtype in HALVES:
        array = array.astype(FLOAT32)
    if array.dtype == FLOAT32 and (np.abs(array) == _MISREAD).any():
        array = array.astype(FLOAT64)
    text = orjson.dumps(array[()], option=orjson.OPT_SERIALIZE_NUMPY)
    if array.dtype in FLOATS and not (finite := np.isfinite(array)).all():  # orjson writes these as null.
        special = array[~finite]
        text = text.replace(b"null", b"%b") % tuple(_NON_FINITE[(special > 0) + 2 * (special < 0)].tolist())
    return orjson.Fragment(text)


def least_length(tree: Any, *, flat: bool = False) -> int:
    """A lower bound on the encoded length, found without encoding: even an empty tensor can nest millions of lists."""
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
