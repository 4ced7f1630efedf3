"""Running a stage as compiled code: an interpreter calls each op's loop on one tile, which stays in the L1 cache.

Compiling each program whole would take a second, and numba never frees code. Here programs are only tables.
"""

import math
import os
from collections.abc import Sequence
from typing import Any

import numba
import numpy as np

from opwire.values.tensors import INT64, Array
from opwire_service.kernels.compiler import inline, jit
from opwire_service.kernels.cpu.background import Compilation
from opwire_service.kernels.cpu.maps import broadcasting
from opwire_service.kernels.cpu.maps.functions import padded
from opwire_service.kernels.cpu.maps.stages import Stage
from opwire_service.kernels.cpu.storage import unsigned
from opwire_service.kernels.numba_internals import STACK_BYTES, call_address, prefetch_address, stack_memory

_CACHE_LINE = 64
_TILE_BYTES = int(os.environ.get("TB", 2048))
_AHEAD = int(os.environ.get("AH", 1))


class TileProgram:
    """The interpreter's tables.

    A call is a row of a loop's address and four locations: the result's and three operands'. The locations are the
    stage's inputs and outputs, the tables of axes for those that broadcast, and then slots of scratch memory.
    """

    @classmethod
    def if_compiled(cls, stage: Stage) -> "TileProgram | None":
        """None until all the code is ready. What is missing is compiled in the background."""
        size, inputs = math.prod(stage.shape), [stage.layouts[register] for register in stage.inputs]
        needed = [_INTERPRETER, *(step.function.loop for step in stage.steps)]
        needed += [broadcasting.expansion(layout.dtype.itemsize) for layout in inputs if layout.size != size]
        missing = [compilation for compilation in needed if compilation.poll() is None]
        return None if missing else cls(stage)

    def __init__(self, stage: Stage) -> None:
        self._size = math.prod(stage.shape)
        registers = [*stage.inputs, *stage.outputs]
        self._layouts = [stage.layouts[register] for register in registers]
        axes = {
            location: broadcasting.merged_axes(layout.shape, stage.shape)
            for location, layout in enumerate(self._layouts)
            if layout.size != self._size
        }
        self._axes_tables = [broadcasting.axes_table(operand_axes) for operand_axes in axes.values()]
        self._first_slot = len(registers) + len(axes)

        # The steps read an operand that broadcasts from a slot, into which it is expanded.
        locations = {register: location for location, register in enumerate(registers)}
        locations |= {registers[source]: slot for slot, source in enumerate(axes, self._first_slot)}
        calls, location_count = _step_calls(stage, locations, self._first_slot + len(axes))
        slot_count = location_count - self._first_slot
        slot_bytes = min(_TILE_BYTES, STACK_BYTES // max(slot_count, 1) // _CACHE_LINE * _CACHE_LINE)
        periods = {source: broadcasting.period(operand_axes) for source, operand_axes in axes.items()}
        self._tile = _tile_length(slot_bytes // stage.itemsize, list(periods.values()))
        self.count = -(-self._size // self._tile)

        # An operand that is the same in every tile, such as a scalar or a short row, is expanded just once.
        once: list[list[int]] = []
        for table, source in enumerate(axes, len(registers)):
            expand = broadcasting.expansion(self._layouts[source].dtype.itemsize).wait()
            call = [expand.address, locations[registers[source]], source, table, table]
            (calls if self._tile % periods[source] else once).insert(0, call)
        self._once, self._calls = (np.array(rows, INT64).reshape(-1, 5) for rows in (once, calls))

        self._strides = np.zeros(location_count, INT64)
        self._strides[: len(registers)] = [dtype.itemsize for dtype, _ in self._layouts]
        self._strides[list(axes)] = 0
        self._fixed_addresses = [table.ctypes.data for table in self._axes_tables]
        self._fixed_addresses += range(0, slot_count * slot_bytes, slot_bytes)

    def bind(self, arrays: Sequence[Array]) -> list[int]:
        """Each location's address, given the inputs and the outputs. A slot's is relative to the scratch memory."""
        for array, layout in zip(arrays, self._layouts, strict=True):
            # Compiled code would follow a wrong array's address out of bounds.
            if (array.dtype, array.shape) != layout or not array.flags.c_contiguous:
                raise ValueError(f"the map needs a contiguous {layout.dtype} array of the shape {list(layout.shape)}")
        return [array.ctypes.data for array in arrays] + self._fixed_addresses

    def run(self, addresses: list[int], tiles: slice) -> None:
        start, stop = tiles.start * self._tile, min(tiles.stop * self._tile, self._size)
        tables = self._once, self._calls, np.array(addresses, INT64), self._strides
        _interpret(*tables, self._first_slot, start, stop, self._tile)


def _step_calls(stage: Stage, given: dict[int, int], location_count: int) -> tuple[list[list[int]], int]:
    """The steps' calls, and how many locations there are once the results that are not `given` one have slots."""
    locations, calls = dict(given), []
    free_slots: list[int] = []
    for position, (function, operands, target) in enumerate(stage.steps):
        if target not in given:
            if not free_slots:
                free_slots.append(location_count)
                location_count += 1
            locations[target] = free_slots.pop()
        calls.append([function.loop.wait().address, locations[target], *padded(locations[at] for at in operands)])
        free_slots += {locations[at] for at in operands if at not in given and stage.last_reads[at] == position}
    return calls, location_count


def _tile_length(limit: int, periods: Sequence[int]) -> int:
    """A multiple of the periods that fit, and if possible of the vector loops' step. Shorter periods divide longer."""
    period = max((period for period in periods if period <= limit), default=1)
    unit = math.lcm(period, 64) if math.lcm(period, 64) <= limit else period
    return limit // unit * unit


@inline
def _call(calls: Array, row: int, addresses: Array, strides: Array, start: int, count: int) -> None:
    at = unsigned(row)
    out, x, y, z = unsigned(calls[at, 1]), unsigned(calls[at, 2]), unsigned(calls[at, 3]), unsigned(calls[at, 4])
    call_address(
        calls[at, 0],
        addresses[out] + start * strides[out],
        addresses[x] + start * strides[x],
        addresses[y] + start * strides[y],
        addresses[z] + start * strides[z],
        start,
        count,
    )


@jit
def _interpret(
    once: Array, calls: Array, addresses: Array, strides: Array, first_slot: int, start: int, stop: int, tile: int
) -> None:
    scratch = stack_memory(0)
    for slot in range(first_slot, len(addresses)):
        addresses[slot] += scratch
    for row in range(len(once)):
        _call(once, row, addresses, strides, start, min(tile, stop - start))
    share = -(-tile // len(calls))
    for first in range(start, stop, tile):
        for row in range(len(calls)):
            if _AHEAD and len(calls) > 1:
                for location in range(first_slot):
                    stride = strides[location]
                    ahead = addresses[location] + (first + _AHEAD * tile + row * share) * stride
                    for offset in range(0, share * stride, _CACHE_LINE):
                        prefetch_address(ahead + offset)
            _call(calls, row, addresses, strides, first, min(tile, stop - first))


def _compile_interpreter() -> Any:
    table, vector = numba.int64[:, ::1], numba.int64[::1]
    dispatcher: Any = _interpret
    return dispatcher.compile((table, table, vector, vector, *[numba.int64] * 4))


_INTERPRETER = Compilation(_compile_interpreter)
