"""Dense tensors: their dtypes and limits, and how to walk one in pieces."""

import itertools
import math
from collections.abc import Iterator, Sequence
from typing import Any, TypeAlias, cast

import ml_dtypes
import numpy as np
from numpy.typing import NDArray

from opwire.errors import InvalidArgumentError, TooLargeError, invalid, quote, suggest

Array: TypeAlias = NDArray[Any]
DType: TypeAlias = np.dtype[Any]
Shape: TypeAlias = tuple[int, ...]


class _StringDType:
    """The dtype of a `StringTensor`. NumPy's own for strings either drop trailing NULs or insist on UTF-8."""

    name, kind, itemsize, isnative = "string", "T", 8, True

    def __repr__(self) -> str:
        return self.name

    def __reduce__(self) -> str:
        return "STRING"


def _dtypes(*types: Any) -> tuple[DType, ...]:
    return tuple(map(np.dtype, types))


BOOL, INT32, INT64, UINT8, FLOAT32, FLOAT64 = _dtypes("bool", "int32", "int64", "uint8", "float32", "float64")
UINT32, UINT64 = _dtypes("uint32", "uint64")
SIGNED = _dtypes("int8", "int16", "int32", "int64")
INTEGERS = SIGNED + _dtypes("uint8", "uint16", "uint32", "uint64")
FLOAT16, BFLOAT16 = _dtypes("float16", ml_dtypes.bfloat16)
HALVES = frozenset({FLOAT16, BFLOAT16})
FLOATS = (FLOAT16, BFLOAT16, FLOAT32, FLOAT64)
COMPLEX = COMPLEX64, COMPLEX128 = _dtypes("complex64", "complex128")
REALS = INTEGERS + FLOATS
NUMBERS = REALS + COMPLEX
ALL = (BOOL, *NUMBERS)
STRING = cast(DType, _StringDType())
ALL_AND_STRING = (*ALL, STRING)
CSR_VALUES = (FLOAT32, FLOAT64, *COMPLEX)

# `dtype.name` is computed in Python on every use.
NAMES = {dtype: dtype.name for dtype in ALL_AND_STRING}
BY_NAME = {name: dtype for dtype, name in NAMES.items()}

MAX_RANK = 32


def dtype_named(name: Any, path: str) -> DType:
    if isinstance(name, str) and name in BY_NAME:
        return BY_NAME[name]
    raise invalid(path, f"= {quote(name)} is not a dtype; {suggest(quote(name), BY_NAME)}")


def part_dtype(dtype: DType) -> DType:
    """The dtype of a complex number's parts; any other dtype is its own."""
    return (FLOAT32 if dtype == COMPLEX64 else FLOAT64) if dtype.kind == "c" else dtype


def as_parts(array: Array) -> Array:
    """A contiguous complex array seen as real, with a last axis of (re, im)."""
    return array.reshape(-1).view(part_dtype(array.dtype)).reshape((*array.shape, 2))


def count_bytes(shape: Sequence[int], dtype: DType, what: str) -> int:
    """The size of a tensor, after checking that one of this shape can exist."""
    if len(shape) > MAX_RANK:
        raise InvalidArgumentError(f"{what} has rank {len(shape)}; a dense tensor's rank is at most {MAX_RANK}")
    nbytes = math.prod(shape) * dtype.itemsize
    # An empty array's other dimensions still have to multiply within NumPy's strides.
    if (nbytes or math.prod(filter(None, shape)) * dtype.itemsize) >= 2**63:
        raise TooLargeError(f"{what} has the shape {list(shape)}, which is too large for a dense tensor")
    return nbytes


def element_path(path: str, flat_position: int, shape: Sequence[int]) -> str:
    """`x[1, 2]` for a position in row-major order."""
    return f"{path}{[int(i) for i in np.unravel_index(flat_position, shape)]}" if shape else path


def blocks(shape: Shape, size: int) -> Iterator[tuple[Any, ...]]:
    """Indices that cut a non-empty array, in row-major order, into views of at most `size` elements."""
    axis, inner = len(shape), 1
    while axis and inner * shape[axis - 1] <= size:
        axis -= 1
        inner *= shape[axis]
    if not axis:
        yield (...,)
        return
    step = size // inner
    for outer in itertools.product(*map(range, shape[: axis - 1])):
        for start in range(0, shape[axis - 1], step):
            yield (*outer, slice(start, start + step))
