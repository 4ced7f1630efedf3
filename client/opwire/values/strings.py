"""String tensors: one buffer of bytes, and where in it each element lies."""

import base64
import contextlib
from collections.abc import Callable, Sequence
from typing import Any, Self

import numpy as np

from opwire.errors import TooLargeError, invalid, quote
from opwire.values.tensors import INT64, STRING, UINT8, Array, DType, Shape, element_path

SPAN = np.dtype(np.uint64)
MAX_BYTES = 2**32 - 1
_CHECKED_AT_ONCE = 1 << 16

Allocate = Callable[[Shape, DType], Array]


class StringTensor:
    """Element `i`, in row-major order, is `data[starts[i] : starts[i] + lengths[i]]`.

    `spans` has the tensor's shape, and holds each start and length in one word, of which 0 is the empty string. Spans
    may overlap and leave gaps, so moving strings is moving words. `ends` is None unless the tensor is packed: its
    elements then fill `data` in order, as they do on the wire.
    """

    __slots__ = ("__weakref__", "data", "ends", "spans")
    dtype = STRING

    def __init__(self, data: Array, spans: Array, ends: Array | None = None) -> None:
        """Nothing is checked. `spans` is contiguous."""
        self.data, self.spans, self.ends = data, spans, ends

    @classmethod
    def from_ends(cls, data: Array, ends: Array, allocate: Allocate = np.empty) -> Self:
        """From bytes and the int64 end of each element, in the tensor's shape. Untrusted ends go by `check_ends`."""
        flat = ends.reshape(-1)
        total = int(flat[-1]) if flat.size else 0
        check_total_bytes(total)
        tensor = cls(data[:total], allocate(ends.shape, SPAN), ends)
        starts = tensor.starts
        starts[:1], starts[1:] = 0, flat[:-1]
        np.subtract(flat, starts, out=tensor.lengths, casting="unsafe")
        return tensor

    @classmethod
    def from_items(cls, items: Sequence[bytes], shape: Shape | None = None) -> Self:
        """From the elements in row-major order; by default a vector."""
        ends = np.fromiter(map(len, items), INT64, len(items)).cumsum()
        data = np.frombuffer(bytearray().join(items), UINT8)
        return cls.from_ends(data, ends if shape is None else ends.reshape(shape))

    @property
    def shape(self) -> Shape:
        return self.spans.shape

    @property
    def ndim(self) -> int:
        return self.spans.ndim

    @property
    def size(self) -> int:
        return self.spans.size

    @property
    def nbytes(self) -> int:
        return self.data.nbytes + self.spans.nbytes

    @property
    def bounds(self) -> Array:
        """The spans as a contiguous uint32 matrix, with a row of (start, length) for each element."""
        return self.spans.reshape(-1).view(np.uint32).reshape(-1, 2)

    @property
    def starts(self) -> Array:
        return self.bounds[:, 0]

    @property
    def lengths(self) -> Array:
        return self.bounds[:, 1]

    def reshape(self, *shape: Any) -> Self:
        ends = None if self.ends is None else self.ends.reshape(*shape)
        return type(self)(self.data, self.spans.reshape(*shape), ends)

    def __getitem__(self, rows: Any) -> Self:
        return type(self)(self.data, np.asarray(self.spans[rows], order="C"))

    def copy(self) -> Self:
        """Packed, in memory of its own."""
        return self.from_items(self.items(), self.shape)

    def item(self, position: int = 0) -> bytes:
        """The element at a position in row-major order."""
        start, length = self.bounds[position].tolist()
        return self.data[start : start + length].tobytes()

    def items(self, part: slice = slice(None)) -> list[bytes]:
        """The elements in row-major order, as Python objects."""
        starts = self.starts[part].astype(INT64)
        ends = starts + self.lengths[part]
        first, last = (int(starts.min()), int(ends.max())) if starts.size else (0, 0)
        data = self.data[first:last].tobytes()  # Slicing bytes is several times quicker than slicing an array.
        return [data[start:end] for start, end in zip((starts - first).tolist(), (ends - first).tolist(), strict=True)]

    def to_objects(self) -> Array:
        """An object array of `bytes`, as TensorFlow returns."""
        return np.fromiter(self.items(), object, self.size).reshape(self.shape)

    def wire_parts(self) -> dict[str, Array]:
        """`bytes` and `ends`. A server packs its results beforehand, without Python objects."""
        if self.ends is None:
            return self.copy().wire_parts()
        return {"bytes": self.data, "ends": self.ends}

    def __repr__(self) -> str:
        return f"<StringTensor {list(self.shape)}>"


def check_total_bytes(nbytes: int) -> None:
    if nbytes > MAX_BYTES:
        raise TooLargeError(f"the strings take {nbytes:,} bytes, and one tensor's may take {MAX_BYTES:,}")


def check_ends(ends: Array, nbytes: int, path: str) -> None:
    """Checks that the ends rise from 0 to `nbytes`. Nothing after this checks a bound."""
    flat, previous = ends.reshape(-1), 0
    for start in range(0, flat.size, _CHECKED_AT_ONCE):
        block = flat[start : start + _CHECKED_AT_ONCE]
        before = np.concatenate([[previous], block[:-1]])
        if (falls := block < before).any():
            at = int(falls.argmax())
            where = element_path(f"{path}.ends", start + at, ends.shape)
            raise invalid(where, f"= {block[at]} is less than {before[at]}, where that string starts")
        previous = int(block[-1])
    if previous != nbytes:
        raise invalid(f"{path}.ends", f"ends at {previous:,}, but {path}.bytes has {nbytes:,} bytes")


def encode_elements(elements: list[Any], path_of: Callable[[int], str]) -> list[bytes]:
    """The bytes of each. `path_of` names a position for an error."""
    kinds = set(map(type, elements))
    if kinds <= {bytes}:
        return elements
    if kinds == {str}:
        with contextlib.suppress(UnicodeEncodeError):
            return list(map(str.encode, elements))
    items: list[bytes] = []
    for element in elements:
        try:
            items.append(_encode(element))
        except ValueError as error:
            raise invalid(path_of(len(items)), f"= {quote(element)} {error}") from None
    return items


def _encode(item: Any) -> bytes:
    """The bytes of a `str`, of `bytes` or of `{"b64": ...}`. A ValueError says what is wrong with anything else."""
    if isinstance(item, str):
        try:
            return item.encode()
        except UnicodeEncodeError:
            raise ValueError("has a lone surrogate, which UTF-8 cannot hold; send bytes") from None
    if isinstance(item, bytes):
        return item
    if not is_base64(item):
        raise ValueError('is not a string or {"b64": "..."}' if type(item) is dict else "is not a string")
    try:
        return base64.b64decode(item["b64"], validate=True)
    except (TypeError, ValueError):
        raise ValueError("is not valid base64") from None


def is_base64(node: Any) -> bool:
    return type(node) is dict and node.keys() == {"b64"}
