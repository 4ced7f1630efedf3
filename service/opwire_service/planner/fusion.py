"""Groups steps into blocks, and joins element-wise ones so that their intermediates stay in the processor's cache."""

import itertools
from collections import Counter
from collections.abc import Iterator, Sequence

from opwire_service.kernels.cpu.numpy_forms import FORMS
from opwire_service.planner.plan import Block, KernelStep, MapStep, Step, TypedOp

_LONGEST_BLOCK = 256


def fuse(steps: Sequence[Step], outputs: Sequence[int]) -> list[Block]:
    """No step is moved to make a longer run, since that could keep many more values alive at once."""
    uses = Counter(itertools.chain(outputs, *(step.inputs for step in steps)))
    blocks = []
    for is_traceable, group in itertools.groupby(steps, _is_traceable):
        while run := list(itertools.islice(group, _LONGEST_BLOCK if is_traceable else 1)):
            results = dict.fromkeys(slot for step in run for slot in step.outputs)
            inputs = dict.fromkeys(slot for step in run for slot in step.inputs if slot not in results)
            unfused = [(_op_of(step), step.inputs, step.outputs[0]) for step in run] if is_traceable else []
            fused = list(_join_maps(run, uses))
            blocks.append(Block(node="", inputs=tuple(inputs), outputs=tuple(results), steps=fused, unfused=unfused))
    return blocks


def _is_traceable(step: Step) -> bool:
    if isinstance(step, KernelStep):
        has_form = step.typed.op in FORMS and not step.typed.has_strings
        return has_form and len(step.outputs) == 1 and not (step.guarded or step.on_gpu)
    return isinstance(step, MapStep)


def _op_of(step: Step) -> TypedOp:
    assert isinstance(step, KernelStep | MapStep)
    return step.typed if isinstance(step, KernelStep) else step.instructions[0][0]


def _join_maps(steps: list[Step], uses: Counter[int]) -> Iterator[Step]:
    for kind, group in itertools.groupby(steps, type):
        run = list(group)
        yield from [_join(run, uses)] if kind is MapStep and len(run) > 1 else run


def _join(run: list[Step], uses: Counter[int]) -> MapStep:
    """Each step of the run has one instruction, whose operands are its inputs."""
    results = [step.outputs[0] for step in run]
    inner_uses = Counter(slot for step in run for slot in step.inputs)
    produced = set(results)
    inputs = [slot for slot in inner_uses if slot not in produced]
    outputs = [slot for slot in results if uses[slot] > inner_uses.get(slot, 0)]
    register_of = {slot: number for number, slot in enumerate(inputs + results)}.__getitem__
    return MapStep(
        node=run[0].node,
        inputs=tuple(inputs),
        outputs=tuple(outputs),
        instructions=tuple([(_op_of(step), tuple(map(register_of, step.inputs))) for step in run]),
        output_registers=tuple(map(register_of, outputs)),
    )
