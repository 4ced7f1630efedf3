"""TensorFlow's dtypes, shapes and constant tensors as ours."""

from typing import Any

import numpy as np

from opwire.values.tensors import BOOL, BY_NAME, HALVES, MAX_RANK, UINT8, Array, DType, Shape, part_dtype
from opwire_service.models.model import ModelError
from opwire_service.models.saved_model.budget import Budget

_REFERENCE = 100
"""Added to the number of a TensorFlow 1 variable's dtype."""

# By TensorFlow's number: the dtype, and the field of a constant that lists its elements.
_DTYPES = {
    1: ("float32", "float_val"),
    2: ("float64", "double_val"),
    3: ("int32", "int_val"),
    4: ("uint8", "int_val"),
    5: ("int16", "int_val"),
    6: ("int8", "int_val"),
    8: ("complex64", "scomplex_val"),
    9: ("int64", "int64_val"),
    10: ("bool", "bool_val"),
    14: ("bfloat16", "half_val"),
    17: ("uint16", "int_val"),
    18: ("complex128", "dcomplex_val"),
    19: ("float16", "half_val"),
    22: ("uint32", "uint32_val"),
    23: ("uint64", "uint64_val"),
}
_OTHER_DTYPES = {7: "string", 20: "resource", 21: "variant"} | dict.fromkeys((11, 12, 13, 15, 16), "quantized")


def dtype_name(number: int) -> str:
    number %= _REFERENCE
    return _DTYPES[number][0] if number in _DTYPES else _OTHER_DTYPES.get(number, f"dtype {number}")


def read_dtype(number: int) -> DType | None:
    """None for one that we do not have."""
    return BY_NAME.get(dtype_name(number))


def read_partial_shape(shape: Any) -> tuple[int | None, ...] | None:
    return None if shape.unknown_rank else tuple(None if axis.size < 0 else axis.size for axis in shape.dim)


def read_shape(shape: Any, what: str) -> Shape:
    sizes = tuple(axis.size for axis in shape.dim)
    if len(sizes) > MAX_RANK or min(sizes, default=0) < 0:
        raise ModelError(f"{what} has no valid shape")
    return sizes


def read_constant(tensor: Any, dtype: DType, budget: Budget, what: str) -> Array:
    out = budget.allocate(read_shape(tensor.tensor_shape, what), dtype)
    flat = out.reshape(-1)
    if content := tensor.tensor_content:
        if len(content) != out.nbytes:
            raise ModelError(f"{what} has {len(content):,} bytes, but its shape calls for {out.nbytes:,}")
        flat.view(UINT8)[:] = np.frombuffer(content, UINT8)
        return with_valid_bools(out)
    listed = getattr(tensor, _DTYPES[tensor.dtype % _REFERENCE][1])
    # Half floats are listed by their bits, and complex numbers by their parts.
    wide = np.uint64 if dtype == np.uint64 else np.int64 if dtype.kind in "iub" or dtype in HALVES else np.float64
    elements = np.fromiter(listed, wide, len(listed)).astype(np.uint16 if dtype in HALVES else part_dtype(dtype))
    if elements.nbytes > out.nbytes or elements.nbytes % dtype.itemsize:
        raise ModelError(f"{what} lists {len(listed):,} numbers, which do not fit its shape")
    elements = elements.view(dtype)
    flat[: elements.size] = elements
    flat[elements.size :] = elements[-1] if elements.size else 0  # The last element stands for all the rest.
    return out


def with_valid_bools(array: Array) -> Array:
    """Kernels count on a bool's byte being 0 or 1."""
    if array.dtype == BOOL:
        np.minimum(array.view(UINT8), 1, out=array.view(UINT8))
    return array
