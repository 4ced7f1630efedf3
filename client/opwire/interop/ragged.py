"""Ragged values as TensorFlow stores them: flat values, and row splits for each level, outermost first."""

import itertools
from typing import Any

import numpy as np

from opwire.errors import invalid
from opwire.values.foreign_arrays import is_of
from opwire.values.tensors import INT64, Array


def to_ragged(value: Any, levels: int, path: str) -> tuple[Any, list[Array]]:
    """From a tf.RaggedTensor, an Arrow list array, or any sequence of rows."""
    splits = []
    for _ in range(levels):
        value, row_splits = _outer_level(value, path)
        splits.append(row_splits)
    return value, splits


def _outer_level(value: Any, path: str) -> tuple[Any, Array]:
    if is_of(value, "tensorflow", "RaggedTensor"):
        return value.values, value.row_splits.numpy()
    if is_of(value, "pyarrow", "ChunkedArray"):
        value = value.combine_chunks()
    if is_of(value, "pyarrow", "ListArray", "LargeListArray"):
        if value.null_count:
            raise invalid(path, "has missing rows; fill or drop them first")
        offsets = value.offsets.to_numpy()
        return value.flatten(), offsets - offsets[0]
    try:
        rows = list(value)
        if any(isinstance(row, str | bytes) for row in rows):
            raise TypeError
        splits = np.cumsum([0, *map(len, rows)], dtype=INT64)
    except TypeError:
        raise invalid(path, "is ragged in the signature, so it must be a list of rows") from None
    if rows and all(type(row) is np.ndarray and row.dtype.kind not in "OSUT" for row in rows):
        return np.concatenate([row for row in rows if len(row)] or rows), splits  # An empty row is often float64.
    return list(itertools.chain.from_iterable(rows)), splits
