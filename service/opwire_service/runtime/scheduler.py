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

from opwire.errors import TimedOutError, UnavailableError
from opwire_service.runtime.cancellation import AbandonedError, Cancellation
from opwire_service.runtime.threads import Pool

Result = TypeVar("Result")
Work: TypeAlias = Generator[None, None, Result]
"""Before each costly part it does `if task.needs_thread(cost): yield`."""

UNBOUNDED = math.inf
"""The cost of work that may compile, wait for a device, or take a time that its sizes do not tell."""

_LOOP_ALLOWANCE = 6 << 20
"""The total cost that one request may run up on the event loop: a few hundred microseconds.

A cost is an estimate of time, given as the number of bytes that could be copied in that time.
"""
_SLICE_SECONDS = 0.05
_BRIEF_SECONDS = 0.0003
"""How long the event loop blocks for a task's result, if no other task is running."""
_POLL_SECONDS = 0.25
"""How often a paused task looks at its cancellation token."""
_SPARE_THREADS = 64
"""A paused task keeps its thread. These are left for new tasks when every turn is taken and the queue is full."""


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
        if self.cancellation.check() > self.slice_end and self._scheduler and self.thread == threading.get_ident():
            self._scheduler.wait_for_turn(self)


def finish(work: Work[Result]) -> Result:
    """Runs the work to its end on the calling thread, ignoring its requests to move to another."""
    while True:
        try:
            next(work)
        except StopIteration as done:
            result: Result = done.value
            return result


class _Hop:
    """Work on its way to a thread, and its outcome on the way back."""

    __slots__ = ("ended", "outcome", "queued_at", "wake_loop", "work")

    def __init__(self, work: Work[Any]) -> None:
        self.work, self.queued_at = work, time.monotonic()
        self.outcome: list[Any] = []
        """The result or the error, until it is taken."""
        self.wake_loop: Callable[[], object] | None = None
        self.ended = threading.Lock()
        """Held until the work ends. A lock used as an event, which can be waited for with a timeout."""
        self.ended.acquire()

    def end(self) -> None:
        self.ended.release()
        if self.wake_loop:
            with contextlib.suppress(RuntimeError):  # The loop is closed.
                self.wake_loop()


class Scheduler:
    def __init__(self, turns: int, queue_length: int) -> None:
        """`turns` is how many long tasks may run at once."""
        self.queued: deque[tuple[Task, _Hop]] = deque()
        """Tasks that wait for their first slice."""
        self.paused: dict[Task, threading.Event] = {}
        """Long tasks that wait for a turn."""
        self.started: set[Task] = set()
        """Every task that has a thread, paused or not."""
        self._in_first_slice: set[Task] = set()
        self._with_turn: set[Task] = set()
        self._takes_newest = False
        self._turns, self._queue_length = turns, queue_length
        self._max_in_first_slice = max(4, 2 * turns)
        self._max_started = turns + queue_length + _SPARE_THREADS
        self._threads = Pool(0, "task")
        self._lock = threading.Lock()
        self._timer: asyncio.TimerHandle | None = None

    async def run(self, task: Task, work: Work[Result]) -> Result:
        try:
            next(work)
        except StopIteration as done:
            result: Result = done.value
            return result
        hop = _Hop(work)
        self._enqueue(task, hop)
        # Most work is brief, and waking the loop through its socket would take longer than the work.
        if not (len(self.started) <= 1 and hop.ended.acquire(timeout=_BRIEF_SECONDS)):
            await self._wait_for(task, hop)
        if isinstance(hop.outcome[0], Exception):
            raise hop.outcome.pop()
        return cast(Result, hop.outcome.pop())

    async def _wait_for(self, task: Task, hop: _Hop) -> None:
        loop, has_ended = asyncio.get_running_loop(), asyncio.Event()
        hop.wake_loop = functools.partial(loop.call_soon_threadsafe, has_ended.set)
        if hop.ended.acquire(blocking=False):  # It may have ended before it had anyone to tell.
            return
        try:
            await has_ended.wait()
        except asyncio.CancelledError:
            task.cancellation.is_abandoned = True
            raise

    def _enqueue(self, task: Task, hop: _Hop) -> None:
        with self._lock:
            self._start_queued()  # If any are left after this, the new one cannot start, and stays the last.
            self.queued.append((task, hop))
            if len(self.queued) == 1:
                self._start_queued()
            if len(self.queued) > self._queue_length:
                self.queued.pop()
                raise UnavailableError("the server's threads are busy and its queue is full; try again shortly")
        if self.queued and not self._timer:
            self._timer = asyncio.get_running_loop().call_later(_SLICE_SECONDS, self._check_queue)

    def _check_queue(self) -> None:
        """Drops the queued tasks that were cancelled, and starts those that now have room.

        It needs a timer, since a task that reaches no checkpoint does not report the end of its first slice.
        """
        with self._lock:
            for task, hop in list(self.queued):
                try:
                    task.cancellation.check()
                except (AbandonedError, TimedOutError) as error:
                    self.queued.remove((task, hop))
                    hop.work.close()
                    hop.outcome.append(error.with_traceback(None))
                    hop.end()
            self._start_queued()
        loop = asyncio.get_running_loop()
        self._timer = loop.call_later(_SLICE_SECONDS, self._check_queue) if self.queued else None

    def _start_queued(self) -> None:
        now = time.monotonic()
        while self.queued and len(self.started) < self._max_started:
            if len(self._in_first_slice) >= self._max_in_first_slice:
                self._in_first_slice = {task for task in self._in_first_slice if now < task.slice_end}
                if len(self._in_first_slice) >= self._max_in_first_slice:
                    return
            # From each end in turn, so that a new call need not wait out a burst of long ones, and none starves.
            self._takes_newest = not self._takes_newest
            task, hop = self.queued.pop() if self._takes_newest else self.queued.popleft()
            task.slice_end = now + _SLICE_SECONDS
            self._in_first_slice.add(task)
            self.started.add(task)
            self._threads.grow(len(self.started))
            self._threads.submit(functools.partial(self._run_on_thread, task, hop))

    def _run_on_thread(self, task: Task, hop: _Hop) -> None:
        task.thread = threading.get_ident()
        task.waited_seconds += time.monotonic() - hop.queued_at
        try:
            task.cancellation.check()
            hop.outcome.append(finish(hop.work))
        except Exception as error:
            hop.work.close()
            traceback.clear_frames(error.__traceback__)  # Their arrays would stay on the budget.
            hop.outcome.append(error)
        with self._lock:
            self.started.remove(task)
            self._in_first_slice.discard(task)
            self._with_turn.discard(task)
            self.paused.pop(task, None)
            self._give_turns()
            self._start_queued()
        hop.end()

    def wait_for_turn(self, task: Task) -> None:
        """Called on the task's own thread, at the end of a slice."""
        paused_at, has_turn = time.monotonic(), threading.Event()
        with self._lock:
            is_new = task not in self._with_turn
            if is_new and len(self._with_turn) + len(self.paused) >= self._turns + self._queue_length:
                raise UnavailableError("the server's queue of long requests is full; try again shortly")
            self._in_first_slice.discard(task)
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
