"""From what a caller holds to opwire's own values: an array, a literal or a sparse type."""

import sys
from typing import Any, TypeAlias

import numpy as np

from opwire.errors import invalid
from opwire.interop import strings
from opwire.values.foreign_arrays import holds_strings, is_of, to_array
from opwire.values.literals import NON_FINITE, Literal
from opwire.values.sparse import CSRMatrix, SparseTensor
from opwire.values.strings import StringTensor
from opwire.values.tensors import CSR_VALUES, NAMES, Array

_PLAIN = frozenset({bool, int, float, complex, str, bytes, type(None)})

Value: TypeAlias = Array | StringTensor | Literal | SparseTensor | CSRMatrix


def to_value(value: Any, path: str, kind: str | None = None) -> Value:
    """`kind` is the form that is wanted, where there is a choice: "sparse" or "csr"."""
    if type(value) in _PLAIN:
        return _typed_if_text(Literal(value, path))
    if isinstance(value, list | tuple | range):
        return _from_lists(list(value), path)
    if type(value) is not np.ndarray:
        value = _from_library(value, path, kind)
    if type(value) is np.ndarray and holds_strings(value):
        return strings.from_array(value, path)
    if isinstance(value, SparseTensor) and holds_strings(value.values):
        return value
    if isinstance(value, CSRMatrix) and kind == "sparse":
        value = value.to_sparse_tensor()
    if value.dtype not in NAMES and (value.dtype.isnative or value.dtype.newbyteorder() not in NAMES):
        raise invalid(path, f"has the dtype {value.dtype}; tensors hold one of: {', '.join(NAMES.values())}")
    converted: Value = value
    return converted


def _typed_if_text(literal: Literal) -> Literal | StringTensor:
    """Text that only spells "NaN" or an infinity may be numbers, as in JSON, so its use decides."""
    if not literal.size or not literal.kinds <= {str, bytes} or NON_FINITE.issuperset(items := literal.items):
        return literal
    return strings.from_array(np.fromiter(items, object, len(items)).reshape(literal.shape), literal.path)


def _from_lists(lists: list[Any], path: str) -> Value:
    literal = Literal(lists, path)
    if literal.kinds <= _PLAIN:
        return _typed_if_text(literal)
    arrays = [to_value(item, path) if type(item) not in _PLAIN else None for item in literal.items]
    arrays = [array.to_objects() if isinstance(array, StringTensor) else array for array in arrays]
    if not all(array is None or isinstance(array, np.ndarray) for array in arrays):
        raise invalid(path, "is a list, which may hold only numbers, strings and dense arrays")
    typed: list[Any] = arrays
    if len({None if array is None else (array.dtype, array.shape) for array in typed}) == 1:
        return to_value(np.stack(typed).reshape(literal.shape + typed[0].shape), path)
    # Of mixed types, they count as the numbers that they hold.
    items = [item if array is None else array.tolist() for item, array in zip(literal.items, typed, strict=True)]
    mixed = Literal(items, path)
    mixed.shape = literal.shape + mixed.shape[1:]
    return _typed_if_text(mixed)


def _from_library(value: Any, path: str, kind: str | None) -> Any:
    if isinstance(value, SparseTensor | CSRMatrix):
        return value
    if strings.is_arrow_strings(value):
        return strings.from_arrow(value, path)
    if is_of(value, "scipy.sparse", "sparray", "spmatrix"):
        return _from_scipy(value, kind)
    if is_of(value, "torch", "Tensor") and value.layout != sys.modules["torch"].strided:
        return _from_torch(value.detach(), path)
    if is_of(value, "tensorflow", "SparseTensor"):
        return SparseTensor(value.indices, value.values, value.dense_shape)
    if is_of(value, "sparse", "SparseArray"):
        if value.fill_value != 0:
            raise invalid(path, f"has the fill value {value.fill_value}, but a missing entry counts as 0 here")
        entries = value.asformat("coo")
        return SparseTensor(entries.coords.T, entries.data, entries.shape)
    return to_array(value, path)


def _from_scipy(matrix: Any, kind: str | None) -> SparseTensor | CSRMatrix:
    suits_csr = matrix.ndim == 2 and matrix.dtype in CSR_VALUES and max(matrix.shape) < 2**31
    # Where either form will do, CSR's row pointers must not dwarf the entries.
    if kind == "csr" or (kind is None and suits_csr and matrix.shape[0] <= max(8 * matrix.nnz, 1 << 20)):
        return CSRMatrix.from_scipy(matrix) if matrix.ndim == 2 else SparseTensor.from_scipy(matrix)
    return SparseTensor.from_scipy(matrix)


def _from_torch(tensor: Any, path: str) -> SparseTensor | CSRMatrix:
    if tensor.dense_dim():
        raise invalid(path, "is a hybrid sparse tensor; pass .to_dense().to_sparse(), which has one value an entry")
    if tensor.layout == sys.modules["torch"].sparse_csr and tensor.ndim in (2, 3):
        parts = tensor.crow_indices(), tensor.col_indices(), tensor.values()
        matrix = CSRMatrix(tensor.shape, None, *(part.reshape(-1) for part in parts))
        return matrix if matrix.dtype in CSR_VALUES else matrix.to_sparse_tensor()
    entries = tensor.to_sparse_coo().coalesce()
    return SparseTensor(entries.indices().T, entries.values(), tensor.shape)
