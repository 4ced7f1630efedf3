"""The `scan` primitive: running sums along the middle axis of [outer, length, inner], added in order."""

from opwire.values.tensors import Array, part_dtype
from opwire_service.kernels.compiler import jit_independent
from opwire_service.kernels.cpu.chunks import in_chunks
from opwire_service.kernels.cpu.storage import load, numeric, store, wrapping
from opwire_service.kernels.cpu.strips import LANES, count_strips, locate
from opwire_service.kernels.precision import accumulator
from opwire_service.kernels.workspace import Workspace


def scan(work: Workspace, x: Array, *, exclusive: bool, reverse: bool) -> Array:
    parts = wrapping(x.view(part_dtype(x.dtype)))  # Complex numbers are added part by part.
    out = work.empty(parts.shape, parts.dtype)
    source, target, wide = numeric(parts), numeric(out).reshape(-1), accumulator("sum", parts.dtype)
    strips, length, cost = count_strips(parts), x.shape[1], 2 * x.nbytes

    def scan_strips(part: slice) -> None:
        totals, share = work.empty((min(parts.shape[2], LANES),), wide), cost * (part.stop - part.start) // strips
        for start, stop in in_chunks(work, part.start * length, part.stop * length, share):
            _scan(source, start, stop, exclusive, reverse, totals, target)

    work.split(scan_strips, strips, cost)
    return out.view(x.dtype)


@jit_independent
def _scan(x: Array, start: int, stop: int, exclusive: bool, reverse: bool, totals: Array, out: Array) -> None:
    """Steps are numbered through all the strips in turn. `totals` carries an unfinished strip over to the next call."""
    flat, (_, length, inner) = x.reshape(x.size), x.shape
    stride = -inner if reverse else inner
    for strip in range(start // length, (stop - 1) // length + 1):
        _, origin, _, _, left = locate(x, 1, strip)
        origin += (length - 1) * inner if reverse else 0
        first, last = max(start - strip * length, 0), min(stop - strip * length, length)
        if inner == 1:  # The total stays in a register.
            total = totals[0] if first else totals.dtype.type(0)
            for k in range(first, last):
                before, total = total, total + load(flat, origin + k * stride)
                store(out, origin + k * stride, before if exclusive else total)
            totals[0] = total
            continue
        columns = min(LANES, inner - left)
        for column in range(0 if first else columns):
            totals[column] = 0
        for k in range(first, last):
            for column in range(columns):
                before = totals[column]
                totals[column] = total = before + load(flat, origin + k * stride + column)
                store(out, origin + k * stride + column, before if exclusive else total)
