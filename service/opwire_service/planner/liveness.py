"""When each value dies, and which may be overwritten then."""

import itertools
from collections.abc import Collection, Sequence

from opwire_service.planner.plan import MapStep, Step


def drop_unused(steps: Sequence[Step], outputs: Sequence[int]) -> list[Step]:
    """Folding can leave steps that nothing needs any more."""
    needed, kept = set(outputs), []
    for step in reversed(steps):
        if not needed.isdisjoint(step.outputs):
            kept.append(step)
            needed.update(step.inputs)
    return kept[::-1]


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
        else:
            owned.difference_update(step.inputs)


def most_live_values(steps: Sequence[Step]) -> int:
    """The most results that are alive at one time."""
    results = {slot for step in steps for slot in step.outputs}
    changes = ((len(step.outputs), -len(results.intersection(step.dead))) for step in steps)
    return max(itertools.accumulate(itertools.chain.from_iterable(changes)), default=0)
