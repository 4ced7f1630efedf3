"""The runtime: one process's memory, threads and resident values, and where each job runs."""

import asyncio
import contextlib
import copy
import traceback
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np
import threadpoolctl

from opwire.ops import find
from opwire_service.kernels.compiler import WouldBlockError, permission
from opwire_service.runtime.execution import run_op
from opwire_service.runtime.gpu import Gpu
from opwire_service.runtime.job import AbandonedError, Job
from opwire_service.runtime.memory import Account, Memory
from opwire_service.runtime.store import Store
from opwire_service.runtime.threads import Pool
from opwire_service.settings import Settings

Result = TypeVar("Result")

CORE_OPS = ("InvertPermutation", "SparseSparseMinimum", "CSRSparseMatrixComponents", "LogicalNot", "ClipByValue")
_TIDY_SECONDS = 30


class Runtime:
    def __init__(self, settings: Settings) -> None:
        self.memory = Memory(settings.memory_bytes, settings.queue_length, settings.queue_seconds)
        self.gpu = Gpu(settings.gpu_memory_bytes, self.memory.drop_memos)
        self.store = Store(self.memory, self.gpu, settings.resident_seconds)
        # More than the CPUs, so that a short job need not wait for long ones, or for one that is compiling.
        self._workers = Pool(max(16, 2 * settings.threads), "job")
        self._helpers = Pool(settings.threads - 1, "helper")
        # Products are split over our own threads; BLAS's would ignore the CPU limit, and spin when idle.
        threadpoolctl.threadpool_limits(1, "blas")

    def new_job(self, account: Account | None = None) -> Job:
        """A job for the calling thread, which must not be the event loop's."""
        return Job(self.memory, self.store, self.gpu, account or Account(self.memory), self._helpers)

    async def run(
        self,
        work: Callable[[Job], Result],
        account: Account,
        on_thread: Callable[[Job], None],
        keep_id: str | None = None,
    ) -> tuple[Result, Job]:
        """Does the work on the event loop if it proves tiny, and otherwise starts it again on a thread.

        `on_thread` is told of that, so that it can abandon the job. What the job kept is stored when it succeeds.
        """
        job = Job(self.memory, self.store, self.gpu, account, None)
        permission.may_compile = False
        try:
            with np.errstate(all="ignore"):
                outcome = [work(job)]
        except WouldBlockError:
            outcome = []
        finally:
            permission.may_compile = True
        if not outcome:
            on_thread(job := self.new_job(account))
            outcome = [await self._on_thread(work, job)]
        if job.abandoned:
            raise AbandonedError
        if job.kept:
            self.store.add(job.kept, keep_id)
        return outcome[0], job

    async def _on_thread(self, work: Callable[[Job], Result], job: Job) -> Result:
        loop, done = asyncio.get_running_loop(), asyncio.Event()
        results: list[Result] = []
        errors: list[Exception] = []

        def task() -> None:
            try:
                results.append(work(job))
            except Exception as error:
                traceback.clear_frames(error.__traceback__)  # Their arrays would stay on the budget.
                errors.append(error)
            with contextlib.suppress(RuntimeError):  # The loop is closed.
                loop.call_soon_threadsafe(done.set)

        self._workers.submit(task)
        await done.wait()
        if errors:
            raise errors.pop()
        return results.pop()

    def warm_up(self) -> None:
        """Starts numba and loads or compiles the core ops' commonest forms, so that first calls are quick."""
        requests: list[tuple[str, dict[str, Any]]] = [(name, find(name).example_request) for name in CORE_OPS]
        requests.append(("ClipByValue", find("ClipByValue").example_request | {"T": "float32"}))
        for name, request in requests:
            run_op(self.new_job(), find(name), copy.deepcopy(request), "cpu")

    async def keep_tidy(self) -> None:
        """Expires resident values, and gives an idle server's pooled blocks back to the system."""
        idle_before = 0
        while True:
            await asyncio.sleep(min(_TIDY_SECONDS, self.store.lifetime / 2))
            self.store.expire()
            self._workers.submit(self.gpu.probe)
            if self.memory.idle_bytes == idle_before:
                self.memory.trim(self.memory.idle_bytes // 2)
            idle_before = self.memory.idle_bytes

    def close(self) -> None:
        self._workers.close()
        self._helpers.close()
