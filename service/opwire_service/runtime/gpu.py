"""The GPU as the runtime sees it: opened on first use, used by one op at a time, and watched for a dead context."""

import contextlib
import threading
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

from opwire.errors import UnavailableError, invalid
from opwire_service.logs import log

if TYPE_CHECKING:
    from opwire_service.kernels.cuda.card import Card


class Gpu:
    def __init__(self, limit: int | None, drop_caches: Callable[[], None]) -> None:
        self._limit, self._drop_caches = limit, drop_caches
        self._card: Card | None = None
        self._is_dead = False
        # One stream runs the kernels in order, which is also what makes a freed block safe to reuse at once.
        self._lock = threading.RLock()

    @property
    def limit(self) -> int:
        return self._card.limit if self._card else 0

    @property
    def used(self) -> int:
        return self._card.used if self._card else 0

    @contextlib.contextmanager
    def use(self) -> Iterator["Card"]:
        """Never on the event loop."""
        with self._lock:
            self.check_health()
            card = self._card = self._card or self._open()
            try:
                yield card
            except Exception:  # numba-cuda and the libraries under it share no base class for a failed call.
                self.probe()
                self.check_health()
                raise

    def _open(self) -> "Card":
        try:
            from opwire_service.kernels.cuda import card
        except ImportError:
            raise invalid("device", "= gpu, but this server has no GPU support: install opwire's cuda extra") from None
        if not card.is_present():
            raise invalid("device", "= gpu, but this server has no GPU, or no driver for it")
        return card.Card(self._limit, self._drop_caches, self.use)

    def probe(self) -> None:
        """After a fault in a kernel or the hardware, every CUDA call of the process fails, and only a restart helps."""
        if self._card and not self._is_dead:
            try:
                self._card.finish()
            except Exception:
                self._is_dead = True
                log.exception("the CUDA context is dead")

    def check_health(self) -> None:
        if self._is_dead:
            raise UnavailableError(
                "the server's CUDA context is dead, and the values on its GPU are lost; it needs a restart"
            )
