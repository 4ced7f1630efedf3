"""The thread that keeps the repository in step with the folder."""

import asyncio
import threading
from pathlib import Path

from opwire_service.logs import log
from opwire_service.models.loading import load_model
from opwire_service.models.model import Model
from opwire_service.models.repository import Repository
from opwire_service.models.warming import warm_up
from opwire_service.runtime.cancellation import AbandonedError, Cancellation
from opwire_service.runtime.core import Runtime
from opwire_service.runtime.scheduler import Task

_POLL_SECONDS = 0.5
"""Polling, since network volumes and containers' mounts send no events."""


class Watcher:
    def __init__(self, root: Path | None, runtime: Runtime) -> None:
        self.repository = Repository(root, self._load)
        self._root, self._runtime = root, runtime
        self._stopping = threading.Event()
        self._current_load = Cancellation()
        self._thread = threading.Thread(target=self._watch, name="models", daemon=True)

    def start(self) -> None:
        if self._root:
            self.repository.list_folder()  # The first request finds the models' names, though they are still loading.
            self._thread.start()

    async def stop(self) -> None:
        self._stopping.set()
        self._current_load.is_abandoned = True
        if self._thread.is_alive():
            await asyncio.to_thread(self._thread.join)

    def _watch(self) -> None:
        while not self._stopping.is_set():
            try:
                self.repository.refresh()
            except AbandonedError:
                return
            except Exception:  # The thread must live on, or no new version would ever be served.
                log.exception("a pass over the models' folder failed")
            self._stopping.wait(_POLL_SECONDS)

    def _load(self, folder: Path) -> Model:
        cancellation = self._current_load = Cancellation()
        if self._stopping.is_set():
            raise AbandonedError
        model = load_model(folder, self._runtime, Task(cancellation).checkpoint)
        warm_up(model, self._runtime, cancellation)
        return model
