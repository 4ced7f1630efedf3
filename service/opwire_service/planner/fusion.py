"""Joins element-wise steps that follow each other, so that their intermediates never leave the processor's cache."""

import itertools
from collections import Counter
from collections.abc import Iterator, Sequence

from opwire_service.planner.plan import MapStep, Step

_LONGEST_RUN = 256


def fuse(steps: Sequence[Step], outputs: Sequence[int]) -> list[Step]:
    """No step is moved to make a longer run, since that could keep many more values alive at once."""
    uses = Counter(itertools.chain(outputs, *(step.inputs for step in steps)))
    return [_join(run, uses) if isinstance(run, list) else run for run in _runs(steps)]


def _runs(steps: Sequence[Step]) -> Iterator[Step | list[MapStep]]:
    run: list[MapStep] = []
    for step in steps:
        if run and (not isinstance(step, MapStep) or len(run) == _LONGEST_RUN):
            yield run
            run = []
        if isinstance(step, MapStep):
            run.append(step)
        else:
            yield step
    if run:
        yield run


def _join(run: list[MapStep], uses: Counter[int]) -> MapStep:
    """Each step of the run has one instruction, whose operands are its inputs."""
    results = [step.outputs[0] for step in run]
    inner_uses = Counter(slot for step in run for slot in step.inputs)
    produced = set(results)
    inputs = [slot for slot in inner_uses if slot not in produced]
    outputs = [slot for slot in results if uses[slot] > inner_uses[slot]]
    register = {slot: number for number, slot in enumerate(inputs + results)}
    return MapStep(
        node=run[0].node,
        inputs=tuple(inputs),
        outputs=tuple(outputs),
        instructions=tuple((step.instructions[0][0], tuple(register[slot] for slot in step.inputs)) for step in run),
        output_registers=tuple(register[slot] for slot in outputs),
    )
