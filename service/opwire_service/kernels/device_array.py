"""A tensor in the GPU's memory. This module does not import CUDA, so that any code can recognise one."""

import math
from collections.abc import Callable
from typing import Any

from opwire.values.tensors import Array, DType, Shape


class DeviceArray:
    """Contiguous, at the start of its block. It has as much of NumPy's interface as kernels use."""

    __slots__ = ("__weakref__", "_read", "block", "dtype", "shape", "size")

    def __init__(self, block: Any, shape: Shape, dtype: DType, read: Callable[["DeviceArray"], Array]) -> None:
        """`block` holds the memory for as long as it lives, and `read` copies an array to the host."""
        self.block, self.shape, self.dtype, self._read = block, shape, dtype, read
        self.size = math.prod(shape)

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def nbytes(self) -> int:
        return self.size * self.dtype.itemsize

    def reshape(self, shape: Shape) -> "DeviceArray":
        known = -math.prod(shape)
        sizes = tuple(self.size // known if size == -1 else size for size in shape)
        return DeviceArray(self.block, sizes, self.dtype, self._read)

    def view(self, dtype: DType) -> "DeviceArray":
        """The same bytes, flat. A last element may run past them, into the slack that every block has for it."""
        return DeviceArray(self.block, (-(-self.nbytes // dtype.itemsize),), dtype, self._read)

    def tolist(self) -> Any:
        return self._read(self).tolist()
