"""The one module that imports numba's CUDA target, and the few pieces that every kernel is built from."""

import functools
import importlib
import math
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

from opwire.values.tensors import BFLOAT16, FLOAT16, DType
from opwire_service.kernels import halves

importlib.import_module("numba_cuda")  # Without it, numba would fall back on an older target of its own.
cuda: Any = importlib.import_module("numba.cuda")
cuda.config.CUDA_LOW_OCCUPANCY_WARNINGS = False  # Launches follow the size of the input on purpose.

driver: Any = cuda.cudadrv.driver.driver
nvrtc: Any = importlib.import_module("numba.cuda.cudadrv.nvrtc")
_libdevice: Any = importlib.import_module("numba.cuda.libdevice")
CudaAPIError: Any = cuda.cudadrv.driver.CudaAPIError


# The scalar functions that we share with the CPU use NumPy's, which the CUDA target has only for arrays.
_overload = importlib.import_module("numba.cuda.extending").overload
_overload(np.sqrt)(lambda x: lambda x: math.sqrt(x))
_overload(np.fmod)(lambda x, y: lambda x, y: math.fmod(x, y))
_overload(np.floor)(lambda x: lambda x: _libdevice.floor(x))
_overload(np.ceil)(lambda x: lambda x: _libdevice.ceil(x))
_overload(np.rint)(lambda x: lambda x: _libdevice.rint(x))


Kernel: TypeAlias = Any
"""numba's dispatcher, which compiles its function at the first launch with each set of argument types."""

MAX_BLOCK_SIZE = 256
"""The most threads in a block. A block's size is always a power of two."""
NO_FAULT = np.iinfo(np.int64).max

_HALVES = {
    FLOAT16: (halves.widen_float16, halves.narrow_float16),
    BFLOAT16: (halves.widen_bfloat16, halves.narrow_bfloat16),
}


def kernel(function: Callable[..., None]) -> Kernel:
    return cuda.jit(function)


def kernel_factory(make: Callable[..., Callable[..., None]]) -> Callable[..., Kernel]:
    """For a function that returns a kernel's function, specialised for a scalar function or a dtype."""
    return functools.cache(lambda *key: kernel(make(*key)))


@functools.cache
def device_function(function: Callable[..., Any]) -> Callable[..., Any]:
    compiled: Callable[..., Any] = cuda.jit(function, device=True)
    return compiled


def _same(value: Any) -> Any:
    return value


def loader(dtype: DType) -> Callable[[Any], Any]:
    """From a stored element to a number: half floats are stored as uint16, and computed as float32."""
    return device_function(_HALVES[dtype][0] if dtype in _HALVES else _same)


@functools.cache
def storer(dtype: DType) -> Callable[[Any], Any]:
    """From a number to a stored element: the inverse of `loader`."""
    narrow, kind = (device_function(_HALVES[dtype][1]), np.float32) if dtype in _HALVES else (loader(dtype), dtype.type)
    return device_function(lambda value: narrow(kind(value)))


@device_function
def sum_lanes(shared: Any, value: Any, lanes: int) -> Any:
    """The sum over each group of `lanes` neighbouring threads, for its first. The whole block must call it."""
    thread = cuda.threadIdx.x
    shared[thread] = value
    cuda.syncthreads()
    step = lanes // 2
    while step:
        if thread & (lanes - 1) < step:
            shared[thread] += shared[thread + step]
        cuda.syncthreads()
        step //= 2
    return shared[thread]


@device_function
def compare(a: Any, i: int, b: Any, j: int, rank: int) -> int:
    """Below, at or above 0 as row i of flat `a` comes before, with or after row j of flat `b`."""
    for axis in range(rank):
        if a[i * rank + axis] != b[j * rank + axis]:
            return -1 if a[i * rank + axis] < b[j * rank + axis] else 1
    return 0


@device_function
def search(rows: Any, low: int, high: int, keys: Any, key: int, rank: int, after_equal: bool) -> int:
    """Where row `key` of `keys` belongs among the sorted rows from `low` to `high`."""
    while low < high:
        middle = (low + high) >> 1
        order = compare(rows, middle, keys, key, rank)
        if order < 0 or (after_equal and order == 0):
            low = middle + 1
        else:
            high = middle
    return low


def next_power_of_two(at_least: int, limit: int) -> int:
    return min(limit, 1 << max(at_least - 1, 0).bit_length())
