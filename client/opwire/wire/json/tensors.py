"""Arrays from parsed JSON: literals, and typed tensors as `{"dtype", "shape", "data"}`."""

import math
from typing import Any

import numpy as np

from opwire.errors import invalid, quote, suggest
from opwire.values.checkpoints import Checkpoint, never_stop
from opwire.values.literals import BadElementError, Literal
from opwire.values.long_lists import Chunk
from opwire.values.tensors import INT64, MAX_RANK, STRING, Array, DType, count_bytes, dtype_named, part_dtype

_TENSOR_KEYS = ("dtype", "shape", "data")


class JsonLiteral(Literal):
    """A literal from JSON, where an infinite float can only come from a number that is too large, such as 1e400."""

    __slots__ = ()

    def _convert(self, chunk: Chunk, dtype: DType) -> Array:
        try:
            array = super()._convert(chunk, dtype)
        except BadElementError:
            _refuse_infinite_floats(chunk, dtype)
            raise
        if dtype.kind not in "biu" and np.count_nonzero(np.isinf(array)):
            _refuse_infinite_floats(chunk, dtype)
        return array


def _refuse_infinite_floats(chunk: Chunk, dtype: DType) -> None:
    items = chunk.elements()
    for infinity in (math.inf, -math.inf):
        if infinity in items:
            complaint = f'overflows {dtype}: it is past 1.8e308; write "Infinity" for an infinity'
            raise BadElementError(items.index(infinity), complaint)


def read_tensor(node: dict[str, Any], path: str, checkpoint: Checkpoint = never_stop) -> Any:
    """The array or `StringTensor` that a typed tensor describes."""
    for key in node:
        if key not in _TENSOR_KEYS:
            raise invalid(path, f"has the unknown key {quote(key)}; {suggest(key, _TENSOR_KEYS)}")
    if "dtype" not in node or "data" not in node:
        raise invalid(path, 'must have both "dtype" and "data" to be a typed tensor')
    dtype = dtype_named(node["dtype"], f"{path}.dtype")
    data = JsonLiteral(node["data"], path, checkpoint)
    nesting = data.shape
    if dtype.kind == "c" and data.size:
        if nesting[-1:] != (2,):
            raise invalid(f"{path}.data", f"must end in [re, im] pairs for {dtype}, not have shape {list(nesting)}")
        nesting = nesting[:-1]
    shape = nesting if node.get("shape") is None else _read_shape(node["shape"], f"{path}.shape")
    count_bytes(shape, dtype, path)
    # Nested lists end at the first empty level, so `[]` can stand for the shape [0, 3].
    written = shape[: shape.index(0) + 1] if 0 in shape else shape
    if nesting not in (written, (math.prod(shape),)):
        raise invalid(f"{path}.data", f"has the shape {list(nesting)}, which is neither {list(shape)} nor that, flat")
    if dtype is STRING:
        return data.to_flat_array(dtype).reshape(shape)
    return data.to_flat_array(part_dtype(dtype)).view(dtype).reshape(shape)


def _read_shape(data: Any, path: str) -> tuple[int, ...]:
    shape: Array = Literal(data, path).to_array(INT64)
    if shape.ndim != 1 or (shape < 0).any():
        raise invalid(path, f"= {quote(data)} must be a list of sizes, none negative")
    if shape.size > MAX_RANK:
        raise invalid(path, f"gives rank {shape.size}; a dense tensor's rank is at most {MAX_RANK}")
    return tuple(shape.tolist())
