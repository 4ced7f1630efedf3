"""The runtime: one process's memory, threads, resident values and plans, and the one way to run a Function."""

import asyncio
import copy
import weakref
from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np
import threadpoolctl

from opwire.devices import Device
from opwire.errors import NotFoundError
from opwire.functions.arguments import Ref, Shared
from opwire.functions.function import Function
from opwire.functions.requests import Invocation, name_outputs, read_call
from opwire.ops import Op, find
from opwire.values.sparse import CSRMatrix
from opwire.values.strings import StringTensor
from opwire_service.kernels.catalogue import devices_of
from opwire_service.kernels.cpu.strings import packed
from opwire_service.planner.cache import BoundedCache
from opwire_service.planner.folding import Folder
from opwire_service.planner.plan import Plan
from opwire_service.planner.planning import InputForm, Planner
from opwire_service.runtime import executor, keeping
from opwire_service.runtime.cancellation import Cancellation
from opwire_service.runtime.gpu import Gpu
from opwire_service.runtime.memory import Account, Admission, Memory
from opwire_service.runtime.memos import Memos
from opwire_service.runtime.scheduler import UNBOUNDED, Scheduler, Task, Work, finish
from opwire_service.runtime.store import Resident, Store
from opwire_service.runtime.threads import Pool
from opwire_service.runtime.values import is_on_gpu, nbytes_of
from opwire_service.runtime.workspace import RequestWorkspace
from opwire_service.settings import Settings

CORE_OPS = ("InvertPermutation", "SparseSparseMinimum", "CSRSparseMatrixComponents", "LogicalNot", "ClipByValue")
_TIDY_SECONDS = 30
_MAX_PLANS_PER_SIGNATURE = 16
_MAX_CACHE_BYTES = 256 << 20
_VALUE_COST = 24 << 10
"""The scheduler's cost for each input and output of a node, however small, since its shapes may be new."""
_PLAN_BYTES_PER_VALUE = 256 + 256 * executor.LAUNCHES_PER_STEP
_PLAN_BYTES_PER_STEP = 2048 * executor.LAUNCHES_PER_STEP
_BYTES_PER_ELEMENT = 64
"""A literal's elements are Python objects. They count towards a cached plan, whose key keeps the Function alive."""


class Outputs(NamedTuple):
    fetched: list[Any]
    """In host memory."""
    kept: list[Resident]
    """To be added to the store once the whole request has succeeded."""


def _estimate_bytes(function: Function, plan: Plan) -> int:
    """The most that a cached plan will take, once each step has all its launches."""
    function_bytes = _PLAN_BYTES_PER_VALUE * function.size + _BYTES_PER_ELEMENT * function.constant_elements
    return function_bytes + _PLAN_BYTES_PER_STEP * (plan.step_count + 1) + plan.constant_bytes


class Runtime:
    def __init__(self, settings: Settings) -> None:
        self.memory = Memory(settings.memory_bytes)
        self.gpu = Gpu(settings.gpu_memory_bytes, self.memory.drop_memos)
        self.store = Store(self.memory, self.gpu, settings.resident_seconds)
        self.admission = Admission(self.memory, self._long_lived_bytes, settings.queue_length, settings.queue_seconds)
        self._model_accounts: weakref.WeakSet[Account] = weakref.WeakSet()
        self.scheduler = Scheduler(settings.threads, settings.queue_length)
        self.cache = BoundedCache(min(settings.memory_bytes // 16, _MAX_CACHE_BYTES))
        self.plans_made = 0
        self._memos = Memos(self.memory)
        self._helpers = Pool(settings.threads - 1, "helper")
        # Products are split over our own threads; BLAS's would ignore the CPU limit, and spin when idle.
        threadpoolctl.threadpool_limits(1, "blas")
        np.seterr(all="ignore")  # Overflow and NaN are results here, not warnings.

    devices_of = staticmethod(devices_of)

    def workspace(self, task: Task | None = None, account: Account | None = None) -> RequestWorkspace:
        """Without a `task`, the work runs on the calling thread, outside the scheduler."""
        task, account = task or Task(Cancellation()), account or Account(self.memory)
        return RequestWorkspace(task, account, self.memory, self._helpers, self._memos, self.gpu)

    def model_workspace(self, task: Task | None = None) -> RequestWorkspace:
        """For loading a model. Requests will not wait for the memory that stays allocated in it."""
        work = self.workspace(task)
        with self.memory.lock:
            self._model_accounts.add(work.account)
        return work

    @property
    def model_bytes(self) -> int:
        with self.memory.lock:
            return sum(account.held for account in self._model_accounts)

    def _long_lived_bytes(self) -> int:
        return self.store.nbytes["cpu"] + self.model_bytes

    def run(self, work: RequestWorkspace, invocation: Invocation, device: Device) -> Work[Outputs]:
        """The invocation's arrays are handed over, and may be overwritten."""
        function, inputs, kept, signature_plans = invocation
        if work.task.needs_thread(_VALUE_COST * function.size):
            yield
        values, forms = self._resolve(function, inputs)
        key = function, device, kept, *forms
        plan: Plan | None = (self.cache if signature_plans is None else signature_plans).get(key)
        if plan is None:
            if work.task.needs_thread(UNBOUNDED):  # Folding constants runs kernels.
                yield
            plan = self._plan(work, function, forms, device, kept)
            self._remember_plan(invocation, key, plan)
        outputs = yield from executor.execute(plan, work, values)
        for position, value in enumerate(outputs):
            if type(value) is StringTensor and value.ends is None:
                if work.task.needs_thread(UNBOUNDED):
                    yield
                outputs[position] = packed(work, value)
        if not kept:
            return Outputs(outputs, [])
        residents = []
        for value in outputs[-kept:]:
            if work.task.needs_thread(UNBOUNDED if is_on_gpu(value) else nbytes_of(value)):
                yield
            residents.append(Resident(self.store.new_ref(), keeping.detached(work, value)))
        return Outputs(outputs[:-kept], residents)

    def _remember_plan(self, invocation: Invocation, key: Hashable, plan: Plan) -> None:
        function, plans = invocation.function, invocation.plans
        if plans is None:
            self.cache.put(key, plan, _estimate_bytes(function, plan))
            return
        if len(plans) >= _MAX_PLANS_PER_SIGNATURE:
            plans.clear()
        plans[key] = plan

    def _resolve(self, function: Function, inputs: Sequence[Any]) -> tuple[list[Any], list[InputForm]]:
        """The inputs with each ref replaced by its value, and the form of each, by which the plan is found.

        Resident values are held from the start, so that deleting one meanwhile cannot fail the work halfway.
        """
        values = list(inputs)
        forms: list[InputForm] = []
        for position, given in enumerate(inputs):
            if type(given) is np.ndarray:
                forms.append((given.dtype, "dense", given.ndim, "owned"))
            elif type(given) is StringTensor:
                forms.append((given.dtype, "dense", given.ndim, "shared"))
            elif type(given) is Ref or type(given) is Shared:
                value = (
                    self._find(function, function.inputs[position], given) if isinstance(given, Ref) else given.value
                )
                values[position] = value
                kind = "csr" if isinstance(value, CSRMatrix) else "dense"
                forms.append((value.dtype, kind, len(value.shape), "gpu" if is_on_gpu(value) else "shared"))
            else:
                forms.append((frozenset(given.kinds), "dense", len(given.shape), "shared"))
        return values, forms

    def find_value(self, ref: Ref) -> Any:
        return self.store.find(ref.ref, ref.path).value

    def _find(self, function: Function, name: str, ref: Ref) -> Any:
        try:
            return self.find_value(ref)
        except NotFoundError as error:
            if name not in function.first_users:
                return np.empty(0)  # Only nodes that are skipped use it.
            error.blame_node(function.first_users[name])
            raise

    def _plan(
        self, work: RequestWorkspace, function: Function, forms: list[InputForm], device: Device, kept: int
    ) -> Plan:
        self.plans_made += 1
        folder = Folder(lambda step, values: executor.prepare(step, values).run(work, *values))
        plan = Planner(device, folder, work.check_cancelled).plan(function, forms, kept)
        if device == "gpu":
            self.gpu.open()
        return plan

    def call(self, op: Op, tree: dict[str, Any], device: Device = "cpu") -> dict[str, Any]:
        """One op on the calling thread. `tree` is a request in the wire's form, whose arrays may be overwritten."""
        invocation = read_call(op, tree, self.cache)
        return name_outputs(op, invocation.function, finish(self.run(self.workspace(), invocation, device)).fetched)

    def warm_up(self) -> None:
        """Starts numba and loads or compiles the core ops' commonest forms, so that first calls are quick."""
        for name in CORE_OPS:
            self.call(find(name), copy.deepcopy(find(name).example_request))

    async def keep_tidy(self) -> None:
        """Expires resident values, and gives an idle server's pooled blocks back to the system."""
        idle_before = 0
        while True:
            await asyncio.sleep(min(_TIDY_SECONDS, self.store.lifetime / 2))
            await self.store.expire()
            self.gpu.probe_in_background()
            if self.memory.pool.idle_bytes == idle_before:
                self.memory.pool.trim(self.memory.pool.idle_bytes // 2)
            idle_before = self.memory.pool.idle_bytes

    def close(self) -> None:
        self.scheduler.close()
        self._helpers.close()
