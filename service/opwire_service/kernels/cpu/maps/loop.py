"""A stage on large arrays: its outputs, how it is shared among threads, and whether tiles or blocks compute it."""

import functools
import math
from collections.abc import Callable, Sequence
from typing import Any

from opwire.values.tensors import BOOL, Array
from opwire_service.kernels.cpu.maps import blocks
from opwire_service.kernels.cpu.maps.stages import Stage
from opwire_service.kernels.cpu.maps.tiles import TileProgram
from opwire_service.kernels.workspace import Workspace

_PART_BYTES = 1 << 20
"""Less than this is not worth waking a thread for."""
_PARTS_PER_THREAD = 4
_MAX_PART_NANOSECONDS = 20_000_000
"""Cancellation is noticed between parts."""
_SETUP_NANOSECONDS = 10_000


class Loop:
    def __init__(self, stage: Stage) -> None:
        self._stage = stage
        self._size = math.prod(stage.shape)
        self._bytes_moved = sum(stage.layouts[register].nbytes for register in (*stage.inputs, *stage.outputs))
        self._is_one_ufunc = _is_one_ufunc(stage)
        self._is_compilable = not any(step.function.formula.numpy_only for step in stage.steps)
        self._tiles: TileProgram | None = None

    @property
    def nanoseconds(self) -> float:
        """Roughly how long `run` takes on one thread, if it does not wait for the compiler."""
        if self._tiles or self._is_one_ufunc:
            has_slow_math = any(step.function.formula.numpy is None for step in self._stage.steps)
            per_element = 2 if has_slow_math else 0.2
            return _SETUP_NANOSECONDS + self._bytes_moved / 20 + per_element * self._size * len(self._stage.steps)
        return _SETUP_NANOSECONDS + self._stage.numpy_nanoseconds

    def run(self, work: Workspace, registers: list[Any]) -> None:
        stage = self._stage
        inputs = [registers[register] for register in stage.inputs]
        outputs = [self._allocate(work, registers, register) for register in stage.outputs]
        if not self._tiles and self._is_compilable and not self._is_one_ufunc:
            self._tiles = TileProgram.if_compiled(stage)
        part_count = self._part_count(work.threads)

        if self._is_one_ufunc:
            _share(work, functools.partial(blocks.run_ufunc, stage, inputs, outputs[0]), self._size, part_count)
        elif tiles := self._tiles:
            _share(work, functools.partial(tiles.run, tiles.bind([*inputs, *outputs])), tiles.count, part_count)
        else:
            program = blocks.BlockProgram(stage, inputs, outputs)
            _share(work, program.run, program.count, part_count)

        for register, output in zip(stage.outputs, outputs, strict=True):
            registers[register] = output

    def _allocate(self, work: Workspace, registers: Sequence[Any], output: int) -> Array:
        donor = self._stage.donors.get(output)
        if donor is not None and registers[donor].flags.writeable:
            reused: Array = registers[donor].view()  # A new object, so that nothing known of the input applies to it.
            return reused
        return work.empty(self._stage.shape, self._stage.layouts[output].dtype)

    def _part_count(self, threads: int) -> int:
        nanoseconds = self.nanoseconds
        worthwhile = max(self._bytes_moved // _PART_BYTES, int(nanoseconds) // 200_000)
        count = min(worthwhile, threads * _PARTS_PER_THREAD) if threads > 1 else 1
        count = max(count, math.ceil(nanoseconds / _MAX_PART_NANOSECONDS))
        return count + -count % threads if count > threads else count


def _is_one_ufunc(stage: Stage) -> bool:
    """Whether a single flat call to NumPy does the work at memory speed, which leaves nothing to compile."""
    if len(stage.steps) > 1 or not stage.steps[0].function.is_native_ufunc:
        return False
    size, inputs = math.prod(stage.shape), [stage.layouts[register] for register in stage.inputs]
    # NumPy's logical ufuncs do not vectorise with a scalar operand.
    return all(layout.size == size or (layout.size == 1 and layout.dtype != BOOL) for layout in inputs)


def _share(work: Workspace, task: Callable[[slice], None], count: int, part_count: int) -> None:
    parts = min(part_count, count)
    work.each(task, [slice(count * part // parts, count * (part + 1) // parts) for part in range(parts)])
