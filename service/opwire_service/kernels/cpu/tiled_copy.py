"""A strided copy of short runs, a cache-sized tile at a time."""

import functools
import math
from typing import Any, NamedTuple

import numpy as np

from opwire.values.tensors import INT64, Array, DType
from opwire_service.kernels.compiler import compile_for, inline, jit_independent
from opwire_service.kernels.cpu.background import Compilation
from opwire_service.kernels.cpu.storage import unsigned, width
from opwire_service.kernels.workspace import Workspace

_TILE_WORDS = 4096
_STAGED_TILE_WORDS = 16384
_SHORT_AXIS = 8
_FAR_BYTES = 1024
_LONGEST_UNROLLED_RUN = 4


class Axis(NamedTuple):
    size: int
    read_stride: int
    write_stride: int


class TiledCopy:
    """Copies `run_bytes` at each index of `axes`. Strides, and the offsets to read and write at, are in bytes."""

    def __init__(self, axes: list[Axis], run_bytes: int, offsets: tuple[int, int], itemsize: int) -> None:
        word = min(itemsize, 8)
        run = run_bytes // word
        *outer, across = [Axis(size, reading // word, writing // word) for size, reading, writing in axes]
        # A tile spans the last axis, and the other one along which the source is closest together.
        down = min(reversed(outer), key=lambda axis: abs(axis.read_stride), default=Axis(1, 0, 0))
        is_transpose = down.read_stride == run and abs(across.read_stride) > run
        down = outer.pop(outer.index(down) if is_transpose else -1) if outer else down
        # Rows far apart share few places in the cache, so a tile of them is first copied to where they are neighbours.
        is_staged = is_transpose and abs(across.read_stride) * word >= _FAR_BYTES and across.size > _SHORT_AXIS
        is_staged &= run <= _LONGEST_UNROLLED_RUN
        area = (_STAGED_TILE_WORDS if is_staged else _TILE_WORDS) // run
        rows = min(down.size, max(math.isqrt(area) if is_transpose else 1, area // across.size))
        columns = min(across.size, area // rows)
        if across.size <= _SHORT_AXIS and rows > columns:  # The inner loop should be the long one.
            down, across, rows, columns = across, down, columns, rows
        self._tile = rows, columns
        self._count = math.prod(axis.size for axis in outer) * -(-down.size // rows) * -(-across.size // columns)
        self._cost = 4 * run_bytes * math.prod(axis.size for axis in axes)
        self._axes = np.array([*outer, down, across], INT64)
        self._offsets = offsets[0] // word, offsets[1] // word
        self._staged_words = (rows + 1) * columns * run if is_staged else 0
        self._word, self._unit = np.dtype(f"u{word}"), width(run)
        self._compilation = _compilation(self._word, min(run, _LONGEST_UNROLLED_RUN + 1))

    def is_compiled(self) -> bool:
        return self._compilation.poll() is not None

    def run(self, work: Workspace, x: Array, out: Array) -> None:
        source, target = _read_only(x.reshape(-1).view(self._word)), out.reshape(-1).view(self._word)
        layout = self._offsets, self._axes, self._tile, self._unit

        def copy(part: slice) -> None:
            _copy_tiles(source, target, *layout, np.empty(self._staged_words, self._word), part.start, part.stop)

        work.split(copy, self._count, self._cost)


def _read_only(view: Array) -> Array:
    """So that one compiled loop serves all sources."""
    view.setflags(write=False)
    return view


@functools.cache
def _compilation(word: DType, run: int) -> Compilation[Any]:
    words, pair, axes = np.empty(0, word), (0, 0), np.empty((2, 3), INT64)
    examples = _read_only(words[:]), words, pair, axes, pair, width(run), words, 0, 0
    return Compilation(lambda: compile_for(_copy_tiles, *examples))


@jit_independent
def _copy_tiles(
    source: Array,
    out: Array,
    offsets: tuple[int, int],
    axes: Array,
    tile: tuple[int, int],
    unit: Any,
    staging: Array,
    first: int,
    last: int,
) -> None:
    run, outer = len(unit), len(axes) - 2
    rows, row_read, row_write = axes[outer, 0], axes[outer, 1], axes[outer, 2]
    columns, column_read, column_write = axes[outer + 1, 0], axes[outer + 1, 1], axes[outer + 1, 2]
    tiles_down, tiles_across = -(-rows // tile[0]), -(-columns // tile[1])
    for number in range(first, last):
        rest, left = divmod(number, tiles_across)
        rest, top = divmod(rest, tiles_down)
        top, left = top * tile[0], left * tile[1]
        origin = offsets[0] + top * row_read + left * column_read
        destination = offsets[1] + top * row_write + left * column_write
        for axis in range(outer - 1, -1, -1):
            rest, index = divmod(rest, axes[axis, 0])
            origin += index * axes[axis, 1]
            destination += index * axes[axis, 2]
        down, across = min(tile[0], rows - top), min(tile[1], columns - left)
        step, tile_source = column_read, source
        if staging.size:
            step, tile_source = (down + 1) * run, staging
            for column in range(across):
                for word in range(down * run):
                    staging[unsigned(column * step + word)] = source[unsigned(origin + column * column_read + word)]
            origin = 0
        for row in range(down):
            reading, writing = origin + row * row_read, destination + row * row_write
            # A stride that is a constant lets the compiler use vector instructions.
            if column_write != run:
                _copy_row(tile_source, reading, step, out, writing, column_write, across, run)
            elif step == -run:
                _copy_row(tile_source, reading, -run, out, writing, run, across, run)
            else:
                _copy_row(tile_source, reading, step, out, writing, run, across, run)


@inline
def _copy_row(
    source: Array, reading: int, read_step: int, out: Array, writing: int, write_step: int, count: int, run: int
) -> None:
    for column in range(count):
        for word in range(run):
            out[unsigned(writing + column * write_step + word)] = source[unsigned(reading + column * read_step + word)]
