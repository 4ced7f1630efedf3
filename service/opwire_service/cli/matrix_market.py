"""Matrix Market files, through SciPy."""

import io
import re
from typing import Any

import numpy as np
import scipy.io

from opwire.errors import quote
from opwire.sparse import SparseTensor
from opwire.tensors import Array

_WHOLE = r"[+-]?+\d++"
_REAL = r"[+-]?+(?:(?:\d++\.?+\d*+|\.\d++)(?:[eE][+-]?+\d++)?+|(?i:nan|inf(?:inity)?+))"
_FIELDS = {"pattern": [], "integer": [_WHOLE], "unsigned-integer": [_WHOLE], "complex": [_REAL, _REAL]}
_PREAMBLE = re.compile(r"(?:[ \t]*+(?:%.*+)?+\n)*+.*+\n")


def read(text: str) -> Array | SparseTensor:
    """Stored zeros are kept, symmetric halves are filled in, and repeated entries are summed."""
    text = text.rstrip() + "\n"
    content = text.lstrip().encode()
    _, _, _, layout, field, symmetry = scipy.io.mminfo(io.BytesIO(content))
    # SciPy stops reading a line at the first thing it does not expect, and would take "1,5" for 1.
    numbers = [r"\d++"] * (2 * (layout == "coordinate")) + _FIELDS.get(field, [_REAL])
    preamble = _PREAMBLE.match(text)
    entry = r"[ \t]++".join(numbers)
    entries = re.compile(rf"(?:[ \t]*+(?:{entry}[ \t]*+)?+\n)*+")
    matched = entries.match(text, preamble.end() if preamble else 0)
    if matched and matched.end() < len(text):
        line, number = text[matched.end() :].partition("\n")[0], text.count("\n", 0, matched.end()) + 1
        raise ValueError(
            f"line {number} is {quote(line)}, but each entry of this {field} matrix is {len(numbers)} plain numbers"
        )

    matrix = scipy.io.mmread(io.BytesIO(content), spmatrix=False)
    if isinstance(matrix, np.ndarray):
        return matrix
    sparse = SparseTensor.from_scipy(matrix)
    if symmetry != "general" and sparse.nnz != matrix.nnz:
        raise ValueError(f"it is {symmetry}, but lists an entry twice or on both sides of the diagonal")
    return sparse


def write(value: Array | SparseTensor) -> bytes:
    if len(value.shape) != 2 and (isinstance(value, SparseTensor) or len(value.shape) != 1):
        raise ValueError(f"Matrix Market holds a matrix, not the shape {list(value.shape)}")
    widest = np.complex128 if value.dtype.kind == "c" else np.int64 if value.dtype.kind in "biu" else np.float64
    dtype = value.dtype if value.dtype.itemsize >= 8 else widest
    matrix: Any
    if isinstance(value, SparseTensor):
        matrix = SparseTensor(value.indices, value.values.astype(dtype), value.dense_shape).to_scipy()
    else:
        matrix = (value[:, None] if value.ndim == 1 else value).astype(dtype)
    scipy.io.mmwrite(out := io.BytesIO(), matrix, symmetry="general")
    return out.getvalue()
