"""Sums. Like the CPU's, each pass sees its input as [outer, length, inner] and adds floats in float64."""

import math
from collections.abc import Callable
from typing import Any

from opwire.values.tensors import FLOAT64, DType, part_dtype
from opwire_service.kernels.cuda.launching import Launcher, as_words
from opwire_service.kernels.cuda.toolkit import (
    MAX_BLOCK_SIZE,
    cuda,
    kernel_factory,
    loader,
    next_power_of_two,
    storer,
    sum_lanes,
)
from opwire_service.kernels.device import Fold
from opwire_service.kernels.device_array import DeviceArray

_THREADS_TO_FILL_GPU = 1 << 18
_TERMS_PER_THREAD = 16


def reduce(work: Launcher, fold: Fold, x: DeviceArray, dtype: DType, divisor: int | None = None) -> DeviceArray:
    assert fold == "sum" and divisor is None, "of the reductions, only Sum is in cuda.OPS"
    outer, length, inner = x.shape
    is_integer = dtype.kind in "iu"
    parts = as_words(x) if is_integer else x.view(part_dtype(x.dtype))  # Complex numbers are added part by part.
    wide, stored = (parts.dtype, parts.dtype) if is_integer else (FLOAT64, part_dtype(dtype))
    return _sum_middle(work, parts, (outer, length, inner * parts.size // x.size), wide, stored).view(dtype)


def _sum_middle(work: Launcher, x: DeviceArray, sizes: tuple[int, int, int], wide: DType, dtype: DType) -> DeviceArray:
    outer, length, inner = sizes
    # Neighbouring threads read neighbouring elements: along the rows if those are contiguous, else across them.
    lanes = next_power_of_two(length // 4, MAX_BLOCK_SIZE) if inner == 1 else 1
    chunks = max(1, min(_THREADS_TO_FILL_GPU // (outer * inner * lanes), length // (lanes * _TERMS_PER_THREAD)))
    out = work.empty((outer, chunks, inner), wide if chunks > 1 else dtype)
    step = math.ceil(length / chunks)
    work.launch(_sum(x.dtype, wide, out.dtype), out.size * lanes, x, length, inner, chunks, step, lanes, out, out.size)
    return _sum_middle(work, out, (outer, chunks, inner), wide, dtype) if chunks > 1 else out


@kernel_factory
def _sum(source: DType, wide: DType, target: DType) -> Callable[..., None]:
    load, store, kind = loader(source), storer(target), wide.type

    def add_up(x: Any, length: int, inner: int, chunks: int, step: int, lanes: int, out: Any, count: int) -> None:
        shared = cuda.shared.array(MAX_BLOCK_SIZE, kind)
        lane = cuda.threadIdx.x & (lanes - 1)
        for base in range(cuda.blockIdx.x * cuda.blockDim.x, count * lanes, cuda.gridsize(1)):
            item, total = (base + cuda.threadIdx.x) // lanes, kind(0)
            if item < count:
                row, column = item // inner, item % inner
                start = row % chunks * step
                for k in range(start + lane, min(start + step, length), lanes):
                    total = kind(total + kind(load(x[(row // chunks * length + k) * inner + column])))
            if lanes > 1:
                total = sum_lanes(shared, total, lanes)
            if item < count and lane == 0:
                out[item] = store(total)

    return add_up
