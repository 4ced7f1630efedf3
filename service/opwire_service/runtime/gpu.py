"""The GPU as the runtime sees it: opened on first use, used by one op at a time, and watched for a dead context."""

import contextlib
import threading
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

from opwire.errors import UnavailableError, invalid
from opwire_service.logs import log

if TYPE_CHECKING:
    from opwire_service.kernels.cuda.device import CudaDevice


class Gpu:
    def __init__(self, limit: int | None, drop_caches: Callable[[], None]) -> None:
        self._limit, self._drop_caches = limit, drop_caches
        self._device: CudaDevice | None = None
        self._is_dead = False
        # One stream runs the kernels in order, which is also what makes a freed block safe to reuse at once.
        self._lock = threading.RLock()

    @property
    def limit(self) -> int:
        return self._device.memory.limit if self._device else 0

    @property
    def used(self) -> int:
        return self._device.memory.used if self._device else 0

    @contextlib.contextmanager
    def use(self) -> Iterator["CudaDevice"]:
        """Never on the event loop."""
        with self._lock:
            self.check_health()
            device = self._device = self._device or self._open()
            try:
                device.make_current()
                yield device
            except Exception:  # numba-cuda and the libraries under it share no base class for a failed call.
                self.probe()
                self.check_health()
                raise

    def open(self) -> None:
        """Raises if this server cannot use a GPU."""
        with self.use():
            pass

    def _open(self) -> "CudaDevice":
        try:
            from opwire_service.kernels.cuda import device
        except ImportError:
            raise invalid("device", "= gpu, but this server has no GPU support: install opwire's cuda extra") from None
        if reason := device.why_unusable():
            raise invalid("device", f"= gpu, but this server has {reason}")
        return device.CudaDevice(self._limit, self._drop_caches, self.use)

    def probe_in_background(self) -> None:
        if self._device:
            threading.Thread(target=self.probe, name="opwire-probe", daemon=True).start()

    def probe(self) -> None:
        """After a fault in a kernel or the hardware, every CUDA call of the process fails, and only a restart helps."""
        # Without the lock, so that probes do not pile up behind a long op: any thread may wait for a stream.
        if self._device and not self._is_dead:
            try:
                self._device.make_current()
                self._device.synchronize()
            except Exception:
                self._is_dead = True
                log.exception("the CUDA context is dead")

    def check_health(self) -> None:
        if self._is_dead:
            raise UnavailableError(
                "the server's CUDA context is dead, and the values on its GPU are lost; it needs a restart"
            )
