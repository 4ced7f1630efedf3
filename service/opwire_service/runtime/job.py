"""One attempt at a request's work: the workspace of its kernels, and the context that binds its arguments."""

import contextlib
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from opwire.errors import invalid, quote
from opwire.values.tensors import Array, DType, Shape, count_bytes
from opwire_service.kernels.compiler import WouldBlockError
from opwire_service.kernels.cpu.moving import copy_into
from opwire_service.runtime.gpu import Gpu
from opwire_service.runtime.memory import TRACKED_BYTES, Account, Memo, Memory
from opwire_service.runtime.store import Resident, Store
from opwire_service.runtime.threads import Pool
from opwire_service.runtime.values import arrays_of, is_on_gpu, map_arrays, owner_of

if TYPE_CHECKING:
    from opwire_service.kernels.cuda.device import CudaDevice
    from opwire_service.kernels.cuda.workspace import GpuWorkspace

Item = TypeVar("Item")
Result = TypeVar("Result")

LOOP_ALLOWANCE = 6 << 20
"""The cost that a job may run up on the event loop: a few hundred microseconds, or a few hops to a thread."""
_PART_COST = 1 << 20
_PARTS_A_THREAD = 4


class AbandonedError(Exception):
    """The caller has gone."""


class Job:
    """See `Workspace` and `Context` for what the methods promise."""

    def __init__(self, memory: Memory, store: Store, gpu: Gpu, account: Account, helpers: Pool | None) -> None:
        """Without helpers the job is on the event loop, and gives up as soon as it proves slow."""
        self.account = account
        self.threads = helpers.size + 1 if helpers else 1
        self.abandoned = False
        self.device = "cpu"
        self.has_gpu_values = False
        self.spare: Sequence[Any] = ()
        """The current op's inputs that nothing else can see."""
        self.fresh: set[int] = set()
        """The identities of the buffers made since this was last cleared, but for those made for a cache."""
        self.links: dict[str, Any] = {}
        """A graph's live values, by the paths that `from` uses."""
        self.kept: list[Resident] = []
        """Stored only once the whole request has succeeded."""
        self._memory, self._store, self._gpu, self._helpers = memory, store, gpu, helpers
        self._residents: dict[str, Resident] = {}
        # Both by the identity of a value, which is held so that nothing else can get its id.
        self._resident_memos: dict[int, Memo] = {}
        self._graph_memos: dict[int, tuple[Any, Memo]] = {}
        self._moved: dict[int, Any] = {}
        self._allowance = float("inf") if helpers else LOOP_ALLOWANCE

    def expect(self, cost: int) -> None:
        self._allowance -= cost
        if self._allowance < 0:
            raise WouldBlockError
        if self.abandoned:
            raise AbandonedError

    def require_room(self, nbytes: int) -> None:
        self.account.require_room(nbytes)

    def empty(self, shape: Shape, dtype: DType) -> Array:
        nbytes = count_bytes(shape, dtype, "the result")
        if nbytes < TRACKED_BYTES:
            return np.empty(shape, dtype)
        self.require_room(nbytes)
        self.expect(nbytes)
        array = self.account.allocate(nbytes)
        self.fresh.add(id(owner_of(array)))
        return array.view(dtype).reshape(shape)

    def _for_cache(self, compute: Callable[[], Result]) -> Result:
        before, self.fresh = self.fresh, set()
        result = compute()
        self.fresh = before - self.fresh  # A new buffer may have the identity of one that has died.
        return result

    def output(self, shape: Shape, dtype: DType, inputs: Sequence[Array]) -> Array:
        # On the event loop the job may have to start again, from inputs that are still whole.
        if self._helpers:
            for array in inputs:
                if (array.shape, array.dtype) == (shape, dtype) and any(array is spare for spare in self.spare):
                    return array.view()  # A new object, to which no memo of the input applies.
        return self.empty(shape, dtype)

    def parts(self, count: int, cost: int) -> list[slice]:
        self.expect(cost // 2)  # Much of it was counted when the arrays were made.
        parts = min(cost // _PART_COST, self.threads * _PARTS_A_THREAD, count)
        if parts < 2 or self.threads == 1:
            return [slice(0, count)]
        parts -= parts % self.threads if parts > self.threads else 0
        return [slice(count * part // parts, count * (part + 1) // parts) for part in range(parts)]

    def each(self, task: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
        if not self._helpers or len(items) < 2:
            return list(map(task, items))

        def unless_abandoned(item: Item) -> Result:
            self.expect(0)
            return task(item)

        return self._helpers.map(unless_abandoned, items)

    def split(self, task: Callable[[slice], Result], count: int, cost: int) -> list[Result]:
        return self.each(task, self.parts(count, cost))

    def remember(self, value: Any, fact: str, compute: Callable[[], Result]) -> Result:
        if id(value) in self._resident_memos:
            memo = self._resident_memos[id(value)]
        elif id(value) in self._graph_memos:
            memo = self._graph_memos[id(value)][1]
        else:
            return compute()
        result: Result | None = memo.get(fact)
        if result is None:
            result = memo[fact] = self._for_cache(compute)
            with self._memory.lock:
                self._memory.memos.add(memo)
        return result

    def share(self, value: Any) -> None:
        """Notes that later nodes of a graph will use the value too, so what is derived from it is worth remembering."""
        if id(value) not in self._graph_memos:
            self._graph_memos[id(value)] = value, Memo()

    def unshare(self, value: Any) -> None:
        if self._graph_memos.pop(id(value), None):
            self._moved.pop(id(value), None)

    def look_up(self, link: dict[str, Any], path: str) -> Any:
        if len(link) != 1 or type(name := next(iter(link.values()))) is not str:
            raise invalid(path, 'must be {"ref": "..."} or, in a graph, {"from": "..."}, with no other key')
        if "from" in link:
            if name not in self.links:
                raise invalid(
                    path, f'refers to {quote(name)}, but only the arguments of a graph\'s nodes may use "from"'
                )
            return self.links[name]
        if name not in self._residents:
            self._residents[name] = resident = self._store.find(name, path)
            self._resident_memos[id(resident.value)] = resident.memo
            self.has_gpu_values |= is_on_gpu(resident.value)
            if self.has_gpu_values and not self._helpers:  # Even a shape rule may read it, and wait for the GPU.
                raise WouldBlockError
            # A CSR matrix is checked already, so an op that takes a small part of a large one stays small.
            self.expect(getattr(resident.value, "nbytes", 0))
        return self._residents[name].value

    def host(self, value: Any) -> Any:
        if not (self.has_gpu_values and is_on_gpu(value)):
            return value
        with self._use_gpu() as gpu:
            return self.moved(value, lambda: map_arrays(value, lambda array: gpu.download(array, self.empty)))

    @contextlib.contextmanager
    def on_gpu(self) -> Iterator["GpuWorkspace"]:
        with self._use_gpu() as gpu:
            from opwire_service.kernels.cuda.workspace import GpuWorkspace

            self.device, self.has_gpu_values = "gpu", True
            yield GpuWorkspace(gpu, self)

    def _use_gpu(self) -> contextlib.AbstractContextManager["CudaDevice"]:
        if not self._helpers:
            raise WouldBlockError
        return self._gpu.use()

    def moved(self, value: Any, move: Callable[[], Result]) -> Result:
        if id(value) not in self._resident_memos and id(value) not in self._graph_memos:
            return move()
        if id(value) not in self._moved:
            self._moved[id(value)] = self._for_cache(move)
        copy: Result = self._moved[id(value)]
        return copy

    def keep(self, value: Any) -> dict[str, Any]:
        """Describes the value as it will be once it is resident."""
        if is_on_gpu(value):
            with self._use_gpu() as gpu:
                gpu.synchronize()  # A ref is not handed out for a result that may yet fail.
        memo = self._resident_memos.get(id(value))
        if memo is None:
            used: Counter[int] = Counter()
            for array in arrays_of(value):
                used[id(owner_of(array))] += array.nbytes
            value, memo = map_arrays(value, lambda array: self._paid_for(array, used[id(owner_of(array))])), Memo()
        self.kept.append(resident := Resident(self._store.new_ref(), value, memo))
        return resident.describe()

    def _paid_for(self, array: Array, used: int) -> Array:
        """The array, or a copy if it would pin a much larger buffer or lies outside the budget."""
        owner = owner_of(array)
        if is_on_gpu(array) or (self._memory.owns(owner) and 8 * used >= 7 * owner.nbytes):
            return array
        copy = self.empty(array.shape, array.dtype)
        copy_into(self, copy.reshape(-1), array.reshape(-1))
        return copy
