"""Other libraries' strings as a StringTensor."""

from typing import Any

import numpy as np

from opwire.errors import invalid
from opwire.values.foreign_arrays import is_of
from opwire.values.strings import StringTensor, encode_elements
from opwire.values.tensors import INT32, INT64, UINT8, Array, element_path

_ARROW_OFFSETS = {"string": INT32, "binary": INT32, "large_string": INT64, "large_binary": INT64}


def from_array(array: Array, path: str) -> StringTensor:
    items = encode_elements(array.reshape(-1).tolist(), lambda position: element_path(path, position, array.shape))
    return StringTensor.from_items(items, array.shape)


def is_arrow_strings(value: Any) -> bool:
    return is_of(value, "pyarrow", "Array", "ChunkedArray") and str(value.type) in _ARROW_OFFSETS


def from_arrow(column: Any, path: str) -> StringTensor:
    """Arrow stores strings as the wire does, so the bytes are not copied."""
    if column.null_count:
        raise invalid(path, "has missing values; fill or drop them first")
    if not len(column):
        return StringTensor.from_items([])
    if is_of(column, "pyarrow", "ChunkedArray"):
        column = column.combine_chunks()
    _, offset_buffer, data_buffer = column.buffers()
    offsets = np.frombuffer(offset_buffer, _ARROW_OFFSETS[str(column.type)], column.offset + len(column) + 1)
    offsets = offsets[column.offset :].astype(INT64)
    data = np.frombuffer(data_buffer or b"", UINT8)[offsets[0] : offsets[-1]]
    return StringTensor.from_ends(data, offsets[1:] - offsets[0])
