"""Other libraries' dense arrays as NumPy's. None is imported: a caller who holds its arrays has imported it already."""

import sys
from typing import Any, cast

import numpy as np

from opwire.errors import invalid
from opwire.values.strings import StringTensor
from opwire.values.tensors import BFLOAT16, NAMES, Array


def is_of(value: Any, module: str, *class_names: str) -> bool:
    return any(isinstance(value, getattr(sys.modules.get(module), name, ())) for name in class_names)


def to_array(value: Any, path: str) -> Array:
    """Refuses what would change on the way."""
    if type(value) in (np.ndarray, StringTensor):
        return cast(Array, value)
    if is_of(value, "torch", "Tensor"):
        return _from_torch(value.detach(), path)
    if is_of(value, "pandas", "DataFrame"):
        return _from_frame(value, path)
    if is_of(value, "pandas", "Series", "Index") or is_of(value, "pandas.api.extensions", "ExtensionArray"):
        return _from_column(value, path, "")
    if hasattr(value, "__dlpack__") and not hasattr(value, "__array__"):
        return np.from_dlpack(value)
    array = np.asanyarray(value)
    if is_of(array, "numpy.ma", "MaskedArray"):
        raise invalid(path, "is a masked array, whose mask would be lost; pass .filled(value) or .compressed()")
    if array.dtype.kind in "SU" and not isinstance(value, np.ndarray):
        return np.array(value, object)  # NumPy's own strings lose their trailing NULs.
    if array.dtype == object and not isinstance(value, np.ndarray) and not holds_strings(array):
        raise invalid(path, f"is a {type(value).__name__}, which cannot be read as a dense tensor of numbers")
    return np.asarray(array)


def holds_strings(array: Array) -> bool:
    """An array of objects is judged by its first, and if it has none, is taken for what a call returned."""
    if array.dtype == object:
        return not array.size or isinstance(array.flat[0], str | bytes)
    return array.dtype.kind in "SUT"


def _from_torch(tensor: Any, path: str) -> Array:
    torch = sys.modules["torch"]
    if tensor.dtype == torch.bfloat16:  # Which `numpy()` refuses.
        return _from_torch(tensor.resolve_neg().view(torch.int16), path).view(BFLOAT16)
    try:
        return np.asarray(tensor.numpy(force=True))
    except TypeError:
        raise invalid(path, f"is a {tensor.layout} tensor of {tensor.dtype}, which opwire lacks here") from None


def _from_column(column: Any, path: str, where: str) -> Array:
    if not isinstance(column.dtype, np.dtype) and column.isna().any():
        raise invalid(path, f"has missing values{where}; fill or drop them first")
    return np.asarray(column.to_numpy())


def _from_frame(frame: Any, path: str) -> Array:
    columns = [_from_column(column, path, f" in {name!r}") for name, column in frame.items()]
    if not columns:
        return np.asarray(frame.to_numpy())
    if all(map(holds_strings, columns)):
        return np.stack(columns, axis=1)
    for name, column in zip(frame.columns, columns, strict=True):
        if column.dtype not in NAMES:
            raise invalid(path, f"has the column {name!r} of dtype {column.dtype}, which is not numeric")
    table = np.stack(columns, axis=1)
    for name, column, common in zip(frame.columns, columns, table.T, strict=True):
        if column.dtype.kind in "iu" and common.dtype.kind not in "iu" and (abs(common) >= 2**53).any():
            raise invalid(path, f"has the column {name!r}, whose integers would be rounded as {table.dtype}")
    return table
