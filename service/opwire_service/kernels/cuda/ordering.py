"""Sorting sparse indices, and prefix sums."""

from typing import Any

import numpy as np

from opwire.values.tensors import INT64
from opwire_service.kernels.cuda.launching import Launcher
from opwire_service.kernels.cuda.toolkit import MAX_BLOCK_SIZE, compare, cuda, kernel, next_power_of_two, search
from opwire_service.kernels.device_array import DeviceArray

_TERMS_PER_THREAD = 8


def sort(work: Launcher, indices: DeviceArray) -> tuple[DeviceArray, DeviceArray]:
    """The rows in order, stably, and where each came from. A merge sort, in which every row finds its own place."""
    count, rank = indices.shape
    order = work.empty((count,), INT64)
    work.launch(_count_up, count, order, count)
    run = 1
    while run < count:
        merged = work.empty(indices.shape, INT64), work.empty((count,), INT64)
        work.launch(_merge_runs, count, indices, order, count, rank, run, *merged)
        (indices, order), run = merged, 2 * run
    return indices, order


@kernel
def _count_up(out: Any, count: int) -> None:
    for i in range(cuda.grid(1), count, cuda.gridsize(1)):
        out[i] = i


@kernel
def _merge_runs(rows: Any, order: Any, count: int, rank: int, run: int, new_rows: Any, new_order: Any) -> None:
    for i in range(cuda.grid(1), count, cuda.gridsize(1)):
        own = i & -run
        other = min(own ^ run, count)
        before = search(rows, other, min(other + run, count), rows, i, rank, other < own) - other
        at = (own & ~run) + (i - own) + before
        new_order[at] = order[i]
        for axis in range(rank):
            new_rows[at * rank + axis] = rows[i * rank + axis]


def first_repeat(work: Launcher, rows: DeviceArray, order: DeviceArray) -> tuple[int, int] | None:
    """The original positions of the earliest row that repeats another, after that of the other. `rows` are sorted."""
    slots = work.fault_slots(2)
    for stage in range(2):
        work.launch(_find_repeat, rows.shape[0], rows, order, *rows.shape, stage, slots)
    second, first = work.read_faults(slots)
    return None if first is None or second is None else (first, second)


@kernel
def _find_repeat(rows: Any, order: Any, count: int, rank: int, stage: int, slots: Any) -> None:
    for i in range(cuda.grid(1) + 1, count, cuda.gridsize(1)):
        if stage == 0 and compare(rows, i - 1, rows, i, rank) == 0:
            cuda.atomic.min(slots, 0, order[i])
        elif stage == 1 and order[i] == slots[0]:
            slots[1] = order[i - 1]


def scan(work: Launcher, numbers: DeviceArray) -> None:
    """Replaces each number by the sum of those before it."""
    block = next_power_of_two(-(-numbers.size // _TERMS_PER_THREAD), MAX_BLOCK_SIZE)
    tile = block * _TERMS_PER_THREAD
    totals = work.empty((-(-numbers.size // tile),), INT64)
    work.launch(_scan_tiles, totals.size * block, numbers, numbers.size, totals, totals.size, block_size=block)
    if totals.size > 1:
        scan(work, totals)
        work.launch(_add_tile_offsets, numbers.size, numbers, numbers.size, totals, tile.bit_length() - 1)


@kernel
def _scan_tiles(numbers: Any, count: int, totals: Any, tiles: int) -> None:
    shared = cuda.shared.array(MAX_BLOCK_SIZE, np.int64)
    thread, threads = cuda.threadIdx.x, cuda.blockDim.x
    for tile in range(cuda.blockIdx.x, tiles, cuda.gridDim.x):
        start = (tile * threads + thread) * _TERMS_PER_THREAD
        stop = min(start + _TERMS_PER_THREAD, count)
        own = 0
        for i in range(start, stop):
            own += numbers[i]
        through, step = own, 1
        while step < threads:
            shared[thread] = through
            cuda.syncthreads()
            if thread >= step:
                through += shared[thread - step]
            cuda.syncthreads()
            step *= 2
        running = through - own
        for i in range(start, stop):
            numbers[i], running = running, running + numbers[i]
        if thread == threads - 1:
            totals[tile] = through


@kernel
def _add_tile_offsets(numbers: Any, count: int, offsets: Any, tile_bits: int) -> None:
    for i in range(cuda.grid(1), count, cuda.gridsize(1)):
        numbers[i] += offsets[i >> tile_bits]
