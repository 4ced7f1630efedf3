"""Kernels that pick, rearrange or locate elements."""

import math

import numpy as np

from opwire.errors import InvalidArgumentError
from opwire.ops import indexing as ops
from opwire.ops.elementwise import NotEqual
from opwire.values.tensors import BOOL, Array, Shape, element_path
from opwire_service.kernels import faults
from opwire_service.kernels.compiler import jit
from opwire_service.kernels.cpu.maps import apply
from opwire_service.kernels.cpu.moving import filled, gather_into, true_indices
from opwire_service.kernels.cpu.storage import bits, unsigned
from opwire_service.kernels.cpu.transposing import transposed
from opwire_service.kernels.registry import CPU
from opwire_service.kernels.workspace import Workspace


@CPU.implements(ops.InvertPermutation)
def invert_permutation(work: Workspace, x: Array) -> Array:
    # n writes reach all n places only if no value is repeated or out of range, so one look at the result checks `x`.
    y = filled(work, x.shape, x.dtype, -1)
    work.split(lambda part: _scatter_positions(x, y, part.start, part.stop), x.size, 8 * x.nbytes)
    if min(work.split(lambda part: y[part].min(initial=0), y.size, y.nbytes)) < 0:
        raise _first_fault(x, y)
    return y


@jit
def _scatter_positions(x: Array, y: Array, start: int, stop: int) -> None:
    for i in range(start, stop):
        target = unsigned(x[unsigned(i)])
        if target < unsigned(y.size):
            y[target] = i


def _first_fault(x: Array, seen_at: Array) -> InvalidArgumentError:
    seen_at.fill(-1)
    position = _find_fault(x, seen_at)
    value = int(x[position])
    if 0 <= value < x.size:
        return faults.repeated("x", value, int(seen_at[value]), position)
    return faults.out_of_range(f"x[{position}]", value, x.size)


@jit
def _find_fault(x: Array, seen_at: Array) -> int:
    for i in range(x.size):
        if not 0 <= x[i] < x.size or seen_at[x[i]] >= 0:
            return i
        seen_at[x[i]] = i
    return -1


@CPU.implements(ops.GatherV2)
def gather_v2(work: Workspace, params: Array, indices: Array, axis: int, batch_dims: int, shape: Shape) -> Array:
    out = work.empty(shape, params.dtype)
    if indices.size:
        length, flat = params.shape[axis], bits(indices).reshape(-1)
        limit = min(length, 1 << (8 * indices.itemsize - 1))  # Seen as unsigned, a negative index is past this too.
        if max(work.split(lambda part: int(flat[part].max()), flat.size, flat.nbytes)) >= limit:
            first = int(np.argmax(flat >= limit))
            raise faults.out_of_range(element_path("indices", first, indices.shape), indices.flat[first], length)
        picks = indices.reshape(math.prod(indices.shape[:batch_dims]), -1)
        gather_into(work, out, params, picks, math.prod(params.shape[batch_dims:axis]), length)
    return out


@CPU.implements(ops.Transpose)
def transpose(work: Workspace, x: Array, perm: list[int]) -> Array:
    return transposed(work, x, perm)


@CPU.implements(ops.Reshape, instant=True)
def reshape(work: Workspace, tensor: Array, shape: Shape) -> Array:
    return tensor.reshape(shape)


@CPU.implements(ops.Where)
def where(work: Workspace, input: Array) -> Array:
    mask = input if input.dtype == BOOL else apply(work, NotEqual, input, np.zeros((), input.dtype))
    return true_indices(work, mask)
