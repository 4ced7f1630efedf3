"""A stage on large arrays: its outputs, how it is shared among threads, and which code computes it."""

import functools
import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from opwire.values.tensors import BOOL, Array, Shape
from opwire_service.kernels.cpu.maps import blocks, whole
from opwire_service.kernels.cpu.maps.functions import address_of
from opwire_service.kernels.cpu.maps.stages import Stage
from opwire_service.kernels.cpu.maps.tiles import TileProgram
from opwire_service.kernels.workspace import Workspace

_PART_BYTES = 1 << 20
"""Less than this is not worth waking a thread for."""
_PARTS_PER_THREAD = 4
_MAX_PART_NANOSECONDS = 20_000_000
"""Cancellation is noticed between parts."""
_SETUP_NANOSECONDS = 10_000
_LONG_ROW, _MANY_ROWS = 4096, 32
WORTH_COMPILING_WHOLE = 1 << 26
"""A stage is compiled whole once it has done this many operations on elements."""


class Loop:
    def __init__(self, stage: Stage) -> None:
        self._stage = stage
        self._size = math.prod(stage.shape)
        self._layouts = [stage.layouts[register] for register in (*stage.inputs, *stage.outputs)]
        self._bytes_moved = sum(layout.nbytes for layout in self._layouts)
        self._is_flat = all(layout.size in (1, self._size) for layout in self._layouts)
        self._ufunc_shapes = _shapes_for_one_ufunc(stage)
        self._is_compilable = not any(step.function.formula.numpy_only for step in stage.steps)
        self._tiles: TileProgram | None = None
        self._whole: whole.WholeLoop | None = None
        self._operations_done = 0
        self._is_one_part = self._part_count(threads=2) == 1
        """Even with threads to spare, and before any code is compiled."""

    @property
    def nanoseconds(self) -> float:
        """Roughly how long `run` takes on one thread, if it does not wait for the compiler."""
        if not (self._tiles or self._ufunc_shapes):
            return _SETUP_NANOSECONDS + self._stage.numpy_nanoseconds
        per_element = sum(2 if step.function.is_costly else 0.2 for step in self._stage.steps)
        return _SETUP_NANOSECONDS + self._bytes_moved / 20 + per_element * self._size

    def run(self, work: Workspace, registers: list[Any]) -> None:
        work.check_cancelled()  # A long program may be hundreds of stages, each too brief to be split.
        stage = self._stage
        inputs = [registers[register] for register in stage.inputs]
        outputs = [self._allocate(work, registers, register) for register in stage.outputs]
        task, count = self._fastest_ready(inputs, outputs)
        if self._is_one_part:
            task(slice(0, count))
        else:
            parts = min(self._part_count(work.threads), count)
            work.each(task, [slice(count * part // parts, count * (part + 1) // parts) for part in range(parts)])
        for register, output in zip(stage.outputs, outputs, strict=True):
            registers[register] = output

    def _fastest_ready(self, inputs: list[Array], outputs: list[Array]) -> tuple[Callable[[slice], None], int]:
        """A task that takes any slice of `range(count)`, and the count."""
        if self._ufunc_shapes:
            *operands, out = map(np.ndarray.reshape, (*inputs, *outputs), self._ufunc_shapes)
            return functools.partial(blocks.run_ufunc, self._stage, operands, out), len(out)
        if self._is_compilable:
            self._ask_for_code()
        if self._whole:
            return functools.partial(self._whole.run, self._addresses([*inputs, *outputs])), self._size
        if self._tiles:
            return functools.partial(self._tiles.run, self._addresses([*inputs, *outputs])), self._tiles.count
        program = blocks.BlockProgram(self._stage, inputs, outputs)
        return program.run, program.count

    def _ask_for_code(self) -> None:
        self._tiles = self._tiles or TileProgram.if_compiled(self._stage)
        if self._is_flat and len(self._stage.steps) > 1 and not self._whole:
            self._operations_done += self._size * len(self._stage.steps)
            if self._operations_done >= WORTH_COMPILING_WHOLE:
                self._whole = whole.if_compiled(self._stage)

    def _addresses(self, arrays: list[Array]) -> list[int]:
        for array, layout in zip(arrays, self._layouts, strict=True):
            # Compiled code would follow a wrong array's address out of bounds.
            if (array.dtype, array.shape) != layout or not array.flags.c_contiguous:
                raise ValueError(f"the map needs a contiguous {layout.dtype} array of the shape {list(layout.shape)}")
        return list(map(address_of, arrays))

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


def _shapes_for_one_ufunc(stage: Stage) -> list[Shape]:
    """The inputs' and the output's shapes, as flat arrays or as rows, if one call to NumPy is as fast as any code."""
    if len(stage.steps) > 1 or not stage.steps[0].function.is_native_ufunc:
        return []
    size, layouts = math.prod(stage.shape), [stage.layouts[register] for register in (*stage.inputs, *stage.outputs)]
    if any(layout.dtype == BOOL and layout.size < size for layout in layouts):
        return []  # NumPy's logical ufuncs do not vectorise with a repeated operand.
    if all(layout.size in (1, size) for layout in layouts):
        return [(layout.size,) for layout in layouts]
    columns = stage.shape[-1]
    rows = size // columns
    shapes = [(math.prod(layout.shape[:-1]), math.prod(layout.shape[-1:])) for layout in layouts]
    # With few rows there would be too few parts for the threads.
    return [*shapes] if columns >= _LONG_ROW and rows >= _MANY_ROWS and all(n in (1, rows) for n, _ in shapes) else []
