"""The errors for bad index values, worded once for every device."""

from collections.abc import Sequence

from opwire.errors import InvalidArgumentError, invalid, quote


def out_of_range(path: str, value: int, limit: int) -> InvalidArgumentError:
    return invalid(path, f"= {value} is not in [0, {limit})")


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
