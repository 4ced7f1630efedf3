"""The two sparse types, and their conversions to and from dense arrays and SciPy."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from opwire.errors import InvalidArgumentError, invalid
from opwire.values.foreign_arrays import is_of, to_array
from opwire.values.tensors import INT32, INT64, Array, DType, Shape, element_path

CSR_PARTS = ("dense_shape", "batch_pointers", "row_pointers", "col_indices", "values")
_BLOCK = 1 << 15
"""Large arrays are examined so many elements at a time, to keep temporary arrays small."""


def check_fits(array: Array, dtype: DType, path: str) -> None:
    """Checks that an array holds integers, and that each has a value in `dtype`."""
    if not array.size:
        return
    if array.dtype.kind not in "iu":
        raise invalid(path, f"must hold integers, not {array.dtype}")
    if np.can_cast(array.dtype, dtype):
        return
    limits = np.iinfo(dtype)
    if limits.min <= int(array.min()) and int(array.max()) <= limits.max:
        return
    flat = array.reshape(-1)
    for start in range(0, flat.size, _BLOCK):
        block = flat[start : start + _BLOCK]
        if (outside := (block < limits.min) | (block > limits.max)).any():
            first = start + int(outside.argmax())
            raise invalid(element_path(path, first, array.shape), f"= {flat[first]} does not fit {dtype}")


def _index_array(data: ArrayLike, dtype: DType, path: str) -> Array:
    array = to_array(data, path)
    if array.dtype == dtype:
        return array
    check_fits(array, dtype, path)
    return array.astype(dtype)


def _require_scipy(matrix: Any) -> None:
    if not is_of(matrix, "scipy.sparse", "sparray", "spmatrix"):
        raise invalid("matrix", f"is a {type(matrix).__name__}, not a SciPy sparse matrix; see from_dense and to_scipy")


def _canonical_csr(matrix: Any) -> Any:
    """A SciPy matrix as CSR with sorted columns and repeats summed, leaving the original as it was."""
    if matrix.format == "coo" or not getattr(matrix, "has_canonical_format", True):
        matrix = matrix.tocsr(copy=True)
    else:
        matrix = matrix.tocsr()
    matrix.sum_duplicates()
    return matrix


class _Sparse:
    values: Array
    dense_shape: Array

    @property
    def shape(self) -> Shape:
        return tuple(self.dense_shape.tolist())

    @property
    def dtype(self) -> DType:
        return self.values.dtype

    @property
    def nnz(self) -> int:
        """The number of stored entries, zeros included."""
        return self.values.size

    def to_dense(self) -> Array:
        raise NotImplementedError

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        if copy is False:
            raise ValueError("a sparse value cannot be viewed as dense without a copy")
        return np.asarray(self.to_dense(), dtype)

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.dtype}{self.dense_shape.tolist()} with {self.nnz:,} stored entries>"


@dataclass(init=False, repr=False, eq=False)
class SparseTensor(_Sparse):
    """Entries by coordinate: `values[k]` stands at `indices[k]`, in any order."""

    indices: Array
    values: Array
    dense_shape: Array

    def __init__(self, indices: ArrayLike, values: ArrayLike, dense_shape: ArrayLike) -> None:
        self.indices = _index_array(indices, INT64, "indices")
        self.values = to_array(values, "values")
        self.dense_shape = _index_array(dense_shape, INT64, "dense_shape")
        if self.indices.shape == (0,):
            self.indices = self.indices.reshape(0, self.dense_shape.size)

    @classmethod
    def from_dense(cls, dense: ArrayLike) -> Self:
        """The entries that are not zero."""
        array = to_array(dense, "dense")
        stored = array != 0
        return cls(np.argwhere(stored), array[stored], array.shape)

    @classmethod
    def from_scipy(cls, matrix: Any) -> Self:
        """Any SciPy format. Repeated entries are summed; stored zeros are kept."""
        _require_scipy(matrix)
        # CSR's counting sort is the quick way to row-major order, unless the rows far outnumber the entries.
        if matrix.ndim == 2 and (matrix.format == "csr" or matrix.shape[0] <= 8 * matrix.nnz):
            entries = _canonical_csr(matrix).tocoo(copy=False)
        else:
            entries = matrix.tocoo(copy=True)
            entries.sum_duplicates()
        return cls(np.stack(entries.coords, axis=1, dtype=INT64), entries.data, matrix.shape)

    def to_dense(self) -> Array:
        """A NumPy array, with zero or the empty string for missing entries. A repeated index is an error."""
        dense = np.full(self.shape, b"", object) if self.dtype == object else np.zeros(self.shape, self.dtype)
        outside = ((self.indices < 0) | (self.indices >= self.dense_shape)).any(axis=1)
        if outside.any():
            first = int(outside.argmax())
            raise invalid(f"indices[{first}]", f"= {self.indices[first].tolist()} is outside {list(self.shape)}")
        offsets = self.indices @ (np.array(dense.strides, INT64) // dense.itemsize)
        order = np.argsort(offsets, kind="stable")
        if (repeats := np.flatnonzero(np.diff(offsets[order]) == 0)).size:
            first, second = order[repeats[0] : repeats[0] + 2]
            raise invalid(f"indices[{second}]", f"= {self.indices[second].tolist()} repeats indices[{first}]")
        dense.reshape(-1)[offsets] = self.values
        return dense

    def to_scipy(self) -> Any:
        """A `scipy.sparse.coo_array`."""
        import scipy.sparse

        return scipy.sparse.coo_array((self.values, tuple(self.indices.T)), shape=self.shape, copy=True)


@dataclass(init=False, repr=False, eq=False)
class CSRMatrix(_Sparse):
    """A matrix or a batch of them in compressed rows, as TensorFlow stores it.

    Matrix `b` owns the entries from `batch_pointers[b]` to `batch_pointers[b + 1]`. `row_pointers` is flat, with
    rows + 1 pointers for each matrix, counting from 0 in each. `batch_pointers` may be None: it follows from those.
    """

    dense_shape: Array
    batch_pointers: Array
    row_pointers: Array
    col_indices: Array
    values: Array

    def __init__(
        self,
        dense_shape: ArrayLike,
        batch_pointers: ArrayLike | None,
        row_pointers: ArrayLike,
        col_indices: ArrayLike,
        values: ArrayLike,
    ) -> None:
        self.dense_shape = _index_array(dense_shape, INT64, "dense_shape")
        self.row_pointers = _index_array(row_pointers, INT32, "row_pointers")
        self.col_indices = _index_array(col_indices, INT32, "col_indices")
        self.values = to_array(values, "values")
        if batch_pointers is None:
            batches, rows, _ = csr_dimensions(self.dense_shape, self.row_pointers.shape, "")
            batch_pointers = np.empty(batches + 1, INT64)
            for place, block in implied_batch_pointer_blocks(self.row_pointers, rows):
                batch_pointers[place] = block
        self.batch_pointers = _index_array(batch_pointers, INT32, "batch_pointers")

    @classmethod
    def from_dense(cls, dense: ArrayLike) -> Self:
        """The entries that are not zero, from an array of rank 2 or 3."""
        array = to_array(dense, "dense")
        if array.ndim not in (2, 3):
            raise invalid("dense", f"must have rank 2 or 3, not the shape {list(array.shape)}")
        stored = array != 0
        pointers = np.zeros((*array.shape[:-2], array.shape[-2] + 1), INT64)
        np.cumsum(stored.sum(axis=-1), axis=-1, out=pointers[..., 1:])
        return cls(array.shape, None, pointers.reshape(-1), np.nonzero(stored)[-1], array[stored])

    @classmethod
    def from_scipy(cls, matrix: Any) -> Self:
        """Any SciPy format. Repeated entries are summed; stored zeros are kept."""
        _require_scipy(matrix)
        if matrix.ndim != 2:
            raise invalid("matrix", f"must have rank 2, not the shape {list(matrix.shape)}")
        csr = _canonical_csr(matrix)
        return cls(csr.shape, [0, csr.nnz], csr.indptr, csr.indices[: csr.nnz], csr.data[: csr.nnz])

    @classmethod
    def stack(cls, matrices: Sequence[Any]) -> Self:
        """A batch, from CSRMatrix or SciPy matrices of one shape and dtype."""
        parts = [matrix if isinstance(matrix, CSRMatrix) else cls.from_scipy(matrix) for matrix in matrices]
        kinds = sorted({f"{part.dtype}{list(part.shape)}" for part in parts})
        if len(kinds) != 1 or len(parts[0].shape) != 2:
            raise InvalidArgumentError(f"stack needs rank-2 matrices of one shape and dtype, not {kinds}")
        joined = (np.concatenate([getattr(part, name) for part in parts]) for name in CSR_PARTS[2:])
        return cls((len(parts), *parts[0].shape), None, *joined)

    def parts(self) -> dict[str, Array]:
        """The five arrays by name."""
        return {name: getattr(self, name) for name in CSR_PARTS}

    def to_sparse_tensor(self) -> SparseTensor:
        """The same entries by coordinate."""
        batches, rows, _ = csr_dimensions(self.dense_shape, self.row_pointers.shape, "")
        pointers = self.row_pointers.reshape(batches, rows + 1).astype(INT64)
        lengths = np.diff(pointers).reshape(-1)
        if pointers[:, 0].any() or (lengths < 0).any() or lengths.sum() != self.col_indices.size:
            raise invalid("row_pointers", f"must rise from 0 in each matrix and cover {self.col_indices.size} entries")
        leading = np.unravel_index(np.repeat(np.arange(lengths.size), lengths), self.shape[:-1])
        return SparseTensor(np.stack([*leading, self.col_indices], axis=1), self.values, self.dense_shape)

    def to_dense(self) -> Array:
        """A NumPy array, with zero for missing entries."""
        return self.to_sparse_tensor().to_dense()

    def to_scipy(self, index: int | None = None) -> Any:
        """A `scipy.sparse.csr_array`; `index` picks one matrix of a batch."""
        import scipy.sparse

        batches, rows, columns = csr_dimensions(self.dense_shape, self.row_pointers.shape, "")
        index = 0 if index is None and batches == 1 else index
        if index is None or not 0 <= index < batches:
            raise invalid("index", f"= {index} must pick one matrix of the batch, in [0, {batches})")
        entries = slice(*self.batch_pointers[index : index + 2])
        pointers = self.row_pointers.reshape(batches, rows + 1)[index]
        arrays = self.values[entries], self.col_indices[entries], pointers
        matrix = scipy.sparse.csr_array(arrays, shape=(rows, columns), copy=True)
        matrix.check_format()  # SciPy would follow a bad index out of its arrays.
        return matrix


def csr_dimensions(dense_shape: Array, pointers_shape: Shape, prefix: str) -> tuple[int, int, int]:
    """Batches, rows and columns, after checking them against the number of row pointers."""
    if dense_shape.shape not in ((2,), (3,)):
        raise invalid(f"{prefix}dense_shape", f"must list 2 or 3 dimensions, not have shape {list(dense_shape.shape)}")
    *batch, rows, columns = dimensions = dense_shape.tolist()
    for axis, size in enumerate(dimensions):
        if not 0 <= size < 2**31:
            raise invalid(f"{prefix}dense_shape[{axis}]", f"= {size} is not in [0, 2**31), as CSR requires")
    batches = math.prod(batch)
    if pointers_shape != (batches * (rows + 1),):
        raise invalid(
            f"{prefix}row_pointers",
            f"must have the shape [{batches * (rows + 1)}] (rows + 1 for each matrix), not {list(pointers_shape)}",
        )
    return batches, rows, columns


def implied_batch_pointer_blocks(row_pointers: Array, rows: int) -> Iterator[tuple[slice, Array]]:
    """The batch pointers that follow from the row pointers: each block's place among them, and its int64 values."""
    counts, before = row_pointers[rows :: rows + 1], 0
    for start in range(0, max(counts.size, 1), _BLOCK):
        # A block begins with the last pointer of the one before.
        block = np.concatenate([[before], counts[start : start + _BLOCK]], dtype=INT64).cumsum()
        before = block[-1]
        yield slice(start, start + block.size), block


def csr_of(parts: dict[str, Any]) -> CSRMatrix:
    """A matrix of these five parts, unread: on a server they may be in a GPU's memory."""
    matrix = object.__new__(CSRMatrix)
    vars(matrix).update(parts)
    return matrix
