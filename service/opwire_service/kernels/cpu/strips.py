"""How work along the middle axis of [outer, length, inner] is cut up: into strips of columns, and those into chunks."""

from opwire.values.tensors import Array
from opwire_service.kernels.compiler import inline

LANES = 4096
"""Running results for this many neighbours stay in the first-level cache."""
SHORT = 64
_LEAST_LANES = 256
_CHUNK = 1 << 18


def count_strips(x: Array) -> int:
    return int(x.shape[0] * -(-x.shape[2] // LANES))


def count_chunks(x: Array) -> int:
    """Only an input with few results is cut. It does not depend on the threads, so neither does a sum's rounding."""
    return max(1, min(64 // count_strips(x), x.size // _CHUNK, x.shape[1] // SHORT))


@inline
def locate(x: Array, chunks: int, number: int) -> tuple[int, int, int, int, int]:
    """A chunk's row of results, its first element in flat `x`, its first position, its length and its first column."""
    _, length, inner = x.shape
    row, strip = divmod(number, -(-inner // LANES)) if inner > LANES else (number, 0)
    outer, chunk = divmod(row, chunks) if chunks > 1 else (row, 0)
    first, last = (chunk * length // chunks, (chunk + 1) * length // chunks) if chunks > 1 else (0, length)
    return row, (outer * length + first) * inner + strip * LANES, first, last - first, strip * LANES


def count_lanes(x: Array) -> int:
    """The most running results that a strip has."""
    return int(rows_together(x.shape[1], x.shape[2]) * min(x.shape[2], LANES))


@inline
def rows_together(length: int, inner: int) -> int:
    """How many short rows to take side by side, so that they fill the vector lanes. They are merged at the end."""
    return max(1, min(_LEAST_LANES // inner, length // 8))
