"""The errors for bad index values, worded once for every device."""

from collections.abc import Sequence

from opwire.errors import InvalidArgumentError, invalid, quote
from opwire.values.checkpoints import Checkpoint, never_stop, with_checkpoints
from opwire.values.sparse import implied_batch_pointer_blocks
from opwire.values.tensors import INT64
from opwire_service.kernels.unchecked import UncheckedCsr


def out_of_range(path: str, value: int, limit: int) -> InvalidArgumentError:
    return invalid(path, f"= {value} is not in [0, {limit})")


def negative(path: str, value: int) -> InvalidArgumentError:
    return invalid(path, f"= {value} must be 0 or more")


def repeated(path: str, value: object, first: int, second: int) -> InvalidArgumentError:
    return invalid(f"{path}[{second}]", f"= {quote(value)} repeats {path}[{first}]; each may appear only once")


def index_outside(path: str, entry: int, index: Sequence[int], shape: Sequence[int]) -> InvalidArgumentError:
    axis = next(axis for axis, size in enumerate(shape) if not 0 <= index[axis] < size)
    return out_of_range(f"{path}[{entry}, {axis}]", index[axis], shape[axis])


def out_of_order(path: str, entry: int, index: Sequence[int]) -> InvalidArgumentError:
    return invalid(
        f"{path}[{entry}]", f"= {quote(index)} is out of order; use SparseReorder, or validate_indices=false"
    )


def not_castable(path: str, value: object, dtype: object) -> InvalidArgumentError:
    return invalid(path, f"= {value} cannot be cast to {dtype}: it is NaN or out of range")


def bad_row_pointer(matrix: UncheckedCsr, at: int) -> InvalidArgumentError:
    pointers, path = matrix.row_pointers, f"{matrix.path}.row_pointers[{at}]"
    if at % (matrix.shape[-2] + 1) == 0:
        return invalid(path, f"= {pointers[at]} must be 0, as it starts a matrix")
    bounds = f"[{pointers[at - 1]}, {matrix.col_indices.size}]"
    return invalid(path, f"= {pointers[at]} is not in {bounds}, from the pointer before to the number of entries")


def check_batch_pointers(matrix: UncheckedCsr, checkpoint: Checkpoint = never_stop) -> None:
    """They stay on the host, whichever device has the rest."""
    rows, count = matrix.shape[-2], matrix.col_indices.size
    if (covered := matrix.row_pointers[rows :: rows + 1].sum(dtype=INT64)) != count:
        raise invalid(f"{matrix.path}.row_pointers", f"cover {covered} entries, but col_indices has {count}")
    for block, expected in with_checkpoints(implied_batch_pointer_blocks(matrix.row_pointers, rows), checkpoint):
        given = matrix.batch_pointers[block]
        if (wrong := expected != given).any():
            at = int(wrong.argmax())
            complaint = f"= {given[at]} must be {expected[at]}, the entries that row_pointers put before it"
            raise invalid(f"{matrix.path}.batch_pointers[{block.start + at}]", complaint)
