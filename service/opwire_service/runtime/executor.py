"""Runs a Plan."""

import functools
from collections.abc import Hashable, Sequence
from typing import Any

from opwire.errors import OpwireError, blaming, invalid
from opwire_service.planner.plan import IfStep, KernelStep, MapStep, Plan, Step, TransferStep, WhileStep
from opwire_service.runtime.launches import Launch, prepare_kernel, prepare_map_step
from opwire_service.runtime.memory import TRACKED_BYTES
from opwire_service.runtime.scheduler import UNBOUNDED, Work, finish
from opwire_service.runtime.values import arrays_of
from opwire_service.runtime.workspace import RequestWorkspace

LAUNCHES_PER_STEP = 8
_MAX_GUARDED_ELEMENTS = 128
_FEW_VALUES = 8
"""A request's own allowance covers this many arrays that are too small for the allocator to track."""
_ARRAY_OVERHEAD = 256


def execute(plan: Plan, work: RequestWorkspace, inputs: Sequence[Any]) -> Work[list[Any]]:
    slots = [*inputs, *plan.other_slots]
    for literal, slot, dtype in plan.literals:
        slots[slot] = slots[literal].to_array(dtype)
    needs_thread, small_bytes = work.task.needs_thread, 0
    for step in plan.steps:
        values = [slots[slot] for slot in step.inputs]
        key: Hashable = tuple([value.shape for value in values])
        if step.guarded:
            key = _with_elements(key, [values[position] for position in step.guarded])
        run, cost = step.launches.get(key) or _prepare_and_keep(step, key, values)
        try:
            if needs_thread(cost):
                yield
            values = run(work, *values)
            if plan.most_live_values > _FEW_VALUES:
                small_bytes += _small_bytes(values) - _small_bytes([slots[slot] for slot in step.dead])
                work.account.cover_small_arrays(small_bytes)
        except OpwireError as error:
            error.blame_node(step.node)
            raise
        for position, slot in enumerate(step.outputs):
            slots[slot] = values[position]
        for slot in step.dead:
            slots[slot] = None
    return [slots[slot] for slot in plan.outputs]


def _with_elements(shapes: Hashable, guarded: list[Any]) -> Hashable:
    """None if they are too many to be worth keeping."""
    if any(array.size > _MAX_GUARDED_ELEMENTS for array in guarded):
        return None
    return shapes, *[array.tobytes() for array in guarded]


def _small_bytes(values: Sequence[Any]) -> int:
    sizes = (array.nbytes for value in values if value is not None for array in arrays_of(value))
    return sum(_ARRAY_OVERHEAD + (size if size < TRACKED_BYTES else 0) for size in sizes)


def _prepare_and_keep(step: Step, key: Hashable, values: list[Any]) -> Launch:
    launch = prepare(step, values)
    if key is not None:
        if len(step.launches) >= LAUNCHES_PER_STEP:
            step.launches.clear()
        step.launches[key] = launch
    return launch


def prepare(step: Step, values: list[Any]) -> Launch:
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
        carried = _run_inner(body, "body", work, carried)
    return carried


def _run_if(then_branch: Plan, else_branch: Plan, work: RequestWorkspace, cond: Any, *values: Any) -> Sequence[Any]:
    if _is_true(work, cond):
        return _run_inner(then_branch, "then_branch", work, values)
    return _run_inner(else_branch, "else_branch", work, values)


def _run_inner(plan: Plan, key: str, work: RequestWorkspace, values: Sequence[Any]) -> list[Any]:
    with blaming(key):
        return finish(execute(plan, work, values))


def _is_true(work: RequestWorkspace, condition: Any) -> bool:
    if condition.size != 1:
        raise invalid("cond", f"has the shape {list(condition.shape)}, but must be a single bool")
    return bool(work.download(condition).item())
