"""Compiling on a thread of its own, so that NumPy can serve the calls in the meantime."""

import atexit
import functools
import logging
import queue
import threading
from collections.abc import Callable
from typing import Any, Generic, TypeVar

Compiled = TypeVar("Compiled")


class Compilation(Generic[Compiled]):
    """Code that is compiled, or loaded from the cache, once it is first asked for."""

    def __init__(self, build: Callable[[], Compiled]) -> None:
        self.result: Compiled | None = None
        self._build = build
        self._lock = threading.Lock()
        self._is_queued = False

    def poll(self) -> Compiled | None:
        """The code if it is ready. If not, it is compiled in the background."""
        if self.result is None and not self._is_queued:
            self._is_queued = True
            _compiler_thread().pending.put(self)
        return self.result

    def wait(self) -> Compiled:
        """The code, compiled on this thread if need be."""
        if self.result is None:
            with self._lock:
                if self.result is None:
                    self.result = self._build()
        return self.result


class _CompilerThread:
    def __init__(self) -> None:
        self.pending: queue.Queue[Compilation[Any]] = queue.Queue()
        self._compiling = threading.Lock()
        self._is_stopping = False
        threading.Thread(target=self._serve, name="opwire-compiler", daemon=True).start()
        atexit.register(self._stop)

    def _serve(self) -> None:
        while not self._is_stopping:
            compilation = self.pending.get()
            try:
                with self._compiling:
                    compilation.wait()
            except Exception:
                logging.getLogger("opwire").exception("a kernel did not compile, so its slower NumPy form stays in use")
            self.pending.task_done()

    def _stop(self) -> None:
        """Lets the current compilation end and no other begin: the process must not unload LLVM while it is in use."""
        self._is_stopping = True
        self._compiling.acquire()


_compiler_thread = functools.cache(_CompilerThread)


def finish_compiling() -> None:
    """Waits for all that has been asked for so far, as a benchmark does before it takes a time."""
    _compiler_thread().pending.join()
