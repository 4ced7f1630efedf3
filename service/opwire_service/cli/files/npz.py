"""NumPy's .npz archives: named arrays, or one sparse array as SciPy or pydata/sparse saves it."""

from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from opwire.values.sparse import CSRMatrix, SparseTensor
from opwire.values.tensors import INT64, Array


def read(path: Path) -> dict[str, Array] | SparseTensor:
    with path.open("rb") as file, np.lib.npyio.NpzFile(file, allow_pickle=False) as archive:
        arrays = dict(archive)
    if {"fill_value", "shape", "data"} <= arrays.keys() and {"coords", "indptr"} & arrays.keys():
        return _from_pydata(arrays)
    if {"format", "shape", "data"} <= arrays.keys():
        import scipy.sparse

        matrix = scipy.sparse.load_npz(path)
        if hasattr(matrix, "check_format"):  # SciPy follows a compressed matrix's indices without a look.
            matrix.check_format()
        return SparseTensor.from_scipy(matrix)
    return arrays


def _from_pydata(arrays: dict[str, Array]) -> SparseTensor:
    if arrays["fill_value"] != 0:
        raise ValueError(f"it has the fill value {arrays['fill_value']}, but a missing entry counts as 0 here")
    if "coords" in arrays:
        return SparseTensor(arrays["coords"].T, arrays["data"], arrays["shape"])
    coords = _gcxs_coords(arrays)
    row_major = np.lexsort(coords[::-1])
    return SparseTensor(coords.T[row_major], arrays["data"][row_major], arrays["shape"])


def _gcxs_coords(arrays: dict[str, Array]) -> Array:
    """GCXS is CSR whose rows run over the compressed axes, and whose columns run over the others."""
    shape, columns = arrays["shape"], arrays["indices"]
    if columns.shape != arrays["data"].shape:
        raise ValueError(f"it has {columns.size} indices for {arrays['data'].size} values")
    row_axes = arrays["compressed_axes"].tolist()
    column_axes = [axis for axis in range(shape.size) if axis not in row_axes]
    coords = np.empty((shape.size, columns.size), INT64)
    coords[column_axes] = np.unravel_index(columns.astype(INT64), shape[column_axes])
    if row_axes:  # A vector has none.
        lengths = np.diff(arrays["indptr"].astype(INT64))
        if lengths.sum() != columns.size or (lengths < 0).any():
            raise ValueError(f"its indptr does not rise to the number of values, {columns.size}")
        coords[row_axes] = np.unravel_index(np.repeat(np.arange(lengths.size), lengths), shape[row_axes])
    return coords


def write(file: BinaryIO, arrays: dict[str, Any], result: Any) -> None:
    if isinstance(result, SparseTensor | CSRMatrix) and len(result.shape) == 2 and result.dtype != np.float16:
        import scipy.sparse

        scipy.sparse.save_npz(file, result.to_scipy(), compressed=False)
    else:
        np.savez(file, **(vars(result) if isinstance(result, SparseTensor) else arrays))
