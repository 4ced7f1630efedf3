"""Dense transposition, a cache-sized tile at a time."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from opwire.values.tensors import INT64, Array
from opwire_service.kernels.compiler import jit_independent
from opwire_service.kernels.cpu.storage import unsigned, width, words
from opwire_service.kernels.workspace import Workspace

_TILE_SIDE = 128
_TILE_WORDS = 16384


def transposed(work: Workspace, x: Array, perm: Sequence[int]) -> Array:
    """Contiguous; a view of `x` if no element has to move."""
    shape = tuple(x.shape[axis] for axis in perm)
    if not x.size:
        return x.reshape(shape)
    source = words(x)
    # The result's axes as (size, stride in the source), in words, with neighbours that stay neighbours joined.
    axes: list[tuple[int, int]] = []
    scale = source.size // x.size
    for size, stride in [*((x.shape[axis], scale * math.prod(x.shape[axis + 1 :])) for axis in perm), (scale, 1)]:
        if axes and axes[-1][1] == size * stride:
            axes[-1] = axes[-1][0] * size, stride
        elif size > 1:
            axes.append((size, stride))
    if len(axes) < 2:
        return x.reshape(shape)

    out = work.empty(shape, x.dtype)
    run = axes.pop()[0] if axes[-1][1] == 1 else 1
    layout = [(size, stride, run * math.prod(s for s, _ in axes[at + 1 :])) for at, (size, stride) in enumerate(axes)]
    # A tile spans the axis that is contiguous in the result and the one that is contiguous in the source.
    across = layout.pop()
    down = layout.pop(next(at for at, (_, stride, _) in enumerate(layout) if stride == run))
    area = max(_TILE_WORDS // run, 1)
    tile_down = min(down[0], area, max(_TILE_SIDE, area // across[0]))
    plan = np.array([*layout, down, across], INT64)
    tile = tile_down, area // tile_down
    count = math.prod(size for size, _, _ in layout) * -(-down[0] // tile[0]) * -(-across[0] // tile[1])
    target, unit = words(out), width(run)
    # Rows far apart share few places in the cache, so a tile of them is first copied to where they are neighbours.
    staged = (tile[0] + 1) * tile[1] * run if across[1] * source.itemsize >= 1024 and run <= 4 else 0
    work.split(
        lambda part: _copy_tiles(
            source, target, plan, tile, unit, np.empty(staged, source.dtype), part.start, part.stop
        ),
        count,
        4 * x.nbytes,
    )
    return out


@jit_independent
def _copy_tiles(
    source: Array, out: Array, plan: Array, tile: tuple[int, int], unit: Any, staging: Array, first: int, last: int
) -> None:
    run, outer = len(unit), len(plan) - 2
    rows, row_step, columns, column_step = plan[outer, 0], plan[outer, 2], plan[outer + 1, 0], plan[outer + 1, 1]
    tiles_down, tiles_across = -(-rows // tile[0]), -(-columns // tile[1])
    for number in range(first, last):
        rest, left = divmod(number, tiles_across)
        rest, top = divmod(rest, tiles_down)
        top, left = top * tile[0], left * tile[1]
        origin, destination = left * column_step, left * run
        for axis in range(outer - 1, -1, -1):
            rest, index = divmod(rest, plan[axis, 0])
            origin += index * plan[axis, 1]
            destination += index * plan[axis, 2]
        down, across = min(tile[0], rows - top), min(tile[1], columns - left)
        origin, step, tile_source = origin + top * run, column_step, source
        if staging.size:
            for column in range(across):
                for word in range(down * run):
                    staging[unsigned(column * (down + 1) * run + word)] = source[
                        unsigned(origin + column * step + word)
                    ]
            origin, step, tile_source = 0, (down + 1) * run, staging
        for row in range(down):
            reading, writing = origin + row * run, destination + (top + row) * row_step
            for column in range(across):
                for word in range(run):
                    out[unsigned(writing + column * run + word)] = tile_source[unsigned(reading + column * step + word)]


def matrix_transposed(work: Workspace, x: Array) -> Array:
    return transposed(work, x, [*range(x.ndim - 2), x.ndim - 1, x.ndim - 2])
