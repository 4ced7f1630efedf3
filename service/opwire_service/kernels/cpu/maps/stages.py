"""Cutting a program into stages of one shape each, and working out when each buffer dies."""

import functools
import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from opwire.ops import Op
from opwire.ops import elementwise as ops
from opwire.values.tensors import Array, DType, Shape
from opwire_service.kernels.cpu.maps.functions import Step, typed_function
from opwire_service.kernels.elementwise_ops import attr_operands
from opwire_service.kernels.maps import Instruction, MapProgram, decompose
from opwire_service.kernels.scalars import formula_for

MAX_STEPS = 32
"""The most in a stage, so that its tiles fit the cache."""


class Layout(NamedTuple):
    dtype: DType
    shape: Shape

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def nbytes(self) -> int:
        return self.size * self.dtype.itemsize


@dataclass
class Stage:
    steps: list[Step]
    shape: Shape
    layouts: Sequence[Layout]
    """Of all the program's registers."""
    last_reads: dict[int, int]
    """For each register that the stage reads, the position of the last step that does."""
    inputs: list[int]
    outputs: list[int]
    """The results that are needed after the stage."""
    dead: list[int]
    """The registers that are not."""
    disposable: list[int]
    """The dead inputs whose buffers nothing else can see."""

    @functools.cached_property
    def itemsize(self) -> int:
        """Of the widest dtype."""
        return max(self.layouts[register].dtype.itemsize for register in (*self.last_reads, *self.outputs))

    @functools.cached_property
    def numpy_nanoseconds(self) -> float:
        """Roughly how long the steps take with NumPy."""
        size = math.prod(self.shape)
        fast = sum(step.function.is_native_ufunc and not step.function.is_costly for step in self.steps)
        return fast * (700 + size) + (len(self.steps) - fast) * (2000 + 15 * size)

    @functools.cached_property
    def donors(self) -> dict[int, int]:
        """For an output, the input that it may overwrite: one like it, which no later step reads."""
        donors, candidates = {}, list(self.disposable)
        for position, (_, _, target) in enumerate(self.steps):
            for candidate in candidates if target in self.outputs else ():
                if self.layouts[candidate] == self.layouts[target] and self.last_reads[candidate] <= position:
                    donors[target] = candidate
                    candidates.remove(candidate)
                    break
        return donors


class StagedProgram:
    """A program's stages. To its registers are added those for attrs, parts of ops and copied outputs."""

    def __init__(self, program: MapProgram) -> None:
        self.layouts = [*map(Layout, program.dtypes, program.shapes)]
        self.layouts += [Layout(instruction.dtype, instruction.shape) for instruction in program.instructions]
        self.constants: dict[int, Array] = {}
        input_count = len(program.dtypes)
        steps: list[Step] = []
        for target, instruction in enumerate(program.instructions, input_count):
            steps += self._steps(instruction, target)

        borrowed = set(range(input_count)) - program.overwritable
        self.outputs: list[int] = []
        taken = set(borrowed)
        for register in program.outputs:
            if register in taken:  # Each output needs a buffer of its own.
                layout = self.layouts[register]
                steps.append(self._step(Instruction(ops.Cast, {}, (register,), *layout), self._add_register(layout)))
            self.outputs.append(steps[-1].target if register in taken else register)
            taken.add(register)

        self.stages = self._stages(list(self._groups(steps)), borrowed)

    def _add_register(self, layout: Layout) -> int:
        self.layouts.append(layout)
        return len(self.layouts) - 1

    def _steps(self, instruction: Instruction, target: int) -> list[Step]:
        steps: list[Step] = []

        def add_step(op: Op, *operands: int) -> int:
            step = self._step(
                Instruction(op, instruction.attrs, operands, instruction.dtype, instruction.shape), target
            )
            steps.append(step._replace(target=self._add_register(self.layouts[target])))
            return steps[-1].target

        last = decompose(add_step, instruction.op, self.layouts[instruction.operands[-1]].dtype, instruction.operands)
        if not steps:
            add_step(ops.Cast, last)
        self.layouts.pop()  # The last step writes the instruction's own register instead.
        return [*steps[:-1], steps[-1]._replace(target=target)]

    def _step(self, instruction: Instruction, target: int) -> Step:
        op, operands = instruction.op, instruction.operands
        dtype = self.layouts[operands[-1]].dtype
        for constant in attr_operands(op, dtype, instruction.attrs):
            operands += (self._add_register(Layout(dtype, ())),)
            self.constants[operands[-1]] = constant
        dtypes = tuple([self.layouts[operand].dtype for operand in operands])
        function = typed_function(formula_for(op, dtype, instruction.dtype), dtypes, instruction.dtype)
        return Step(function, operands, target)

    def _groups(self, steps: list[Step]) -> Iterator[list[Step]]:
        """Steps of one shape, in an order that can run. Only neighbours are reordered, so that lifetimes stay short."""
        # Broadcasting only adds elements or axes, so that a step sorts after those that it reads.
        order = {shape: (math.prod(shape) or math.inf, len(shape), shape) for _, shape in self.layouts}

        def rank(step: Step) -> tuple[float, int, Shape]:
            return order[self.layouts[step.target].shape]

        for start in range(0, len(steps), MAX_STEPS):
            for _, group in itertools.groupby(sorted(steps[start : start + MAX_STEPS], key=rank), rank):
                yield list(group)

    def _stages(self, groups: list[list[Step]], borrowed: set[int]) -> list[Stage]:
        """Walks backwards, to know what is still needed. Steps that lead to no output are dropped."""
        needed, stages = set(self.outputs), []
        for group in reversed(groups):
            shape = self.layouts[group[0].target].shape
            outputs = [step.target for step in group if step.target in needed]
            steps, dead = [], []
            for step in reversed(group):
                if step.target in needed:
                    steps.append(step)
                    for operand in () if 0 in shape else step.operands:  # An empty result reads nothing.
                        if operand not in needed:
                            needed.add(operand)
                            dead.append(operand)
            if not steps:
                continue
            steps.reverse()
            last_reads = {operand: position for position, step in enumerate(steps) for operand in step.operands}
            targets = {step.target for step in steps}
            inputs = [register for register in last_reads if register not in targets]
            disposable = [register for register in dead if register not in targets and register not in borrowed]
            stages.append(Stage(steps, shape, self.layouts, last_reads, inputs, outputs, dead, disposable))
        return stages[::-1]
