"""Prepares a result to be stored as a resident value."""

from collections import Counter
from typing import Any

from opwire.values.tensors import Array
from opwire_service.kernels.cpu.moving import copy_into
from opwire_service.runtime.values import arrays_of, is_on_gpu, map_arrays, owner_of
from opwire_service.runtime.workspace import RequestWorkspace


def detached(work: RequestWorkspace, value: Any) -> Any:
    """The value, with a copy of each array that lies outside the budget or would pin a much larger buffer."""
    if is_on_gpu(value):
        with work.on_gpu() as gpu:
            gpu.device.synchronize()  # A ref is not handed out for a result that may yet fail.
    used: Counter[int] = Counter()
    for array in arrays_of(value):
        used[id(owner_of(array))] += array.nbytes

    def detach(array: Array) -> Array:
        owner = owner_of(array)
        if is_on_gpu(array) or (work.memory.owns(owner) and 8 * used[id(owner)] >= 7 * owner.nbytes):
            return array
        copy = work.empty(array.shape, array.dtype)
        copy_into(work, copy.reshape(-1), array.reshape(-1))
        return copy

    return map_arrays(value, detach)
