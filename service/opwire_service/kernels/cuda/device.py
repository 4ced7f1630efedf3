"""One GPU: whether it can be used, its arrays, transfers through pinned buffers, and launches."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any

import numpy as np

from opwire.values.tensors import UINT8, Array, DType, Shape, count_bytes
from opwire_service.kernels.cuda.memory import MemoryPool
from opwire_service.kernels.cuda.toolkit import MAX_BLOCK_SIZE, Kernel, cuda, driver, next_power_of_two, nvrtc
from opwire_service.kernels.device_array import DeviceArray

_DEFAULT_SHARE_OF_FREE_MEMORY = 0.8
_STAGING_BYTES = 8 << 20
_MAX_GRID_SIZE = 1 << 16
_MAX_CONSTANT_BYTES = 256
_MAX_CONSTANTS = 1024


def why_unusable() -> str | None:
    """What keeps this server from running kernels, worded to follow "this server has", or None if nothing does."""
    if not cuda.is_available():
        cause = (cuda.cuda_error() or "CUDA's compiler cannot be loaded").strip().splitlines()[0]
        return f"no GPU, or no working driver for it: {cause}"
    # A driver loads what any toolkit of its own major version builds, and nothing newer.
    installed, toolkit = driver.get_version(), cuda.runtime.get_version()
    if installed[0] < toolkit[0]:
        return (
            f"an NVIDIA driver for CUDA {_dotted(installed)}, and its kernels are built with CUDA {_dotted(toolkit)}: "
            f"install a driver for CUDA {toolkit[0]} or later"
        )
    capability, oldest = cuda.gpus[0].compute_capability, min(nvrtc.get_supported_ccs())
    if capability < oldest:
        return (
            f"a GPU of compute capability {_dotted(capability)}, "
            f"and CUDA {_dotted(toolkit)} needs {_dotted(oldest)} or later"
        )
    return None


def _dotted(version: tuple[int, int]) -> str:
    return ".".join(map(str, version))


class CudaDevice:
    """Used by one thread at a time, which first calls `make_current`. `acquire` is how a thread takes its turn."""

    def __init__(
        self, limit: int | None, drop_caches: Callable[[], None], acquire: Callable[[], AbstractContextManager[Any]]
    ) -> None:
        limit = limit or int(_DEFAULT_SHARE_OF_FREE_MEMORY * cuda.current_context().get_memory_info().free)
        self._drop_other_caches, self._acquire = drop_caches, acquire
        self._constants: dict[tuple[DType, Shape, bytes], DeviceArray] = {}
        self._stream = cuda.stream()
        self.memory = MemoryPool(limit, self._stream, self._drop_caches)
        # Two buffers, so that the host fills or empties one while the other crosses the bus.
        self._staging = [(cuda.pinned_array(_STAGING_BYTES, UINT8), cuda.event()) for _ in range(2)]

    def make_current(self) -> None:
        """A CUDA context is current per thread. numba sees to that for launches and copies, but not for other calls."""
        cuda.current_context()

    def empty(self, shape: Shape, dtype: DType) -> DeviceArray:
        return DeviceArray(self.memory.allocate(count_bytes(shape, dtype, "the result")), shape, dtype, self._read)

    def _drop_caches(self) -> None:
        self._constants.clear()
        self._drop_other_caches()

    def upload(self, array: Array) -> DeviceArray:
        """Small arrays are remembered: a graph's scalars would otherwise each wait for the kernels before them."""
        if array.nbytes > _MAX_CONSTANT_BYTES:
            return self.copy_in(array)
        key = array.dtype, array.shape, array.tobytes()
        if (constant := self._constants.get(key)) is None:
            if len(self._constants) >= _MAX_CONSTANTS:
                self._constants.clear()
            constant = self._constants[key] = self.copy_in(array)
        return constant

    def copy_in(self, array: Array) -> DeviceArray:
        """A copy that a kernel may write to."""
        out, source = self.empty(array.shape, array.dtype), array.reshape(-1).view(UINT8)
        for start in range(0, source.size, _STAGING_BYTES):
            piece = source[start : start + _STAGING_BYTES]
            self._staging.reverse()
            pinned, copied = self._staging[0]
            copied.synchronize()
            pinned[: piece.size] = piece
            target = out.block.allocation.bytes[start : start + piece.size]
            target.copy_to_device(pinned[: piece.size], stream=self._stream)
            copied.record(self._stream)
        return out

    def download(self, array: Any, empty: Callable[[Shape, DType], Array] = np.empty) -> Array:
        """The array on the host, where it may be already."""
        if type(array) is not DeviceArray:
            return np.asarray(array)
        out = empty(array.shape, array.dtype)
        self._copy_out(array, 0, out)
        return out

    def read_elements(self, array: DeviceArray, start: int, count: int = 1) -> Array:
        """A few elements of the flat array."""
        out = np.empty(count, array.dtype)
        self._copy_out(array, start * array.dtype.itemsize, out)
        return out

    def _copy_out(self, array: DeviceArray, offset: int, out: Array) -> None:
        target, arriving = out.reshape(-1).view(UINT8), []
        for start in range(0, target.size + _STAGING_BYTES, _STAGING_BYTES):
            if (piece := target[start : start + _STAGING_BYTES]).size:
                self._staging.reverse()
                pinned, copied = self._staging[0]
                source = array.block.allocation.bytes[offset + start : offset + start + piece.size]
                source.copy_to_host(pinned[: piece.size], stream=self._stream)
                copied.record(self._stream)
                arriving.append((piece, pinned, copied))
            if start and arriving:
                piece, pinned, copied = arriving.pop(0)
                copied.synchronize()
                piece[:] = pinned[: piece.size]

    def _read(self, array: DeviceArray) -> Array:
        with self._acquire():
            return self.download(array)

    def launch(self, kernel: Kernel, threads: int, *arguments: Any, block_size: int = MAX_BLOCK_SIZE) -> None:
        """Starts about this many threads. Every kernel strides over its work, so fewer would do."""
        if threads:
            block_size = next_power_of_two(threads, block_size)
            grid_size = min(-(-threads // block_size), _MAX_GRID_SIZE)
            flat = [a.block.allocation.view(a.dtype, a.size) if type(a) is DeviceArray else a for a in arguments]
            kernel[grid_size, block_size, self._stream](*flat)

    def synchronize(self) -> None:
        """Waits for all that has been queued, and raises if any of it failed."""
        self._stream.synchronize()
