"""When each value dies, and which may be overwritten then. A "map" is a step of element-wise ops."""

import itertools
from collections.abc import Collection, Sequence

from opwire_service.planner.plan import KernelStep, MapStep, Step


def read_shapes_early(steps: Sequence[Step]) -> list[Step]:
    """Moves each step that reads only a shape to before the value's last other use, where the value can then die."""
    last_use = {slot: at for at, step in enumerate(steps) if not _reads_only_shapes(step) for slot in step.inputs}
    places = {
        step: min(at, last_use.get(step.inputs[0], at) - 0.5) if step.inputs and _reads_only_shapes(step) else at
        for at, step in enumerate(steps)
    }
    return sorted(steps, key=places.__getitem__)


def _reads_only_shapes(step: Step) -> bool:
    return isinstance(step, KernelStep) and step.typed.op.reads_only_shapes


def mark_dead_slots(steps: Sequence[Step], outputs: Sequence[int]) -> None:
    needed = set(outputs)
    for step in reversed(steps):
        step.dead = tuple({*step.inputs, *step.outputs} - needed)
        needed.update(step.inputs)


def mark_overwritable(steps: Sequence[Step], owned_inputs: Collection[int]) -> None:
    """A map may overwrite a value at its last use if the value has a buffer of its own and only maps have read it.

    Any other step may return a view of its input, or remember something about it.
    """
    owned = set(owned_inputs)
    for step in steps:
        if isinstance(step, MapStep):
            dying = owned.intersection(step.dead)
            step.overwritable = frozenset(position for position, slot in enumerate(step.inputs) if slot in dying)
            owned.update(step.outputs)
        elif not _reads_only_shapes(step):
            owned.difference_update(step.inputs)


def most_live_values(steps: Sequence[Step]) -> int:
    """The most results that are alive at one time."""
    results = {slot for step in steps for slot in step.outputs}
    changes = ((len(step.outputs), -len(results.intersection(step.dead))) for step in steps)
    return max(itertools.accumulate(itertools.chain.from_iterable(changes)), default=0)
