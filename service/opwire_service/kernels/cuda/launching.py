"""The device as a kernel sees it, with the small steps that many kernels share."""

import math
from typing import Any

import numpy as np

from opwire.values.tensors import INT64, DType, Shape
from opwire_service.kernels.cuda.device import CudaDevice
from opwire_service.kernels.cuda.toolkit import NO_FAULT, cuda, kernel
from opwire_service.kernels.device_array import DeviceArray
from opwire_service.kernels.workspace import Workspace


class Launcher:
    def __init__(self, device: CudaDevice, work: Workspace) -> None:
        self.device = device
        self.empty, self.launch, self.remember = device.empty, device.launch, work.remember

    def upload_integers(self, numbers: Any) -> DeviceArray:
        return self.device.upload(np.array(numbers, INT64))

    def fill(self, shape: Shape, dtype: DType, value: float) -> DeviceArray:
        out = self.empty(shape, dtype)
        target = as_words(out)
        self.launch(_fill, target.size, target, target.size, np.array([value], dtype).view(target.dtype)[0])
        return out

    def fault_slots(self, count: int) -> DeviceArray:
        """For kernels to lower, with an atomic minimum, to the first position of each kind of fault."""
        return self.fill((count,), INT64, NO_FAULT)

    def read_faults(self, slots: DeviceArray) -> list[int | None]:
        return [None if position == NO_FAULT else position for position in slots.tolist()]

    def slice(self, array: DeviceArray, start: int, stop: int) -> DeviceArray:
        """A copy of part of a flat array, so that it does not pin the whole."""
        if stop - start == array.size:
            return array
        out = self.empty((stop - start,), array.dtype)
        source, target = as_words(array), as_words(out)
        self.launch(_copy, target.size, source, start * source.size // array.size, target, target.size)
        return out

    def read(self, x: DeviceArray, position: int) -> Any:
        return self.device.read_elements(x, position).item()

    def gather(self, source: DeviceArray, indices: DeviceArray) -> DeviceArray:
        batches, repeats, length, size = source.shape
        out = self.empty((batches, repeats, indices.shape[1], size), source.dtype)
        if out.size:
            target = as_words(out)
            sizes = indices.shape[1], repeats, length, target.size // (indices.size * repeats)
            self.launch(_gather, target.size, as_words(source), indices, *sizes, target, target.size)
        return out

    def take_rows(self, source: DeviceArray, rows: DeviceArray) -> DeviceArray:
        length, *row_shape = source.shape
        taken = self.gather(source.reshape((1, 1, length, math.prod(row_shape))), rows.reshape((1, rows.size)))
        return taken.reshape((rows.size, *row_shape))


def as_words(array: DeviceArray) -> DeviceArray:
    """As flat unsigned integers, for kernels that only move values. complex128 takes two."""
    return array.view(np.dtype(f"u{min(array.dtype.itemsize, 8)}"))


@kernel
def _fill(out: Any, count: int, word: Any) -> None:
    for i in range(cuda.grid(1), count, cuda.gridsize(1)):
        out[i] = word


@kernel
def _copy(source: Any, start: int, out: Any, count: int) -> None:
    for i in range(cuda.grid(1), count, cuda.gridsize(1)):
        out[i] = source[start + i]


@kernel
def _gather(source: Any, picks: Any, count: int, repeats: int, length: int, size: int, out: Any, total: int) -> None:
    for i in range(cuda.grid(1), total, cuda.gridsize(1)):
        piece = i // size if size > 1 else i
        block = piece // count if piece >= count else 0
        pick = picks[block // repeats * count + piece - block * count]
        out[i] = source[(block * length + np.int64(pick)) * size + i - piece * size]
