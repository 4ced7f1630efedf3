"""Runs a Plan."""

import functools
import operator
from collections.abc import Hashable, Sequence
from typing import Any, TypeVar

import numpy as np

from opwire.errors import OpwireError, invalid
from opwire_service.kernels.picking import picker
from opwire_service.planner.plan import Block, IfStep, KernelStep, MapStep, Plan, Step, TransferStep, WhileStep
from opwire_service.runtime.launches import MAX_GUARDED_ELEMENTS, Launch, MapLaunch, prepare_kernel, prepare_map_step
from opwire_service.runtime.memory import TRACKED_BYTES
from opwire_service.runtime.replays import History, Recorder
from opwire_service.runtime.scheduler import UNBOUNDED, Work, finish
from opwire_service.runtime.traces import Call, Trace, make_trace
from opwire_service.runtime.values import ARRAY_OVERHEAD, arrays_of, is_on_gpu
from opwire_service.runtime.workspace import RequestWorkspace

Made = TypeVar("Made")

LAUNCHES_PER_STEP = 4
_FEW_VALUES = 8
"""A request's own allowance covers this many arrays that are too small for the allocator to track."""
_shape_of = operator.attrgetter("shape")


def execute(plan: Plan, work: RequestWorkspace, inputs: Sequence[Any]) -> Work[list[Any]]:
    key = tuple(map(_shape_of, inputs))
    history: History = plan.histories.get(key) or _keep(plan.histories, key, History())
    is_recorded = history.count_run()
    replay = None if is_recorded else history.replay
    slots: list[Any] = [*inputs, *(replay or plan).other_slots, work]
    for literal, slot, dtype, node in plan.literals:
        try:
            slots[slot] = slots[literal].to_array(dtype)
        except OpwireError as error:
            error.blame_node(node)
            raise
    if replay:
        if replay.untracked_bytes > _FEW_VALUES * TRACKED_BYTES:
            work.account.cover_small_arrays(replay.untracked_bytes)
        done = yield from replay.run(work.task, slots)
        if done < len(plan.blocks):
            for block in plan.blocks[:done]:
                _release(block, slots, None)
            yield from _run_blocks(plan, done, work, slots, None, replay.untracked_bytes)
    else:
        recorder = Recorder(plan, slots) if is_recorded else None
        yield from _run_blocks(plan, 0, work, slots, recorder)
        if recorder:
            history.replay = recorder.replay
    return [slots[slot] for slot in plan.outputs]


def _run_blocks(
    plan: Plan, first: int, work: RequestWorkspace, slots: list[Any], recorder: Recorder | None, held_bytes: int = 0
) -> Work[None]:
    small_arrays = _SmallArrays(work, slots, held_bytes) if plan.most_live_values > _FEW_VALUES else None
    needs_thread = work.task.needs_thread
    for block in plan.blocks[first:]:
        if recorder:
            recorder.begin_block(block)
        if block.unfused and (trace := _find_trace(block, slots)):
            if needs_thread(trace.cost):
                yield
            if trace.nbytes > _FEW_VALUES * TRACKED_BYTES:
                work.account.cover_small_arrays(trace.nbytes + (small_arrays.nbytes if small_arrays else 0))
            for function, pick, target in trace.calls:
                slots[target] = function(*pick(slots))
            if recorder:
                recorder.add_trace(trace)
            _release(block, slots, small_arrays)
        else:
            for step in block.steps:
                values: Any = [slots[slot] for slot in step.inputs]
                launch = _find_launch(step, values)
                if needs_thread(launch.cost):
                    yield
                try:
                    values = launch.run(work, *values)
                except OpwireError as error:
                    error.blame_node(step.node)
                    raise
                for position, slot in enumerate(step.outputs):
                    slots[slot] = values[position]
                del values
                if recorder:
                    recorder.add_step(step, launch)
                _release(step, slots, small_arrays)
        if recorder:
            recorder.end_block()


class _SmallArrays:
    """Charges the request for the live results that the allocator does not track."""

    def __init__(self, work: RequestWorkspace, slots: list[Any], nbytes: int) -> None:
        self.nbytes = nbytes
        self._account, self._slots = work.account, slots
        self._by_slot: dict[int, int] = {}

    def update(self, step: Step) -> None:
        for slot in step.outputs:
            if (value := self._slots[slot]) is not None:
                sizes = [array.nbytes if array.nbytes < TRACKED_BYTES else 0 for array in arrays_of(value)]
                self._by_slot[slot] = nbytes = sum(sizes) + ARRAY_OVERHEAD * len(sizes)
                self.nbytes += nbytes
        for slot in step.dead:
            self.nbytes -= self._by_slot.pop(slot, 0)
        self._account.cover_small_arrays(self.nbytes)


def _release(step: Step, slots: list[Any], small_arrays: _SmallArrays | None) -> None:
    for slot in step.dead:
        slots[slot] = None
    if small_arrays:
        small_arrays.update(step)


def _find_trace(block: Block, slots: list[Any]) -> Trace | None:
    key = tuple([slots[slot].shape for slot in block.inputs])
    try:
        trace: Trace | None = block.launches[key]
    except KeyError:
        trace = make_trace(block, slots)
        if trace is None or trace.cost < UNBOUNDED:  # One that waits for the compiler costs less the next time.
            _keep(block.launches, key, trace)
    return trace


def _find_launch(step: Step, values: list[Any]) -> Launch | MapLaunch:
    key: Hashable = tuple(map(_shape_of, values))
    if step.guarded:
        elements = []
        for position in step.guarded:
            if values[position].size > MAX_GUARDED_ELEMENTS:
                return prepare(step, values)
            elements.append(values[position].tobytes())
        key = key, *elements
    return step.launches.get(key) or _keep(step.launches, key, prepare(step, values))


def _keep(cache: dict[Hashable, Any], key: Hashable, made: Made) -> Made:
    if len(cache) >= LAUNCHES_PER_STEP:
        cache.clear()
    cache[key] = made
    return made


def prepare(step: Step, values: list[Any]) -> Launch | MapLaunch:
    """Checks the inputs' shapes, and makes the step ready to run on any inputs like these."""
    match step:
        case KernelStep():
            return prepare_kernel(step, values)
        case MapStep():
            return prepare_map_step(step, values)
        case TransferStep():
            return Launch(_upload if step.to_gpu else _download, UNBOUNDED)
        case WhileStep():
            return Launch(functools.partial(_run_while, step.cond, step.body), UNBOUNDED)
        case IfStep():
            return Launch(functools.partial(_run_if, step.then_branch, step.else_branch), UNBOUNDED)
    raise TypeError(step)


def _upload(work: RequestWorkspace, value: Any) -> list[Any]:
    with work.on_gpu() as gpu:
        return [gpu.admit(value)]


def _download(work: RequestWorkspace, value: Any) -> list[Any]:
    return [work.download(value)]


def _run_while(cond: Plan, body: Plan, work: RequestWorkspace, *values: Any) -> Sequence[Any]:
    carried: Sequence[Any] = values
    is_traceable = _is_traceable(cond) and _is_traceable(body)
    while _is_true(work, *_run_inner(cond, "cond", work, carried)):
        work.check_cancelled()
        shapes = list(map(_shape_of, carried)) if is_traceable else None
        carried = _run_inner(body, "body", work, carried)
        if is_traceable and shapes == list(map(_shape_of, carried)):
            test, turn = _calls_of(cond, carried), _calls_of(body, carried)
            if test is not None and turn is not None and not any(map(is_on_gpu, carried)):
                return _run_traced_while(cond, test, body, turn, work, carried)
    return carried


def _is_traceable(plan: Plan) -> bool:
    return not plan.blocks or (len(plan.blocks) == 1 and bool(plan.blocks[0].unfused))


def _calls_of(plan: Plan, inputs: Sequence[Any]) -> list[Call] | None:
    if not plan.blocks:
        return []
    trace = _find_trace(plan.blocks[0], [*inputs, *plan.other_slots])
    return trace.calls if trace else None


def _run_traced_while(
    cond: Plan, test: list[Call], body: Plan, turn: list[Call], work: RequestWorkspace, carried: Sequence[Any]
) -> Sequence[Any]:
    """The rest of a loop whose body has kept the shapes once, and so always will. Nothing is left to look up."""
    test_slots, turn_slots = [*carried, *cond.other_slots], [*carried, *body.other_slots]
    inputs, (condition,), pick_outputs = slice(len(carried)), cond.outputs, picker(body.outputs)
    while True:
        work.check_cancelled()
        test_slots[inputs] = turn_slots[inputs] = carried
        for function, pick, target in test:
            test_slots[target] = function(*pick(test_slots))
        if not test_slots[condition]:
            return carried
        for function, pick, target in turn:
            turn_slots[target] = function(*pick(turn_slots))
        carried = pick_outputs(turn_slots)


def _run_if(then_branch: Plan, else_branch: Plan, work: RequestWorkspace, cond: Any, *values: Any) -> Sequence[Any]:
    if _is_true(work, cond):
        return _run_inner(then_branch, "then_branch", work, values)
    return _run_inner(else_branch, "else_branch", work, values)


def _run_inner(plan: Plan, key: str, work: RequestWorkspace, values: Sequence[Any]) -> list[Any]:
    try:
        return finish(execute(plan, work, values))
    except OpwireError as error:
        error.blame_node(key)
        raise


def _is_true(work: RequestWorkspace, condition: Any) -> bool:
    if condition.size != 1:
        raise invalid("cond", f"has the shape {list(condition.shape)}, but must be a single bool")
    return bool(condition if type(condition) is np.ndarray else work.download(condition))
