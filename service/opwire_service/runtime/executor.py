"""Runs a Plan."""

import functools
import operator
from collections.abc import Hashable, Sequence
from typing import Any, TypeVar

from opwire.errors import OpwireError, invalid
from opwire_service.planner.plan import Block, IfStep, KernelStep, MapStep, Plan, Step, TransferStep, WhileStep
from opwire_service.runtime.launches import Launch, MapLaunch, prepare_kernel, prepare_map_step
from opwire_service.runtime.memory import TRACKED_BYTES
from opwire_service.runtime.scheduler import UNBOUNDED, Work, finish
from opwire_service.runtime.traces import Call, Trace, make_trace, picker
from opwire_service.runtime.values import ARRAY_OVERHEAD, arrays_of, is_on_gpu
from opwire_service.runtime.workspace import RequestWorkspace

Made = TypeVar("Made")

LAUNCHES_PER_STEP = 4
_MAX_GUARDED_ELEMENTS = 32
_FEW_VALUES = 8
"""A request's own allowance covers this many arrays that are too small for the allocator to track."""
_shape_of = operator.attrgetter("shape")


def execute(plan: Plan, work: RequestWorkspace, inputs: Sequence[Any]) -> Work[list[Any]]:
    slots = [*inputs, *plan.other_slots]
    for literal, slot, dtype, node in plan.literals:
        try:
            slots[slot] = slots[literal].to_array(dtype)
        except OpwireError as error:
            error.blame_node(node)
            raise
    small_arrays = _SmallArrays(work, slots) if plan.most_live_values > _FEW_VALUES else None
    needs_thread = work.task.needs_thread
    for block in plan.blocks:
        if block.unfused and (trace := _find_trace(block, slots)):
            if needs_thread(trace.cost):
                yield
            if trace.nbytes > _FEW_VALUES * TRACKED_BYTES:
                work.account.cover_small_arrays(trace.nbytes + (small_arrays.nbytes if small_arrays else 0))
            for function, pick, target in trace.calls:
                slots[target] = function(*pick(slots))
            _release(block, slots, small_arrays)
            continue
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
            _release(step, slots, small_arrays)
    return [slots[slot] for slot in plan.outputs]


class _SmallArrays:
    """Charges the request for the live results that the allocator does not track."""

    def __init__(self, work: RequestWorkspace, slots: list[Any]) -> None:
        self.nbytes = 0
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
            _keep(block, key, trace)
    return trace


def _find_launch(step: Step, values: list[Any]) -> Launch | MapLaunch:
    key: Hashable = tuple(map(_shape_of, values))
    if step.guarded:
        elements = []
        for position in step.guarded:
            if values[position].size > _MAX_GUARDED_ELEMENTS:
                return prepare(step, values)
            elements.append(values[position].tobytes())
        key = key, *elements
    return step.launches.get(key) or _keep(step, key, prepare(step, values))


def _keep(step: Step, key: Hashable, launch: Made) -> Made:
    if len(step.launches) >= LAUNCHES_PER_STEP:
        step.launches.clear()
    step.launches[key] = launch
    return launch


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
    while _is_true(work, *_run_inner(cond, "cond", work, carried)):
        work.check_cancelled()
        shapes = list(map(_shape_of, carried))
        carried = _run_inner(body, "body", work, carried)
        if _is_traceable(cond) and _is_traceable(body) and shapes == list(map(_shape_of, carried)):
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
    return bool(work.download(condition).item())
