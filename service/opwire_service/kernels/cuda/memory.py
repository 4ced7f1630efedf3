"""The GPU's memory: a pool of allocations within a budget.

The pool calls the driver itself. numba's allocator frees from finalizers, at a moment and on a thread that the garbage
collector picks, and that thread may have no CUDA context.
"""

import gc
import weakref
from collections import defaultdict, deque
from collections.abc import Callable
from typing import Any

import numpy as np

from opwire.errors import TooLargeError, UnavailableError
from opwire.values.tensors import HALVES, UINT8, DType
from opwire_service.kernels.cuda.toolkit import CudaAPIError, cuda, driver
from opwire_service.kernels.layout import size_class

_CUDA_ERROR_OUT_OF_MEMORY = 2
_MAX_CACHED_VIEWS = 8


class Allocation:
    """Memory from the driver, and numba's arrays over it, none of which owns it."""

    def __init__(self, nbytes: int) -> None:
        self.nbytes = nbytes
        self._pointer = cuda.MemoryPointer(cuda.current_context(), driver.cuMemAlloc(nbytes), nbytes)
        self._views: dict[tuple[DType, int], Any] = {}
        self.bytes = self.view(UINT8, nbytes)

    def view(self, dtype: DType, size: int) -> Any:
        """A flat array for a kernel. These are cached, since numba takes longer to make one than to launch a kernel."""
        if (dtype, size) not in self._views:
            if len(self._views) >= _MAX_CACHED_VIEWS:
                self._views.clear()
            stored = np.uint16 if dtype in HALVES else dtype
            self._views[dtype, size] = cuda.devicearray.DeviceNDArray(
                (max(size, 1),), (dtype.itemsize,), stored, gpu_data=self._pointer
            )
        return self._views[dtype, size]

    def free(self) -> None:
        driver.cuMemFree(self._pointer.device_pointer)


class Block:
    """An allocation on loan. It goes back to the pool when the last array on this block dies."""

    __slots__ = ("__weakref__", "allocation", "nbytes")

    def __init__(self, allocation: Allocation) -> None:
        self.allocation, self.nbytes = allocation, allocation.nbytes


class MemoryPool:
    """Only `used` may be read without the GPU's lock and a current context."""

    def __init__(self, limit: int, stream: Any, drop_caches: Callable[[], None]) -> None:
        self.limit = limit
        self._stream, self._drop_caches = stream, drop_caches
        self._idle: defaultdict[int, list[Allocation]] = defaultdict(list)
        self._idle_bytes = self._lent_bytes = 0
        # Blocks die on any thread, the event loop's included, so their allocations only queue up here.
        self._returned: deque[Allocation] = deque()

    @property
    def used(self) -> int:
        return self._lent_bytes - sum(allocation.nbytes for allocation in self._returned.copy())

    def allocate(self, nbytes: int) -> Block:
        size = size_class(max(nbytes, 1))
        if size > self.limit:
            raise TooLargeError(f"a tensor of {size:,} bytes can never fit the GPU's budget of {self.limit:,}")
        try:
            allocation = self._take(size)
        except UnavailableError:
            self._drop_caches()
            gc.collect()  # A reference cycle can hold dead arrays: numba's compiler leaves its callers' frames in some.
            allocation = self._take(size)
        self._lent_bytes += size
        block = Block(allocation)
        weakref.finalize(block, self._returned.append, allocation)
        return block

    def _take(self, size: int) -> Allocation:
        while self._returned:
            allocation = self._returned.popleft()
            self._idle[allocation.nbytes].append(allocation)
            self._idle_bytes += allocation.nbytes
            self._lent_bytes -= allocation.nbytes
        if self._lent_bytes + size > self.limit:
            raise UnavailableError(
                f"the GPU has no room for {size:,} more bytes: {self._lent_bytes:,} of {self.limit:,} are in use"
            )
        if self._idle[size]:
            self._idle_bytes -= size
            return self._idle[size].pop()
        fits_beside_idle = self._lent_bytes + self._idle_bytes + size <= self.limit
        if fits_beside_idle and (new := _try_to_allocate(size)):
            return new
        # Idle allocations of other sizes fill the budget, or another process has taken what was free.
        self._free_idle()
        if new := _try_to_allocate(size):
            return new
        raise UnavailableError(f"the GPU's driver has no room for {size:,} more bytes")

    def _free_idle(self) -> None:
        self._stream.synchronize()  # Queued kernels may still use them.
        for allocations in self._idle.values():
            while allocations:
                allocation = allocations.pop()
                self._idle_bytes -= allocation.nbytes
                allocation.free()


def _try_to_allocate(nbytes: int) -> Allocation | None:
    """None if the driver is out of memory. Any other failure is not a shortage, and is raised."""
    try:
        return Allocation(nbytes)
    except CudaAPIError as error:
        if error.code != _CUDA_ERROR_OUT_OF_MEMORY:
            raise
        return None
