"""Checking indices, and InvertPermutation."""

from typing import Any

from opwire.errors import InvalidArgumentError
from opwire.ops import indexing as ops
from opwire.values.tensors import INT64
from opwire_service.kernels import faults
from opwire_service.kernels.cuda.launching import Launcher
from opwire_service.kernels.cuda.toolkit import NO_FAULT, cuda, kernel
from opwire_service.kernels.device_array import DeviceArray
from opwire_service.kernels.registry import GPU


def first_outside(work: Launcher, indices: DeviceArray, limit: int) -> int | None:
    """The first position whose number is not in [0, limit)."""
    slots = work.fault_slots(1)
    work.launch(_find_outside, indices.size, indices, indices.size, limit, slots)
    return work.read_faults(slots)[0]


@kernel
def _find_outside(numbers: Any, count: int, limit: int, slots: Any) -> None:
    for i in range(cuda.grid(1), count, cuda.gridsize(1)):
        if not 0 <= numbers[i] < limit:
            cuda.atomic.min(slots, 0, i)


@GPU.implements(ops.InvertPermutation)
def invert_permutation(work: Launcher, x: DeviceArray) -> DeviceArray:
    # As on the CPU: `x` is a permutation exactly if every place of the result gets written.
    y = work.fill(x.shape, x.dtype, -1)
    work.launch(_scatter_positions, x.size, x, y, x.size)
    if first_outside(work, y, x.size) is not None:
        raise _first_fault(work, x)
    return y


@kernel
def _scatter_positions(x: Any, y: Any, count: int) -> None:
    for i in range(cuda.grid(1), count, cuda.gridsize(1)):
        if 0 <= x[i] < count:
            y[x[i]] = i


def _first_fault(work: Launcher, x: DeviceArray) -> InvalidArgumentError:
    first_seen, slots = work.fill(x.shape, INT64, NO_FAULT), work.fault_slots(1)
    work.launch(_record_first_positions, x.size, x, first_seen, x.size)
    work.launch(_find_fault, x.size, x, first_seen, x.size, slots)
    position = slots.tolist()[0]
    value = int(work.device.read_elements(x, position)[0])
    if 0 <= value < x.size:
        return faults.repeated("x", value, int(work.device.read_elements(first_seen, value)[0]), position)
    return faults.out_of_range(f"x[{position}]", value, x.size)


@kernel
def _record_first_positions(x: Any, first_seen: Any, count: int) -> None:
    for i in range(cuda.grid(1), count, cuda.gridsize(1)):
        if 0 <= x[i] < count:
            cuda.atomic.min(first_seen, x[i], i)


@kernel
def _find_fault(x: Any, first_seen: Any, count: int, slots: Any) -> None:
    for i in range(cuda.grid(1), count, cuda.gridsize(1)):
        if not 0 <= x[i] < count or first_seen[x[i]] != i:
            cuda.atomic.min(slots, 0, i)
