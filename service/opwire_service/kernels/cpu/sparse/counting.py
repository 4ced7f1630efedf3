"""The middle step of a counting sort: from how many entries each key has, to where they go."""

from opwire.values.tensors import Array
from opwire_service.kernels.compiler import jit
from opwire_service.kernels.cpu.chunks import in_chunks
from opwire_service.kernels.workspace import Workspace


def counts_to_positions(work: Workspace, counts: Array, starts: Array) -> int:
    """Replaces each `counts[part, key]` by the position of the first entry that the part has for the key.

    `starts` gets the first position of each key, and then the total. That is also returned, as it may not fit.
    """
    total = 0
    for start, stop in in_chunks(work, 0, counts.shape[1], 16 * counts.size):
        total = _accumulate(counts, starts, start, stop, total)
    return total


@jit
def _accumulate(counts: Array, starts: Array, start: int, stop: int, total: int) -> int:
    for key in range(start, stop):
        starts[key] = total
        for part in range(len(counts)):
            counts[part, key], total = total, total + counts[part, key]
    starts[stop] = total
    return total
