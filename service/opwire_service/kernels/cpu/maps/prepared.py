"""A program made ready for its inputs' shapes, and the shortcut for a program of one op."""

import functools
import math
from collections.abc import Mapping, Sequence
from types import MappingProxyType
from typing import Any

import numpy as np

from opwire.ops import Op
from opwire.values.tensors import Array, DType, Shape
from opwire_service.kernels.cpu.maps.loop import Loop
from opwire_service.kernels.cpu.maps.stages import Stage, StagedProgram
from opwire_service.kernels.elementwise_ops import result_dtype
from opwire_service.kernels.maps import Instruction, MapProgram
from opwire_service.kernels.picking import picker
from opwire_service.kernels.workspace import Workspace

_SMALL_BYTES = 4096
"""NumPy may allocate arrays under this size. Others come from the workspace."""
_INSTANT_NANOSECONDS = 100_000


class _OpByOp:
    """A stage on small arrays, where the cost is that of the calls."""

    def __init__(self, stage: Stage) -> None:
        self.nanoseconds = stage.numpy_nanoseconds
        self._calls = [(function.on_arrays, picker(operands), target) for function, operands, target in stage.steps]

    def run(self, work: Workspace, registers: list[Any]) -> None:
        for function, get_operands, target in self._calls:
            registers[target] = np.asarray(function(*get_operands(registers)))  # At rank 0, NumPy returns a scalar.


class _Empty:
    """A stage whose results have no elements."""

    def __init__(self, stage: Stage) -> None:
        self.nanoseconds = 1000.0 * len(stage.outputs)
        self._stage = stage

    def run(self, work: Workspace, registers: list[Any]) -> None:
        for register in self._stage.outputs:
            registers[register] = work.empty(self._stage.shape, self._stage.layouts[register].dtype)


def _runner(stage: Stage) -> _Empty | _OpByOp | Loop:
    size = math.prod(stage.shape)
    if not size:
        return _Empty(stage)
    return _OpByOp(stage) if size * stage.itemsize < _SMALL_BYTES else Loop(stage)


class PreparedMap:
    """It keeps nothing of a run, so that any number of threads may use it at once."""

    def __init__(self, program: MapProgram) -> None:
        staged = StagedProgram(program)
        self._stages = [(_runner(stage), stage.dead) for stage in staged.stages]
        self._functions = {step.function for stage in staged.stages for step in stage.steps}
        self._other_registers = [staged.constants.get(at) for at in range(len(program.dtypes), len(staged.layouts))]
        self._get_outputs = picker(staged.outputs)
        self._is_instant = False

    @property
    def is_instant(self) -> bool:
        """Whether `run` is brief and cannot wait for the compiler. It may become true, and then stays so."""
        if not self._is_instant and not any(function.may_wait for function in self._functions):
            self._is_instant = sum(runner.nanoseconds for runner, _ in self._stages) <= _INSTANT_NANOSECONDS
        return self._is_instant

    def run(self, work: Workspace, *inputs: Array) -> Sequence[Array]:
        """The outputs, each in a buffer of its own, which may be that of an overwritable input."""
        registers = [*inputs, *self._other_registers]
        for runner, dead in self._stages:
            runner.run(work, registers)
            for register in dead:
                registers[register] = None
        return self._get_outputs(registers)


def prepare_map(program: MapProgram) -> PreparedMap:
    """Is quick, and compiles nothing."""
    return PreparedMap(program)


def apply(
    work: Workspace,
    op: Op,
    *operands: Array,
    attrs: Mapping[str, Any] = MappingProxyType({}),
    out: Array | None = None,
) -> Array:
    """One element-wise op, for a kernel that needs it. To work in place, give one of the operands as `out`."""
    layouts = tuple([(operand.dtype, operand.shape, operand is out) for operand in operands])
    (result,) = _prepare_one(op, layouts, tuple(attrs.items())).run(work, *operands)
    if out is None:
        return result
    if not np.may_share_memory(result, out):  # Small results are not computed in place.
        out[...] = result
    return out


@functools.lru_cache(256)
def _prepare_one(
    op: Op, operands: tuple[tuple[DType, Shape, bool], ...], attrs: tuple[tuple[str, Any], ...]
) -> PreparedMap:
    dtypes, shapes, is_out = zip(*operands, strict=True)
    registers = tuple(range(len(operands)))
    dtype = result_dtype(op, dtypes[-1], dict(attrs))
    instruction = Instruction(op, dict(attrs), registers, dtype, np.broadcast_shapes(*shapes))
    overwritable = frozenset(register for register in registers if is_out[register])
    return PreparedMap(MapProgram(dtypes, shapes, (instruction,), (len(operands),), overwritable))
