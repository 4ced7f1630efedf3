"""InvertPermutation, which checks its input and inverts it in one pass."""

from opwire.errors import InvalidArgumentError
from opwire.ops import indexing as ops
from opwire.values.tensors import Array
from opwire_service.kernels import faults
from opwire_service.kernels.compiler import jit
from opwire_service.kernels.cpu.moving import filled
from opwire_service.kernels.cpu.storage import unsigned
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
