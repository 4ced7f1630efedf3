"""Thread pools of our own: numba's parallel loops can abort the process when two threads enter them."""

import itertools
import queue
import threading
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import numpy as np

Item = TypeVar("Item")
Result = TypeVar("Result")


class Pool:
    """Daemon threads, so that a long kernel cannot hold up an exit; and no futures, which triple the cost of a hop."""

    def __init__(self, size: int, name: str) -> None:
        self.size, self._name = 0, name
        self._tasks: queue.SimpleQueue[Callable[[], None] | None] = queue.SimpleQueue()
        self.grow(size)

    def grow(self, size: int) -> None:
        while self.size < size:
            threading.Thread(target=self._serve, name=f"opwire-{self._name}-{self.size}", daemon=True).start()
            self.size += 1

    def submit(self, task: Callable[[], None]) -> None:
        """The task must not raise."""
        self._tasks.put(task)

    def _serve(self) -> None:
        np.seterr(all="ignore")  # Overflow and NaN are results here, not warnings.
        while task := self._tasks.get():
            task()
            del task  # It may hold large arrays, and the next one may be long in coming.

    def map(self, task: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
        """Shares the items with the calling thread, which does them all if the pool is busy."""
        batch = _Batch(task, items)
        for _ in range(min(self.size, len(items) - 1)):
            self.submit(batch.work)
        batch.work()
        return batch.finish()

    def close(self) -> None:
        for _ in range(self.size):
            self._tasks.put(None)


class _Batch:
    def __init__(self, task: Callable[[Any], Any], items: Sequence[Any]) -> None:
        self._task: Any = task
        self._items = items
        self._count = len(items)
        self._results: list[Any] = [None] * len(items)
        self._errors: list[Exception] = []
        self._taken = itertools.count()
        self._done = itertools.count(1)
        self._all_done = threading.Lock()
        self._all_done.acquire()

    def work(self) -> None:
        while (position := next(self._taken)) < self._count:
            try:
                if not self._errors:
                    self._results[position] = self._task(self._items[position])
            except Exception as error:
                self._errors.append(error)
            if next(self._done) == self._count:
                self._all_done.release()

    def finish(self) -> list[Any]:
        self._all_done.acquire()
        # A helper that has not woken yet still holds this batch, which must not keep the arrays alive.
        results, self._task, self._items, self._results = self._results, None, (), []
        if self._errors:
            del self._errors[1:]
            raise self._errors.pop()
        return results
