"""What one request's steps work with: its share of the memory, the threads, and the GPU."""

import contextlib
import math
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from opwire.values.tensors import MAX_RANK, Array, DType, Shape, count_bytes
from opwire_service.kernels.cpu import length_prefixed
from opwire_service.kernels.cpu.device import CpuDevice
from opwire_service.runtime.gpu import Gpu
from opwire_service.runtime.memory import TRACKED_BYTES, Account, Memory
from opwire_service.runtime.memos import Memos
from opwire_service.runtime.scheduler import Task
from opwire_service.runtime.threads import Pool
from opwire_service.runtime.values import is_on_gpu, map_arrays

if TYPE_CHECKING:
    from opwire_service.kernels.cuda.workspace import GpuWorkspace

Item = TypeVar("Item")
Result = TypeVar("Result")

_LEAST_PART_COST = 1 << 20
_MOST_PART_COST = 1 << 28
"""Tens of milliseconds, so that work is never long without a checkpoint."""
_PARTS_PER_THREAD = 4


class RequestWorkspace(CpuDevice):
    """The kernels' `Workspace`, which says what each method promises."""

    __slots__ = ("_gpu", "_helpers", "account", "check_cancelled", "device", "memory", "remember", "task", "threads")

    read_length_prefixed = length_prefixed.read
    write_length_prefixed = length_prefixed.write

    def __init__(self, task: Task, account: Account, memory: Memory, helpers: Pool, memos: Memos, gpu: Gpu) -> None:
        self.task, self.account, self.memory = task, account, memory
        self.threads = helpers.size + 1
        self.check_cancelled, self.remember = task.checkpoint, memos.remember
        self.device = "cpu"
        """It becomes "gpu" once any step has run there."""
        self._helpers, self._gpu = helpers, gpu

    def require_room(self, nbytes: int) -> None:
        self.account.require_room(nbytes)

    def empty(self, shape: Shape, dtype: DType) -> Array:
        if 0 < math.prod(shape) * dtype.itemsize < TRACKED_BYTES and len(shape) <= MAX_RANK:
            return np.empty(shape, dtype)
        nbytes = count_bytes(shape, dtype, "the result")
        self.account.require_room(nbytes)
        return np.ndarray(shape, dtype, self.account.allocate(nbytes))

    def parts(self, count: int, cost: int) -> list[slice]:
        if cost < 2 * _LEAST_PART_COST:
            return [slice(0, count)]
        for_threads = min(cost // _LEAST_PART_COST, self.threads * _PARTS_PER_THREAD) if self.threads > 1 else 1
        parts = min(max(for_threads, cost // _MOST_PART_COST), count)
        if parts < 2:
            return [slice(0, count)]
        parts -= parts % self.threads if parts > self.threads else 0
        return [slice(count * part // parts, count * (part + 1) // parts) for part in range(parts)]

    def each(self, task: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
        if len(items) < 2:
            return list(map(task, items))

        def after_checkpoint(item: Item) -> Result:
            self.check_cancelled()
            return task(item)

        return self._helpers.map(after_checkpoint, items)

    def split(self, task: Callable[[slice], Result], count: int, cost: int) -> list[Result]:
        if cost < 2 * _LEAST_PART_COST:
            return [task(slice(0, count))]
        return self.each(task, self.parts(count, cost))

    @contextlib.contextmanager
    def on_gpu(self) -> Iterator["GpuWorkspace"]:
        """No checkpoint may come inside: a task that paused there would keep the GPU from the others."""
        with self._gpu.use() as device:
            from opwire_service.kernels.cuda.workspace import GpuWorkspace

            self.device = "gpu"
            yield GpuWorkspace(device, self)

    def download(self, value: Any) -> Any:
        """The value in host memory, where it may be already."""
        if not is_on_gpu(value):
            return value
        with self._gpu.use() as device:
            return map_arrays(value, lambda array: device.download(array, self.empty))
