"""From what a caller holds to opwire's own values. No other array library is imported: a caller who has its
arrays has imported it already."""

import sys
from collections.abc import Callable
from typing import Any

import numpy as np

from opwire.errors import invalid
from opwire.sparse import CSRMatrix, SparseTensor
from opwire.tensors import BFLOAT16, CSR_VALUES, NAMES, Array
from opwire.wire.literals import Literal

_PLAIN = frozenset({bool, int, float, complex, str, type(None)})


def to_value(value: Any, path: str, kind: str | None = None) -> Array | Literal | SparseTensor | CSRMatrix:
    """`kind` is the form that is wanted, where there is a choice: "sparse" or "csr"."""
    if type(value) in _PLAIN:
        return Literal(value, path)
    if isinstance(value, list | tuple | range):
        return _from_lists(list(value), path)
    if type(value) is not np.ndarray:
        value = _from_library(value, path, kind)
    if isinstance(value, CSRMatrix) and kind == "sparse":
        value = value.to_sparse_tensor()
    if value.dtype not in NAMES and (value.dtype.isnative or value.dtype.newbyteorder() not in NAMES):
        raise invalid(path, f"has the dtype {value.dtype}; tensors hold one of: {', '.join(NAMES.values())}")
    converted: Array | SparseTensor | CSRMatrix = value
    return converted


def _from_lists(lists: list[Any], path: str) -> Array | Literal:
    literal = Literal(lists, path)
    if literal.kinds <= _PLAIN:
        return literal
    arrays = [to_value(item, path) if type(item) not in _PLAIN else None for item in literal.items]
    if not all(array is None or isinstance(array, np.ndarray) for array in arrays):
        raise invalid(path, "is a list, which may hold only numbers and dense arrays")
    typed: list[Any] = arrays
    if len({None if array is None else (array.dtype, array.shape) for array in typed}) == 1:
        return np.stack(typed).reshape(literal.shape + typed[0].shape)
    # Of mixed types, they count as the numbers that they hold.
    items = [item if array is None else array.tolist() for item, array in zip(literal.items, typed, strict=True)]
    mixed = Literal(items, path)
    mixed.shape = literal.shape + mixed.shape[1:]
    return mixed


def _from_library(value: Any, path: str, kind: str | None) -> Any:
    if isinstance(value, SparseTensor | CSRMatrix):
        return value
    for module, class_name, convert in _LIBRARIES:
        if isinstance(value, getattr(sys.modules.get(module), class_name, ())):
            return convert(value, path, kind)
    if hasattr(value, "__dlpack__") and not hasattr(value, "__array__"):
        return np.from_dlpack(value)
    array = np.asanyarray(value)
    if isinstance(array, getattr(sys.modules.get("numpy.ma"), "MaskedArray", ())):
        raise invalid(path, "is a masked array, whose mask would be lost; pass .filled(value) or .compressed()")
    if array.dtype == object and not isinstance(value, np.ndarray):
        raise invalid(path, f"is a {type(value).__name__}, which cannot be read as a tensor of numbers")
    return np.asarray(array)


def _from_scipy(matrix: Any, path: str, kind: str | None) -> SparseTensor | CSRMatrix:
    suits_csr = matrix.ndim == 2 and matrix.dtype in CSR_VALUES and max(matrix.shape) < 2**31
    # Where either form will do, CSR's row pointers must not dwarf the entries.
    if kind == "csr" or (kind is None and suits_csr and matrix.shape[0] <= max(8 * matrix.nnz, 1 << 20)):
        return CSRMatrix.from_scipy(matrix) if matrix.ndim == 2 else SparseTensor.from_scipy(matrix)
    return SparseTensor.from_scipy(matrix)


def _from_torch(tensor: Any, path: str, kind: str | None) -> Array | SparseTensor | CSRMatrix:
    torch = sys.modules["torch"]

    def dense(part: Any) -> Array:
        if part.dtype == torch.bfloat16:  # Which `numpy()` refuses.
            return dense(part.resolve_neg().view(torch.int16)).view(BFLOAT16)
        try:
            return np.asarray(part.numpy(force=True))
        except TypeError:
            raise invalid(path, f"has the dtype {part.dtype}, which opwire lacks") from None

    tensor = tensor.detach()
    if tensor.layout == torch.strided:
        return dense(tensor)
    if tensor.dense_dim():
        raise invalid(path, "is a hybrid sparse tensor; pass .to_dense().to_sparse(), which has one value an entry")
    if tensor.layout == torch.sparse_csr and tensor.ndim in (2, 3):
        parts = tensor.crow_indices(), tensor.col_indices(), tensor.values()
        matrix = CSRMatrix(tensor.shape, None, *(dense(part).reshape(-1) for part in parts))
        return matrix if matrix.dtype in CSR_VALUES else matrix.to_sparse_tensor()
    entries = tensor.to_sparse_coo().coalesce()
    return SparseTensor(dense(entries.indices()).T, dense(entries.values()), tensor.shape)


def _from_tensorflow(tensor: Any, path: str, kind: str | None) -> SparseTensor:
    return SparseTensor(tensor.indices, tensor.values, tensor.dense_shape)


def _from_pydata(array: Any, path: str, kind: str | None) -> SparseTensor:
    if array.fill_value != 0:
        raise invalid(path, f"has the fill value {array.fill_value}, but a missing entry counts as 0 here")
    entries = array.asformat("coo")
    return SparseTensor(entries.coords.T, entries.data, entries.shape)


def _from_series(series: Any, path: str, kind: str | None) -> Array:
    if not isinstance(series.dtype, np.dtype) and series.hasnans:
        raise invalid(path, f"has missing values in {series.name!r}; fill or drop them first")
    return np.asarray(series.to_numpy())


def _from_frame(frame: Any, path: str, kind: str | None) -> Array:
    columns = [_from_series(column, path, kind) for _, column in frame.items()]
    if not columns:
        return np.asarray(frame.to_numpy())
    for name, column in zip(frame.columns, columns, strict=True):
        if column.dtype not in NAMES:
            raise invalid(path, f"has the column {name!r} of dtype {column.dtype}, which is not numeric")
    table = np.stack(columns, axis=1)
    for name, column, common in zip(frame.columns, columns, table.T, strict=True):
        if column.dtype.kind in "iu" and common.dtype.kind not in "iu" and (abs(common) >= 2**53).any():
            raise invalid(path, f"has the column {name!r}, whose integers would be rounded as {table.dtype}")
    return table


_LIBRARIES: list[tuple[str, str, Callable[[Any, str, str | None], Any]]] = [
    ("scipy.sparse", "sparray", _from_scipy),
    ("scipy.sparse", "spmatrix", _from_scipy),
    ("torch", "Tensor", _from_torch),
    ("tensorflow", "SparseTensor", _from_tensorflow),
    ("sparse", "SparseArray", _from_pydata),
    ("pandas", "Series", _from_series),
    ("pandas", "DataFrame", _from_frame),
]
