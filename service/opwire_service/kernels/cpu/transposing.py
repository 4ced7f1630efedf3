"""Dense transposition, a cache-sized tile at a time."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from opwire.tensors import INT64, Array
from opwire_service.kernels.compiler import jit
from opwire_service.kernels.cpu.storage import unsigned, width, words
from opwire_service.kernels.workspace import Workspace

_TILE_SIDE = 32
_TILE_WORDS = 4096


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
    work.split(lambda part: _copy_tiles(source, target, plan, tile, unit, part.start, part.stop), count, 4 * x.nbytes)
    return out


@jit
def _copy_tiles(
    source: Array, out: Array, plan: Array, tile: tuple[int, int], unit: Any, first: int, last: int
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
        for row in range(top, min(top + tile[0], rows)):
            reading, writing = origin + row * run, destination + row * row_step
            for column in range(min(tile[1], columns - left)):
                for word in range(run):
                    out[unsigned(writing + column * run + word)] = source[
                        unsigned(reading + column * column_step + word)
                    ]


def matrix_transposed(work: Workspace, x: Array) -> Array:
    return transposed(work, x, [*range(x.ndim - 2), x.ndim - 1, x.ndim - 2])
