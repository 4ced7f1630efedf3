"""Where and when each request's work runs.

Work is a generator. It starts on the event loop, since a hop to a thread costs more than a small op. Before anything
costly it yields, and goes on from that point on a thread. There it runs freely for one time slice, which is enough for
most calls. Longer work takes turns, the least served first, so that no number of long calls can hold up a short one.
"""

import asyncio
import contextlib
import functools
import math
import threading
import time
import traceback
from collections import deque
from collections.abc import Callable, Generator
from typing import Any, TypeAlias, TypeVar, cast

from opwire.errors import UnavailableError
from opwire_service.runtime.cancellation import Cancellation
from opwire_service.runtime.threads import Pool

Result = TypeVar("Result")
Work: TypeAlias = Generator[None, None, Result]
"""Before each costly part it does `if task.needs_thread(cost): yield`."""

UNBOUNDED = math.inf
"""The cost of work that may compile, wait for a device, or take a time that its sizes do not tell."""

_LOOP_ALLOWANCE = 6 << 20
"""A cost is time, counted in bytes moved. This is a few hundred microseconds."""
_SLICE_SECONDS = 0.05
_POLL_SECONDS = 0.25
"""How often a paused task looks at its cancellation token."""
_SPARE_THREADS = 64
"""For new tasks, beside a full queue of paused ones and any that are stuck in one long call."""


class Task:
    """One request's place in the scheduler. Without a scheduler, it has the calling thread to itself."""

    __slots__ = ("_allowance", "_scheduler", "cancellation", "slice_end", "slices", "thread", "waited_seconds")

    def __init__(self, cancellation: Cancellation, scheduler: "Scheduler | None" = None) -> None:
        self.cancellation = cancellation
        self.thread = None if scheduler else threading.get_ident()
        """None while it is on the event loop."""
        self.slices, self.slice_end, self.waited_seconds = 0, math.inf, 0.0
        self._scheduler, self._allowance = scheduler, float(_LOOP_ALLOWANCE)

    def needs_thread(self, cost: float) -> bool:
        """Whether to leave the event loop before work of this cost. On a thread it is a checkpoint."""
        if self.thread is None:
            self._allowance -= cost
            return self._allowance < 0
        self.checkpoint()
        return False

    def checkpoint(self) -> None:
        """Raises if the work is to stop, and waits for a turn if its slice is over."""
        self.cancellation.check()
        if time.monotonic() > self.slice_end and self._scheduler and self.thread == threading.get_ident():
            self._scheduler.wait_for_turn(self)


def finish(work: Work[Result]) -> Result:
    """The rest of some work, on a thread that it need not leave."""
    while True:
        try:
            next(work)
        except StopIteration as done:
            result: Result = done.value
            return result


class Scheduler:
    def __init__(self, turns: int, queue_length: int) -> None:
        self.queued: deque[tuple[Task, Callable[[], None]]] = deque()
        """Tasks that wait for their first slice."""
        self.paused: dict[Task, threading.Event] = {}
        """Long tasks that wait for a turn."""
        self.started: set[Task] = set()
        """Every task that has a thread, paused or not."""
        self._with_turn: set[Task] = set()
        self._turns, self._queue_length = turns, queue_length
        self._most_in_first_slice = max(4, 2 * turns)
        self._most_started = turns + queue_length + _SPARE_THREADS
        self._threads = Pool(0, "task")
        self._lock = threading.Lock()
        self._timer: asyncio.TimerHandle | None = None

    async def run(self, task: Task, work: Work[Result]) -> Result:
        try:
            next(work)
        except StopIteration as done:
            result: Result = done.value
            return result
        loop, has_ended = asyncio.get_running_loop(), asyncio.Event()
        outcome: list[Any] = []

        def announce() -> None:
            with contextlib.suppress(RuntimeError):  # The loop is closed.
                loop.call_soon_threadsafe(has_ended.set)

        self._enqueue(task, functools.partial(self._carry_out, task, work, time.monotonic(), outcome, announce))
        await has_ended.wait()
        if isinstance(outcome[0], Exception):
            raise outcome.pop()
        return cast(Result, outcome.pop())

    def _enqueue(self, task: Task, carry_out: Callable[[], None]) -> None:
        with self._lock:
            self.queued.append((task, carry_out))
            self._start_queued()
            if len(self.queued) > self._queue_length:
                self.queued.pop()
                raise UnavailableError("the server's threads are busy and its queue is full; try again shortly")
        if self.queued and not self._timer:
            self._timer = asyncio.get_running_loop().call_later(_SLICE_SECONDS, self._look_at_queue)

    def _look_at_queue(self) -> None:
        """A task that reaches no checkpoint, as when it compiles, ends its first slice without telling anyone."""
        with self._lock:
            # Those that are to stop go first, and end at once.
            self.queued = deque(sorted(self.queued, key=lambda entry: not entry[0].cancellation.is_due))
            self._start_queued()
        loop = asyncio.get_running_loop()
        self._timer = loop.call_later(_SLICE_SECONDS, self._look_at_queue) if self.queued else None

    def _start_queued(self) -> None:
        now = time.monotonic()
        while self.queued and len(self.started) < self._most_started:
            in_first_slice = sum(not task.slices and now < task.slice_end for task in self.started)
            if in_first_slice >= self._most_in_first_slice:
                return
            task, carry_out = self.queued.popleft()
            task.slice_end = now + _SLICE_SECONDS
            self.started.add(task)
            self._threads.grow(len(self.started))
            self._threads.submit(carry_out)

    def _carry_out(
        self, task: Task, work: Work[Any], queued_at: float, outcome: list[Any], announce: Callable[[], None]
    ) -> None:
        task.thread = threading.get_ident()
        task.waited_seconds += time.monotonic() - queued_at
        try:
            task.cancellation.check()
            outcome.append(finish(work))
        except Exception as error:
            work.close()
            traceback.clear_frames(error.__traceback__)  # Their arrays would stay on the budget.
            outcome.append(error)
        with self._lock:
            self.started.remove(task)
            self._with_turn.discard(task)
            self.paused.pop(task, None)
            self._give_turns()
            self._start_queued()
        announce()

    def wait_for_turn(self, task: Task) -> None:
        """Called on the task's own thread, at the end of a slice."""
        paused_at, has_turn = time.monotonic(), threading.Event()
        with self._lock:
            is_new = task not in self._with_turn
            if is_new and len(self._with_turn) + len(self.paused) >= self._turns + self._queue_length:
                raise UnavailableError("the server's queue of long requests is full; try again shortly")
            self._with_turn.discard(task)
            task.slices += 1
            self.paused[task] = has_turn
            self._give_turns()
            self._start_queued()
        while not has_turn.wait(_POLL_SECONDS):
            task.cancellation.check()
        now = time.monotonic()
        task.waited_seconds += now - paused_at
        task.slice_end = now + _SLICE_SECONDS

    def _give_turns(self) -> None:
        while self.paused and len(self._with_turn) < self._turns:
            task = min(self.paused, key=lambda task: task.slices)
            self._with_turn.add(task)
            self.paused.pop(task).set()

    def close(self) -> None:
        self._threads.close()
