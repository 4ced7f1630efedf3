"""One GPU: its pooled memory, transfers through pinned buffers, and launches."""

import contextlib
from collections import deque
from collections.abc import Callable
from typing import Any

import numpy as np

from opwire.errors import TooLargeError, UnavailableError
from opwire.tensors import HALVES, UINT8, Array, DType, Shape, count_bytes
from opwire_service.kernels.cuda.toolkit import BLOCK, Kernel, cuda, power_of_two
from opwire_service.kernels.device_array import DeviceArray
from opwire_service.kernels.plans import size_class

_STAGING_BYTES = 8 << 20
_MOST_BLOCKS = 1 << 16
_SIMULATED_BYTES = 1 << 32
_CONSTANT_BYTES = 256
_MOST_CONSTANTS = 1024
_DriverError = cuda.cudadrv.driver.CudaAPIError


def is_present() -> bool:
    return bool(cuda.is_available())


class Block:
    """Device memory that goes back to the pool when the last array on it dies."""

    __slots__ = ("_card", "nbytes", "raw", "views")

    def __init__(self, card: "Card", raw: Any, views: dict[tuple[DType, int], Any]) -> None:
        self._card, self.raw, self.views, self.nbytes = card, raw, views, int(raw.size)

    def view(self, dtype: DType, size: int) -> Any:
        """numba takes longer to make a view than to launch a kernel, so a block's views are pooled with it."""
        if (dtype, size) not in self.views:
            if len(self.views) >= 8:
                self.views.clear()
            typed = self.raw.view(np.uint16 if dtype in HALVES else dtype)
            self.views[dtype, size] = typed[: max(size, 1)]
        return self.views[dtype, size]

    def __del__(self) -> None:
        self._card.released.append((self.nbytes, self.raw, self.views))


class Card:
    """Used by one thread at a time."""

    def __init__(
        self,
        limit: int | None,
        drop_caches: Callable[[], None],
        use: Callable[[], contextlib.AbstractContextManager[Any]],
    ) -> None:
        free = cuda.current_context().get_memory_info().free
        self.limit = limit or int(0.8 * (free if free != float("inf") else _SIMULATED_BYTES))
        self._lent = 0
        self._drop_caches, self._use = drop_caches, use
        self._idle: dict[int, list[tuple[Any, dict[tuple[DType, int], Any]]]] = {}
        self._idle_bytes = 0
        self.released: deque[tuple[int, Any, dict[tuple[DType, int], Any]]] = deque()
        """Blocks die on any thread, the event loop's included, so they only queue up here."""
        self._constants: dict[tuple[DType, Shape, bytes], DeviceArray] = {}
        self._stream = cuda.stream()
        # Two buffers, so that the host fills or empties one while the other crosses the bus.
        self._staging = [(cuda.pinned_array(_STAGING_BYTES, UINT8), cuda.event()) for _ in range(2)]

    @property
    def used(self) -> int:
        return self._lent - sum(nbytes for nbytes, _, _ in self.released.copy())

    def empty(self, shape: Shape, dtype: DType) -> DeviceArray:
        size = size_class(max(count_bytes(shape, dtype, "the result"), 1))
        if size > self.limit:
            raise TooLargeError(f"a tensor of {size:,} bytes can never fit the GPU's budget of {self.limit:,}")
        if self.used + size > self.limit:
            self._constants.clear()
            self._drop_caches()
        while self.released:
            nbytes, raw, views = self.released.popleft()
            self._idle.setdefault(nbytes, []).append((raw, views))
            self._idle_bytes, self._lent = self._idle_bytes + nbytes, self._lent - nbytes
        if self.used + size > self.limit:
            raise UnavailableError(
                f"the GPU has no room for {size:,} more bytes: {self.used:,} of {self.limit:,} are in use"
            )
        if self._idle.get(size):
            self._idle_bytes -= size
            raw, views = self._idle[size].pop()
        else:
            raw, views = self._allocate(size), {}
        self._lent += size
        return DeviceArray(Block(self, raw, views), shape, dtype, self._read)

    def _allocate(self, size: int) -> Any:
        if self.used + self._idle_bytes + size <= self.limit:
            with contextlib.suppress(_DriverError):
                return cuda.device_array(size, UINT8, stream=self._stream)
        # The pool is in the way, or another process has taken what was free.
        self.finish()
        self._idle, self._idle_bytes = {}, 0
        try:
            return cuda.device_array(size, UINT8, stream=self._stream)
        except _DriverError:
            self.finish()  # Raises if it was more than a shortage.
            raise UnavailableError(f"the GPU's driver has no room for {size:,} more bytes") from None

    def upload(self, array: Array) -> DeviceArray:
        """Small arrays are remembered: a graph's scalars would otherwise each wait for the kernels before them."""
        if array.nbytes > _CONSTANT_BYTES:
            return self.copy_in(array)
        key = array.dtype, array.shape, array.tobytes()
        if (constant := self._constants.get(key)) is None:
            if len(self._constants) >= _MOST_CONSTANTS:
                self._constants.clear()
            constant = self._constants[key] = self.copy_in(array)
        return constant

    def copy_in(self, array: Array) -> DeviceArray:
        """A copy that a kernel may write to."""
        out, source = self.empty(array.shape, array.dtype), array.reshape(-1).view(UINT8)
        for start in range(0, source.size, _STAGING_BYTES):
            piece = source[start : start + _STAGING_BYTES]
            self._staging.reverse()
            pinned, crossed = self._staging[0]
            crossed.synchronize()
            pinned[: piece.size] = piece
            out.block.raw[start : start + piece.size].copy_to_device(pinned[: piece.size], stream=self._stream)
            crossed.record(self._stream)
        return out

    def download(self, array: Any, empty: Callable[[Shape, DType], Array] = np.empty) -> Array:
        """The array on the host, where it may be already."""
        if type(array) is not DeviceArray:
            return np.asarray(array)
        out = empty(array.shape, array.dtype)
        self._copy_out(array, 0, out)
        return out

    def elements(self, array: DeviceArray, start: int, count: int = 1) -> Array:
        """A few elements of the flat array."""
        out = np.empty(count, array.dtype)
        self._copy_out(array, start * array.dtype.itemsize, out)
        return out

    def _copy_out(self, array: DeviceArray, offset: int, out: Array) -> None:
        target, arriving = out.reshape(-1).view(UINT8), []
        for start in range(0, target.size + _STAGING_BYTES, _STAGING_BYTES):
            if (piece := target[start : start + _STAGING_BYTES]).size:
                self._staging.reverse()
                pinned, crossed = self._staging[0]
                source = array.block.raw[offset + start : offset + start + piece.size]
                source.copy_to_host(pinned[: piece.size], stream=self._stream)
                crossed.record(self._stream)
                arriving.append((piece, pinned, crossed))
            if start and arriving:
                piece, pinned, crossed = arriving.pop(0)
                crossed.synchronize()
                piece[:] = pinned[: piece.size]

    def _read(self, array: DeviceArray) -> Array:
        with self._use():
            return self.download(array)

    def launch(self, kernel: Kernel, threads: int, *arguments: Any, block: int = BLOCK) -> None:
        """Starts about this many threads. Every kernel strides over its work, so fewer would do."""
        if threads:
            block = power_of_two(threads, block)
            flat = [a.block.view(a.dtype, a.size) if type(a) is DeviceArray else a for a in arguments]
            kernel.compiled[min(-(-threads // block), _MOST_BLOCKS), block, self._stream](*flat)

    def finish(self) -> None:
        self._stream.synchronize()
